import json

import pytest

from tests.service.serving import SMALL

ESCAPES = [
    'data d from "../secret.csv"',
    'data d from "AROUND/secret.csv"',
    'data d from "link.csv"',
    'data d from "door/secret.csv"',
    'data d from "../*.csv"',
    'data d from "d*/secret.csv"',
    'data d from "**/secret.csv"',
    'data d from ".hidden.csv"',
    'data d from ".h*.csv"',
    'data d from ".reducta/service/*.json"',
    'data d from csv("../secret.csv")',
    'data d from "../other.sqlite"',
    'data d from sql("sqlite:///AROUND/other.sqlite", "select * from t")',
    'data d from sql("../other.sqlite", "select * from t")',
    'data d from sql(env("OTHER"), "select * from t")',
    'data d from sql(env("REDUCTA_TOKEN"), "select 1")',
    'data d from sql(env("PATH"), "select 1")',
    'data d from git("..", releases: "v*")',
    'data d from git("door", releases: "v*")',
    'use "../secret.reducta"',
    'use "link.reducta"',
    'data d from "modules.csv"\npredict p on d { from "../secret.csv" }',
]


@pytest.mark.parametrize("spec", ESCAPES)
def test_a_spec_reaches_nothing_outside(server, spec):
    around = str(server.folder.parent)
    spec = spec.replace("AROUND", around) + f"\n{'table t on d' * spec.startswith('data')}"
    run, checked = server.run(spec), server.check(spec)
    assert (run["status"], checked["ok"]) == ("failed", False)
    said = json.dumps([run, checked])
    assert "may not be used" in said or "outside the folder" in said or "no file matches" in said
    for secret in (server.secret, server.token, around):
        assert secret not in said


def test_nor_does_a_param_or_a_starters_setting(server):
    spec = 'param file = "modules.csv"\ndata d from file\ntable t on d'
    assert "outside the folder" in server.run(spec, params={"file": "../secret.csv"})["error"]
    body = {"data": "modules.csv", "settings": ['}\ndata e from "../secret.csv" {']}
    assert "outside the folder" in server.api.post("/api/starter", json=body).json()["error"]


def test_nor_do_the_records_of_a_report_whose_file_became_a_link(server):
    moved = server.folder / "moved.csv"
    moved.write_text("a,b\n1,x\n2,y\n")
    id = server.report('data d from "moved.csv"\nroughset r on d { target b; select a }')
    assert server.api.get(f"/api/reports/{id}/records?item=r.rules:1").json()["total"] == 1
    moved.symlink_to(moved.rename(server.folder.parent / "moved.csv"))
    answer = server.api.get(f"/api/reports/{id}/records?item=r.rules:1")
    assert "outside the folder" in answer.json()["error"]


def test_what_the_operator_named_is_read(server):
    for address in ('env("NAMED")', f'"sqlite:///{server.folder.parent}/written.sqlite"'):
        id = server.report(f'data d from sql({address}, "select x from t")\ntable t on d')
        (row,) = server.api.get(f"/api/reports/{id}/tables/t/rows").json()["rows"]
        assert row["x"] == 1


def test_workers_inherit_no_secret(server):
    server.report(SMALL)
    assert server.runners()
    for process in server.runners():
        names = process.environ().keys()
        assert "NAMED" in names
        assert not {"REDUCTA_TOKEN", "REDUCTA_READ_TOKEN", "OTHER"} & names
