"""The GitHub action, on checkouts like those of `actions/checkout`, with a mock of `gh`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml

import reducta
from reducta.action import checkout
from reducta.action.__main__ import main
from tests.ci.hosting import OWN_FILES, TARGET, code, write_program
from tests.plugins.sources.git.building import Repo
from tests.support import EXAMPLES, ROOT, by, column

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = by([step for step in ACTION["runs"]["steps"] if "id" in step], "id")

# It fails on every file of the change, so its annotations show what the request is blamed for.
EVERY_FILE = """
param base = ""
param gate = warn
data changes from git("../shop", rows: changes, base: base)
expect review on changes { where pending; that line < 0; empty pass; severity gate }
"""
MOCK_GH = """
    import json, os, pathlib, sys

    file = pathlib.Path(os.environ["RUNNER_TEMP"], "comments.json")
    comments = json.loads(file.read_text())
    command, path = sys.argv[1:3]
    if command == "pr":
        print(json.dumps({"comments": comments}))
    elif os.environ["GH_TOKEN"] == "read-only":
        sys.exit("gh: Resource not accessible by integration (HTTP 403)")
    elif "--method=POST" in sys.argv:
        assert path == "repos/acme/shop/issues/7/comments"
        url = f"acme/shop/pull/7#issuecomment-{len(comments)}"
        comments.append({"url": url, "viewerDidAuthor": True, "body": sys.stdin.read()})
    else:
        assert "--method=PATCH" in sys.argv
        id = int(path.removeprefix("repos/acme/shop/issues/comments/"))
        comments[id]["body"] = sys.stdin.read()
    file.write_text(json.dumps(comments))
"""


class Job:
    """Runs the action's steps with the environment that action.yml gives them."""

    def __init__(self, host, folder, monkeypatch, capsys):
        self.host, self.monkeypatch, self.capsys = host, monkeypatch, capsys
        self.temp, self.workspace = folder / "temp", folder / "shop"
        write_program(self.temp / "bin/gh", f"\n    #!{sys.executable} -IS{MOCK_GH}")
        (self.temp / "comments.json").write_text("[]")
        (self.temp / "every-file.reducta").write_text(EVERY_FILE)
        self.env = {
            "PATH": f"{self.temp / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_WORKSPACE": str(self.workspace),
            "GITHUB_SERVER_URL": host.url,
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_WORKFLOW": "Reducta",
            "GITHUB_JOB": "change-risk",
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_OUTPUT": str(self.temp / "output"),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
        }
        self.pull_request()

    def trigger(self, ref, sha, **event):
        self.env |= {"GITHUB_REF": ref, "GITHUB_SHA": sha}
        event["repository"] = {"default_branch": "main"}
        (self.temp / "event.json").write_text(json.dumps(event))

    def pull_request(self, ref="refs/pull/7/merge", sha=None, head=None, state="open"):
        base, head = {"ref": TARGET, "sha": self.host.stale}, {"sha": head or self.host.head}
        request = {"number": 7, "state": state, "base": base, "head": head}
        self.trigger(ref, sha or self.host.merge, pull_request=request)

    def check_out(self, commit=None, **options):
        return self.host.check_out(self.workspace, commit or self.env["GITHUB_SHA"], **options)

    def environment(self, step, inputs):
        values = {f"inputs.{name}": i.get("default", "") for name, i in ACTION["inputs"].items()}
        values |= {f"inputs.{name}": value for name, value in inputs.items()}
        values["steps.python.outputs.python-path"] = str(self.temp / "tool/bin/python")
        values["steps.install.outputs.python"] = sys.executable
        values["steps.install.outputs.libraries"] = os.environ.get("LD_LIBRARY_PATH", "")
        for name in ("output", "summary"):
            (self.temp / name).write_text("")
        return self.env | {
            name: re.sub(r"\$\{\{ (\S+) }}", lambda match: values[match[1]], text)
            for name, text in STEPS[step]["env"].items()
        }

    def run(self, **inputs):
        """Runs the action in this process, which is quick, and by default on `EVERY_FILE`."""
        inputs = {"spec": str(self.temp / "every-file.reducta"), "comment": "false"} | inputs
        for name, value in self.environment("run", inputs).items():
            self.monkeypatch.setenv(name, value)
        self.monkeypatch.chdir(self.workspace)
        status = main()
        self.log = self.capsys.readouterr().out
        return status

    def run_script(self, step, **inputs):
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[step]["run"]]
        env = os.environ | self.environment(step, inputs)
        done = subprocess.run(command, cwd=self.workspace, env=env, capture_output=True, text=True)
        self.log = done.stdout
        assert done.stderr == ""
        return done.returncode

    @property
    def annotations(self):
        """Reads the log as the runner does. Any command but an annotation is an error."""
        found, end = [], None
        for line in re.split("[\r\n]", self.log):
            if end:
                end = None if line == end else end
            elif line.startswith("::stop-commands::"):
                end = f"::{line.removeprefix('::stop-commands::')}::"
            elif line:
                match = re.fullmatch("::(error|warning|notice) (.*?)::(.*)", line)
                pairs = (pair.split("=", 1) for pair in match[2].split(","))
                properties = {name: unquote(value) for name, value in pairs}
                found.append({"level": match[1], "message": unquote(match[3]), **properties})
        return found

    @property
    def places(self):
        return [(each["file"], int(each["line"])) for each in self.annotations]

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in (self.temp / "output").read_text().splitlines())

    @property
    def comments(self):
        return json.loads((self.temp / "comments.json").read_text())


