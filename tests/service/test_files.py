from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.service.serving import SMALL, until
from tests.support import EXAMPLES


def save(server, path, text, tag=None):
    headers = {"If-Match": tag} if tag else {}
    return server.api.put(f"/api/specs/{path}", json={"text": text}, headers=headers)


def test_saving_never_overwrites_a_newer_edit(server):
    first = save(server, "team/é x.reducta", "# one")
    assert first.status_code == 201
    assert save(server, "team/é x.reducta", "# blind").status_code == 428
    assert save(server, "team/é x.reducta", "# any", "*").status_code == 412
    second = save(server, "team/é x.reducta", "# two", first.headers["etag"])
    assert second.status_code == 200
    assert save(server, "team/é x.reducta", "# late", first.headers["etag"]).status_code == 412
    read = server.reader.get("/api/specs/team/é x.reducta")
    assert (read.json()["text"], read.headers["etag"]) == ("# two", second.headers["etag"])
    (server.folder / "team" / "é x.reducta").write_text("# on disk")
    assert save(server, "team/é x.reducta", "# three", read.headers["etag"]).status_code == 412


def test_of_those_who_save_at_once_one_wins(server):
    tag = save(server, "race.reducta", "#").headers["etag"]
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda n: save(server, "race.reducta", f"# {n}", tag), range(8)))
    statuses = [answer.status_code for answer in answers]
    assert sorted(statuses) == [200] + [412] * 7
    assert (server.folder / "race.reducta").read_text() == f"# {statuses.index(200)}"


def test_a_saved_spec_runs_from_its_own_folder(server):
    save(server, "deep/small.reducta", SMALL.replace("modules.csv", "../modules.csv"))
    assert server.run(path="deep/small.reducta")["status"] == "done"
    paths = [file["path"] for file in server.reader.get("/api/specs").json()]
    assert "deep/small.reducta" in paths
    assert not [path for path in paths if "link" in path or "secret" in path]
    assert server.api.post("/api/runs", json={"path": "none.reducta"}).status_code == 404


def test_a_check_points_at_each_fault(server):
    text = "# \U0001f41b\n" + SMALL.replace("mean(loc)", "mean(lok)")
    found = server.check(text)
    (fault,) = found["diagnostics"]
    assert (found["ok"], text[fault["start"] : fault["end"]]) == (False, "lok")
    assert server.check(SMALL) == {"ok": True, "diagnostics": [], "params": {"least": "0"}}
    assert not server.check(SMALL, params={"least": "many"})["ok"]


def test_formatting(server):
    assert server.api.post("/api/format", json={"text": "param  a=1"}).json() == {
        "text": "param a = 1\n"
    }
    assert server.api.post("/api/format", json={"text": "param ="}).status_code == 422


def test_an_upload_gets_a_starter_that_is_ready_to_run(server):
    content = (EXAMPLES / "data" / "defects.csv").read_bytes()
    assert server.api.put("/api/data/in/g[1].csv", content=content).json()["bytes"] == len(content)
    assert "in/g[1].csv" in [file["path"] for file in server.reader.get("/api/data").json()]
    save(server, "g[1].reducta", "# taken")
    draft = server.api.post("/api/starter", json={"data": "in/g[1].csv"}).json()
    assert draft["path"] == "g[1]-2.reducta"
    assert "focus" in draft["text"]
    assert server.check(draft["text"], path=draft["path"])["ok"]


def test_an_upload_replaces_a_file_only_when_told(server):
    assert server.api.put("/api/data/twice.csv", content=b"a\n1\n").status_code == 201
    assert server.api.put("/api/data/twice.csv", content=b"a\n2\n").status_code == 409
    assert (server.folder / "twice.csv").read_bytes() == b"a\n1\n"
    assert server.api.put("/api/data/twice.csv?replace=true", content=b"a\n3\n").status_code == 201
    assert (server.folder / "twice.csv").read_bytes() == b"a\n3\n"


def test_a_name_that_is_taken_during_an_upload_stays_taken(server):
    def chunks():
        yield b"mine\n"
        until(lambda: list(server.folder.glob(".*.upload")))
        (server.folder / "late.csv").write_text("theirs\n")
        yield b"1\n"

    assert server.api.put("/api/data/late.csv", content=chunks()).status_code == 409
    assert (server.folder / "late.csv").read_text() == "theirs\n"


def test_a_form_or_nothing_is_no_upload(server):
    assert server.api.put("/api/data/form.csv", files={"file": b"a\n1\n"}).status_code == 415
    assert server.api.put("/api/data/form.csv").status_code == 422
    assert not (server.folder / "form.csv").exists()


@pytest.mark.parametrize(
    "path",
    [
        *("x.reducta", "x.REDUCTA", "x.html", "x.svg", "json.py", "config", "x.reducta.gz"),
        *("../x.csv", "/x.csv", "a/../../x.csv", "a\\..\\x.csv", "~/x.csv", "a//x.csv", "x\0.csv"),
        *(".x.csv", ".git/x.csv", ".reducta/reports/x.json", "bare.git/refs/tags/x.csv"),
        *("link.csv", "door/x.csv", "to-spec.csv", "to-store/x.json", f"{'x' * 300}.csv"),
    ],
)
def test_an_upload_is_only_ever_data_within_the_folder(server, path):
    if not (bare := server.folder / "bare.git").exists():
        (bare / "objects").mkdir(parents=True)
        (bare / "HEAD").write_text("ref: refs/heads/main\n")
        (server.folder / "to-spec.csv").symlink_to("planted.reducta")
        (server.folder / "to-store").symlink_to(".reducta")
    answer = server.api.put(f"/api/data/{quote(path, safe='')}?replace=true", content=b"planted")
    assert answer.status_code == 400
    files = [file for file in server.folder.parent.rglob("*") if file.is_file()]
    assert not [file for file in files if file.read_bytes() == b"planted"]


def test_an_upload_is_neither_served_nor_used_as_a_spec(server):
    server.api.put("/api/data/notes.txt", content=b'title "Smuggled"\n')
    for address in (
        "/api/data/notes.txt",
        "/api/specs/notes.txt",
        "/notes.txt",
        "/specs/notes.txt",
    ):
        assert server.api.get(address).status_code in (400, 404, 405)
    assert server.api.post("/api/runs", json={"path": "notes.txt"}).status_code == 400
    assert "not a spec" in server.check('use "notes.txt"')["diagnostics"][0]["message"]
    assert "not a spec" in server.run('use "notes.txt"')["error"]


@pytest.mark.parametrize(
    "path",
    ["../secret.reducta", "link.reducta", "door/secret.reducta", ".x.reducta", "modules.csv"],
)
def test_only_specs_within_the_folder_are_read_or_saved(server, path):
    assert server.api.get(f"/api/specs/{quote(path, safe='')}").status_code == 400
    assert save(server, quote(path, safe=""), "#").status_code == 400
    assert server.api.post("/api/check", json={"spec": "", "path": path}).status_code == 400
