import csv
import json

import pandas as pd
import pytest

import reducta
from tests.support import EXAMPLES

SPEC = """
    param source = "none.csv"
    data d from source { derive slow = hours > 4 }
    focus f on d { select type, phase, slow }
    roughset r on d { target slow; select type, late = phase == "field" }
    table kept on d { where hours > 1 }
    focus again on kept { select type, long = hours > 6 }
"""
DATA = "id,note,type,phase,hours\n" + "".join(
    f"{n},=SUM({n}),{('logic', 'timing', 'data')[n % 3]},{('test', 'field')[n % 4 == 0]},{n % 9}\n"
    for n in range(1, 61)
)


@pytest.fixture
def report(bench):
    bench.write("in/d.csv", DATA)
    return bench.run(SPEC, params={"source": "in/d.csv"}, store="kept")


def test_each_item_and_rule_lists_as_many_rows_as_it_counts(report):
    places = [
        ("f", "one_way", "count"),
        ("f", "two_way", "count"),
        ("r", "rules", "support"),
        ("again", "two_way", "count"),
    ]
    for analysis, table, size in places:
        for number, row in enumerate(report[analysis].tables[table][:3], 1):
            assert (
                len(reducta.records(report, f"{analysis}.{table}:{number}", store="kept"))
                == row[size]
            )


def test_by_key_or_rule_from_another_folder(bench, report, monkeypatch):
    monkeypatch.chdir(bench.folder / "in")
    found = reducta.records("latest", "Type=timing, phase=field", store="../kept")
    assert list(found.id) == list(found.row) == [4, 16, 28, 40, 52]
    rule = report["r"].tables["rules"][0]
    assert len(reducta.records(report.id, rule["rule"], store="../kept")) == rule["support"]


def test_the_command_in_each_format(bench, report):
    def listed(format):
        return bench.shell(
            "records",
            report.id[:8],
            "phase=field,type=timing",
            "--store",
            "kept",
            "--format",
            format,
        ).stdout

    assert "matches 5 rows" in listed("terminal")
    assert json.loads(listed("json"))[0]["note"] == "=SUM(4)"
    assert next(csv.DictReader(listed("csv").splitlines()))["note"] == "'=SUM(4)"
    assert "=SUM(52)" in listed("html")


@pytest.mark.parametrize(
    ("item", "message"),
    [("type=timming,phase=field", "has no item or rule"), ("type=timing", "is in several tables")],
)
def test_an_item_that_is_unknown_or_unclear(bench, report, item, message):
    assert message in bench.fault(reducta.records, report, item, store="kept")


def test_data_that_has_changed_is_not_passed_off_as_the_reports(bench, report):
    bench.write("in/d.csv", DATA + "61,x,timing,field,1\n")
    assert "d.csv changed after the report" in bench.fault(
        reducta.records, report, "f.one_way:1", store="kept"
    )


def test_stored_sql_can_only_be_a_condition(bench, report):
    path = bench.folder / "kept" / "reports" / f"{report.id}.json"
    content = json.loads(path.read_text())
    for text in ("true; drop table d", "exists (select 1 from other)", "(("):
        content["analyses"]["f"]["tables"]["one_way"][0]["sql"] = text
        path.write_text(json.dumps(content))
        assert "is not a condition" in bench.fault(
            reducta.records, report.id, "f.one_way:1", store="kept"
        )


def test_an_item_of_several_parts_lists_each_part(bench):
    report = bench.run(
        f'data d from "{EXAMPLES}/data/atlas-*.csv"\nfocus f on d {{ select knowledge }}',
        store=".reducta",
    )
    found = reducta.records(report, "knowledge=low").groupby("release").size()
    assert dict(found) == {
        r["release"]: r["count"] for r in report["f"].tables["one_way"] if r["value"] == "low"
    }


def test_frames_are_given_again(bench):
    frames = {"d": pd.DataFrame({"type": list("aab")})}
    report = bench.run("focus f on d", data=frames, store=".reducta")
    assert list(reducta.records(report, "type=a", data=frames).row) == [1, 2]