@pytest.fixture
def job(host, tmp_path, monkeypatch, capsys):
    return Job(host, tmp_path, monkeypatch, capsys)


def test_the_default_checkout_is_annotated_on_the_lines_of_the_requests_own_diff(job):
    work = job.check_out()
    assert job.run() == 0
    assert job.places == [("src/cart.py", 20), ("src/tax.py", 31)]
    assert set(column(job.annotations, "level")) == {"warning"}
    assert "src/cart.py" in (job.temp / "summary").read_text()
    assert "save-store" not in job.outputs
    files = sorted(path.name for path in Path(job.outputs["reports"]).iterdir())
    assert files == ["report.html", "report.md", "report.sarif", "report.xml"]
    assert work.git("status", "--short") == ""


CHECKOUTS = {
    "the merge, with all history": ({}, "merge", {"depth": 0}),
    "the merge of an earlier head": ({"head": "first"}, "merge", {}),
    "the head": ({}, "head", {}),
    "the head, from the fork": ({}, "head", {"depth": 0, "owner": "bob"}),
    "the head, shallow from the fork": ({}, "head", {"owner": "bob"}),
    "a head that has merged its target": ({"head": "updated"}, "updated", {}),
    "the merge, on pull_request_target": ({"ref": "refs/heads/main", "sha": "latest"}, "merge", {}),
}


@pytest.mark.quick_cases(3)
@pytest.mark.parametrize("name", CHECKOUTS)
def test_no_checkout_is_blamed_for_the_files_of_others(job, host, name):
    event, commit, options = CHECKOUTS[name]
    job.pull_request(**{key: getattr(host, value, value) for key, value in event.items()})
    job.check_out(getattr(host, commit), **options)
    assert job.run(gate="error") == 1
    assert column(job.annotations, "file") == OWN_FILES
    assert set(column(job.annotations, "level")) == {"error"}
    assert "save-store" not in job.outputs


@pytest.mark.parametrize("commit", ["queued", "rebased"])
def test_a_queued_request_is_not_blamed_for_those_ahead_of_it(job, host, commit):
    ref = "refs/heads/gh-readonly-queue/main/pr-7"
    job.trigger(ref, getattr(host, commit), merge_group={"base_sha": host.ahead})
    job.check_out()
    assert job.run(comment="true") == 0
    assert (column(job.annotations, "file"), job.comments) == (OWN_FILES, [])


@pytest.mark.parametrize(("branch", "saved"), [("main", "true"), ("other", None)])
def test_a_push_passes_and_only_the_default_branch_saves_the_store(job, host, branch, saved):
    job.trigger(f"refs/heads/{branch}", host.latest)
    job.check_out()
    assert job.run(gate="error") == 0
    assert (job.annotations, job.outputs.get("save-store")) == ([], saved)
    (version,) = reducta.history(store=job.temp / "reducta-store")
    assert bool(version.labels) == bool(saved)


def test_a_request_that_has_been_merged_counts_as_a_push(job, host):
    job.pull_request("refs/heads/main", host.latest, state="closed")
    job.check_out()
    assert (job.run(gate="error"), job.annotations) == (0, [])


def test_a_checkout_without_the_request_is_an_error_and_no_pass(job, host):
    job.pull_request("refs/heads/main", host.latest)
    job.check_out()
    assert job.run() == 2
    assert "lacks the pull request's last commit" in job.annotations[0]["message"]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"params": "window 90"}, "one NAME=VALUE on each line"),
        ({"params": "\n  bsae = x\n"}, "no param called `bsae`"),
        ({"comment": "no"}, "must be true or false"),
        ({"spec": "$(id)\n::error::x"}, "cannot read the spec"),
    ],
)
def test_a_bad_input_is_one_error_and_gives_no_report(job, inputs, message):
    job.check_out()
    assert job.run(**inputs) == 2
    (error,) = job.annotations
    assert message in error["message"]
    assert (job.outputs, (job.temp / "summary").read_text()) == ({}, "")


def test_a_missing_checkout_or_a_refused_fetch_says_what_to_do(job, tmp_path):
    job.workspace.mkdir()
    job.env["GIT_CEILING_DIRECTORIES"] = str(tmp_path)
    assert job.run() == 2
    assert "`actions/checkout` before" in job.annotations[0]["message"]
    job.workspace = tmp_path / "second"
    job.check_out()
    job.env["GITHUB_REPOSITORY"] = "acme/private"
    assert job.run() == 2
    assert "`contents: read`" in job.annotations[0]["message"]


