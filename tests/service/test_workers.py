import json
import os
import subprocess
import sys

import joblib
import pytest

from tests.service.serving import ENDLESS, SMALL, TOKENS, Server, is_alive, until

HOG = f"#!{sys.executable}\nimport time\nheld = b'x' * 500_000_000\ntime.sleep(600)\n"
ROWS_WITHOUT_END = ENDLESS.replace("select max(x) as x", "select x, hex(zeroblob(50000)) as y")
LONG = """data d from "modules.csv"
compare c on d { target faults > 0; classifiers forest; validate kfold(10, repeats: 100) }"""


def test_a_full_queue_refuses_and_cancelling_kills(server):
    running = server.running(ENDLESS)
    waiting, last = server.start(SMALL), server.start(SMALL)
    refused = server.api.post("/api/runs", json={"spec": SMALL})
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "5")
    assert "room for 2" in refused.json()["error"]
    assert [run["id"] for run in server.api.get("/api/runs?status=queued").json()] == [
        last,
        waiting,
    ]
    assert server.check(SMALL)["ok"]

    (worker,) = server.runners()
    for id in (waiting, running):
        assert server.api.post(f"/api/runs/{id}/cancel").json()["status"] == "cancelled"
    until(lambda: not is_alive(worker))
    assert server.finished(last)["status"] == "done"
    assert (server.state(waiting)["started"], server.state(running)["status"]) == (
        None,
        "cancelled",
    )
    assert server.api.post(f"/api/runs/{last}/cancel").status_code == 409


def test_a_check_stops_an_endless_query_with_a_warning(server):
    answer = server.check(ENDLESS)
    (warning,) = answer["diagnostics"]
    assert (answer["ok"], warning["severity"]) == (True, "warning")
    assert warning["message"].startswith("the query was stopped after 4 s")


def test_a_worker_that_dies_fails_its_run_alone(server):
    id = server.running(ENDLESS)
    (worker,) = server.runners()
    worker.kill()
    assert "died" in server.finished(id)["error"]
    assert server.run(SMALL)["status"] == "done"


@pytest.mark.exhaustive
def test_limits_count_children_and_scratch_files_and_spare_the_service(folder, tmp_path):
    subprocess.run(["git", "init", "-q", folder / "repo"], check=True)
    (hog := tmp_path / "git").write_text(HOG)
    hog.chmod(0o755)
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
    limits = ("--answer-limit", "1", "--memory-limit", "500")
    with Server(folder, "--workers", "1", *limits, env=env) as server:
        assert server.token != server.read_token
        stopped = server.api.post("/api/check", json={"spec": ENDLESS})
        assert stopped.json()["error"] == "it was stopped at the time limit, 1 s"
        for spec in ('data d from git("repo", releases: "v*")', ROWS_WITHOUT_END):
            assert server.run(spec)["error"] == "it was stopped at the memory limit, 500 MB"
        assert server.api.get("/api/reports").json()["total"] == 0
    assert server.token not in server.log.read_text()
    assert not list(tmp_path.glob("reducta-*"))


@pytest.mark.exhaustive
def test_no_worker_outlives_a_killed_service_and_its_runs_go_on(folder):
    with Server(folder, "--workers", "1") as server:
        finished = server.run(SMALL)
        long, waiting = server.running(LONG), server.start("no such thing")
        step = until(lambda: (step := server.state(long)["progress"]) and step["done"] and step)
        assert step["done"] < step["total"]
        until(lambda: len(server.runners()) > 1 or joblib.cpu_count() == 1)
        processes = server.descendants()
        server.process.kill()
        until(lambda: not any(map(is_alive, processes)))

    queue = folder / ".reducta" / "service"
    again = json.loads((queue / f"{long}.json").read_text())
    again["run"] |= {"id": "again", "interruptions": 1}
    (queue / "again.json").write_text(json.dumps(again))
    with Server(folder, "--workers", "1", "--time-limit", "1") as server:
        assert server.state(finished["id"]) == finished
        assert server.api.get(f"/api/reports/{finished['report']}").json()["passed"]
        assert "interrupted twice" in server.state("again")["error"]
        assert server.state(waiting)["status"] == "queued"
        resumed = server.finished(long)
        assert resumed["interruptions"] == 1
        assert "time limit" in resumed["error"]
        processes = server.descendants()
    assert not any(map(is_alive, processes))


@pytest.mark.parametrize(
    ("options", "env", "words"),
    [
        (["--store", "store"], {}, "could read the store"),
        (["--allow-env", "REDUCTA_TOKEN"], {}, "never given"),
        (["--url", "https://reducta.test/qa"], {}, "no path"),
        (["--url", "https://reducta.test"], {"REDUCTA_TOKEN": "short"}, "16 characters"),
        ([], {"REDUCTA_READ_TOKEN": TOKENS["REDUCTA_TOKEN"]}, "must differ"),
        (["nowhere"], {}, "not a folder"),
    ],
)
def test_an_unsafe_start_is_refused(bench, monkeypatch, options, env, words):
    for name, value in (TOKENS | env).items():
        monkeypatch.setenv(name, value)
    assert words in bench.fault(serve, "--port", "0", *options)


def test_a_store_or_a_port_has_one_service(bench, server):
    assert "another service" in bench.fault(serve, str(server.folder), "--port", "0")
    assert "cannot listen" in bench.fault(serve, "--port", str(server.api.base_url.port))


def test_without_the_extra_it_says_how_to_get_it(bench, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert ".[serve]" in bench.fault(serve)


def serve(*options):
    from reducta.cli.main import app

    app(["serve", *options], standalone_mode=False)
