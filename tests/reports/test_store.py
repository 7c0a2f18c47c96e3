import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import reducta

KEPT = Path(__file__).parent / "stored"
SPEC = 'title "Sizes"\nparam n = 1\ndata d from "d.csv"\ntable t on d { top n }'


@pytest.fixture
def run(bench):
    bench.write("d.csv", "x\n1\n2\n3\n")
    return lambda spec=SPEC, **params: bench.run(spec, store=".reducta", params=params)


def stored(bench):
    return {path.name: path.read_bytes() for path in bench.folder.glob(".reducta/reports/*")}


def test_a_report_opens_whole_with_its_spec_fingerprints_and_sql(bench, run):
    report = run()
    assert (
        reducta.load(report.id) == reducta.load(report.id[:6]) == reducta.load("latest") == report
    )
    content = json.loads(stored(bench)[f"{report.id}.json"])
    assert (content["format"], content["specs"][0]["text"]) == (1, SPEC)
    assert (
        content["data"]["d"]["inputs"][0]["sha256"] == hashlib.sha256(b"x\n1\n2\n3\n").hexdigest()
    )
    assert "LIMIT 1" in content["analyses"]["t"]["sql"][0]


def test_a_stored_report_never_changes_and_each_run_is_logged(bench, run):
    first = run()
    before = stored(bench)
    second = run(n=2)
    run("# Again.\n" + SPEC)
    assert before.items() < stored(bench).items()
    assert [(v.id, v.runs) for v in reducta.history()] == [(first.id, 2), (second.id, 1)]


def test_processes_share_a_store(bench, run):
    bench.write("x.reducta", SPEC)
    with ThreadPoolExecutor(4) as pool:
        done = list(
            pool.map(lambda n: bench.shell("run", "x.reducta", "--set", f"n={n}"), [1, 1, 1, 2])
        )
    assert [each.returncode for each in done] == [0] * 4
    assert sorted(version.runs for version in reducta.history()) == [1, 3]
    assert [reducta.load(name.removesuffix(".json")).title for name in stored(bench)] == [
        "Sizes"
    ] * 2


def test_a_write_that_fails_leaves_the_store_as_it_was(bench, run, monkeypatch):
    run()
    before = stored(bench)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in bench.fault(run, n=2)
    assert stored(bench) == before
    assert len(reducta.history()) == 1


def test_a_run_that_fails_stores_nothing(bench, run):
    bench.fault(run, SPEC + "\nroughset r on d { target x > 9 }")
    assert not (bench.folder / ".reducta").exists()


def test_a_damaged_report_is_named_and_a_new_run_mends_it(bench, run):
    report = run()
    bench.write(f".reducta/reports/{report.id}.json", '{"format": 1, "id"')
    bench.write(".reducta/runs/junk.json", "[")
    assert "is damaged" in bench.fault(reducta.load, report.id)
    assert len(reducta.history()) == 1
    assert run() == reducta.load(report.id)


def test_a_report_copied_in_is_listed(bench, run):
    report = run()
    bench.write(f"other/reports/{report.id}.json", report.model_dump_json())
    assert [version.title for version in reducta.history(store="other")] == ["Sizes"]


def test_a_later_format_asks_for_an_upgrade(bench):
    bench.write(".reducta/reports/abc.json", '{"format": 99}')
    assert "upgrade Reducta" in bench.fault(reducta.load, "abc")


@pytest.mark.parametrize("id", ["nothing", "", "../runs/x", "*"])
def test_an_unknown_id_is_an_error(bench, run, id):
    run()
    assert "no report" in bench.fault(reducta.load, id)


@pytest.mark.parametrize("path", sorted(KEPT.glob("reports/*.json")), ids=lambda path: path.stem)
def test_a_report_of_each_released_format_opens_whole(path):
    report = reducta.load(path.stem, store=KEPT)
    assert json.loads(reducta.render(report, "json")) == json.loads(path.read_bytes())
    assert all(report.title in reducta.render(report, format) for format in ("terminal", "html"))