def test_it_updates_its_own_comment_and_no_other(job, host):
    job.check_out()
    job.run(comment="true")
    (own,) = job.comments
    assert "src/cart.py" in own["body"]
    assert host.head in own["body"]
    others = [
        {"url": "#issuecomment-1", "viewerDidAuthor": False, "body": own["body"]},
        {"url": "#issuecomment-2", "viewerDidAuthor": True, "body": "Coverage is 80%."},
    ]
    (job.temp / "comments.json").write_text(json.dumps([own, *others]))
    job.run(comment="true", gate="error")
    assert job.comments[1:] == others
    assert "Failed" in job.comments[0]["body"]
    before = job.comments
    job.env["GITHUB_WORKFLOW"] = "Another"
    job.run(comment="true")
    assert (job.comments[:3], len(job.comments)) == (before, 4)


def test_a_read_only_token_costs_only_the_comment(job):
    job.check_out()
    assert job.run(comment="true", token="read-only") == 0
    assert (column(job.annotations, "file"), job.comments) == (OWN_FILES, [])
    assert "HTTP 403" in job.log


def test_a_spec_without_a_base_runs_and_its_text_is_never_a_command(job):
    job.check_out()
    rows = "".join(f'"a{n},b::c%0A.py","100%0A\n::error::x ##[error]y"\n' for n in range(12))
    (job.workspace / "d.csv").write_text("file,text\n" + rows)
    spec = 'title "::error::z"\ndata d from "d.csv"\nexpect e on d { that text is null }'
    (job.workspace / "own.reducta").write_text(spec)
    assert job.run(spec="own.reducta") == 1
    assert job.places == [(f"a{n},b::c%0A.py", 1) for n in range(10)]
    assert r"100%0A\n::error::x ##[error]y" in job.annotations[0]["message"]


def test_lines_are_followed_through_additions_removals_and_edits(tmp_path, monkeypatch):
    repo, lines = Repo(tmp_path / "shop", None), code("x", 12).splitlines(keepends=True)
    other = ["a\n", *lines[:2], *lines[5:7], "b\n", "c\n", *lines[7:9], "d\n", *lines[10:], "e\n"]
    repo.commit(0, "Other", {"x.py": "".join(other)})
    repo.commit(1, "Checked out", {"x.py": "".join(lines)})
    monkeypatch.chdir(repo.path)
    for line in set(lines) & set(other):
        assert checkout.line_in("HEAD^", "x.py", lines.index(line) + 1) == other.index(line) + 1
    assert checkout.line_in("HEAD^", "absent.py", 4) == 4


def test_the_install_uses_an_environment_of_its_own_and_the_actions_folder(job):
    job.workspace.mkdir()
    mock = """
        #!/bin/sh
        echo "$0 $*"
        if [ "$2" = venv ]; then mkdir -p "$3/bin"; cp "$0" "$3/bin/python"; fi
    """
    write_program(job.temp / "tool/bin/python", mock)
    assert job.run_script("install") == 0
    python, *arguments = job.log.splitlines()[-1].split()
    assert python == job.outputs["python"] == str(job.temp / "reducta-venv/bin/python")
    assert (arguments[:3], arguments[-1]) == (["-m", "pip", "install"], str(ROOT))
    assert job.outputs["libraries"].split(":")[0] == str(job.temp / "tool/lib")
    assert STEPS["python"]["with"]["update-environment"] is False


def test_nothing_is_expanded_into_a_script_and_the_example_gives_only_known_inputs():
    assert not [step for step in STEPS.values() if "${{" in step.get("run", "")]
    workflow = yaml.safe_load((EXAMPLES / "ci/github.yml").read_text())
    assert workflow["jobs"]["change-risk"]["steps"][-1]["with"].keys() <= ACTION["inputs"].keys()


@pytest.mark.exhaustive
def test_the_script_runs_the_recipe_on_main_and_then_on_a_request(job, host, tmp_path):
    job.trigger("refs/heads/main", host.target)
    job.check_out()
    assert job.run_script("run", gate="error") == 0
    assert (job.annotations, job.outputs["save-store"]) == ([], "true")
    assert list((job.temp / "reducta-store/cache").glob("git-*.sqlite"))

    job.workspace = tmp_path / "request"
    job.pull_request(sha=host.untested_merge, head=host.untested)
    job.check_out()
    (job.workspace / "json.py").write_text("raise SystemExit('a module of the repository ran')")
    assert job.run_script("run", gate="error") == 1
    (comment,) = job.comments
    for text in (str(job.annotations), comment["body"], (job.temp / "summary").read_text()):
        assert "tests/test_tax.py" in text
        assert "other.py" not in text
