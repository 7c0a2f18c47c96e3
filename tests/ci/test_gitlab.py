"""The script of examples/ci/gitlab.yml, on checkouts like those of GitLab's runner."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.ci.hosting import OWN_FILES, TARGET, write_program
from tests.support import EXAMPLES

JOB = yaml.safe_load((EXAMPLES / "ci/gitlab.yml").read_text())["change-risk"]

MOCK_REDUCTA = """
    #!/bin/sh
    echo "$*" >> calls
    if [ "$1" != run ]; then exit 0; fi
    test "$(git rev-parse --is-shallow-repository)" = false || exit 2
    for argument; do
      case $argument in base=*) git diff --name-only "${argument#base=}...HEAD" || exit 2 ;; esac
    done
    exit "${STATUS:-0}"
"""


def request(host, **variables):
    merge_request = {
        "IID": "7",
        "PROJECT_ID": "1",
        "TARGET_BRANCH_NAME": TARGET,
        "TARGET_BRANCH_SHA": "",
        "DIFF_BASE_SHA": host.start,
    }
    return {f"CI_MERGE_REQUEST_{name}": text for name, text in (merge_request | variables).items()}


def run_job(work, programs=None, **variables):
    """Runs the script with the programs in a folder, or else with a mock that lists the change."""
    if programs is None:
        programs = work.path.parent / "bin"
        write_program(programs / "reducta", MOCK_REDUCTA)
    env = {name: text for name, text in os.environ.items() if not name.startswith("CI_")}
    env |= JOB["variables"] | {"CI_PROJECT_ID": "1"} | variables
    env["PATH"] = f"{programs}{os.pathsep}{env['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", "\n".join(JOB["script"])]
    return subprocess.run(command, cwd=work.path, env=env, capture_output=True, text=True)


PIPELINES = {
    "detached": ("head", None),
    "detached, after it has merged its target": ("updated", None),
    "merged results": ("merge", "target"),
    "a train": ("queued", "ahead"),
    "a fast-forward train": ("rebased", "ahead"),
}


@pytest.mark.quick_cases(5)
@pytest.mark.parametrize("depth", [0, 1])
@pytest.mark.parametrize("name", PIPELINES)
def test_no_pipeline_is_blamed_for_the_files_of_others(host, tmp_path, name, depth):
    commit, target = PIPELINES[name]
    work = host.check_out(tmp_path / "shop", getattr(host, commit), depth)
    done = run_job(work, **request(host, TARGET_BRANCH_SHA=getattr(host, target) if target else ""))
    assert (done.returncode, done.stdout.split()) == (0, OWN_FILES), done.stderr


@pytest.mark.parametrize("target", [TARGET, "request"])
def test_a_fork_does_not_take_its_own_branch_for_the_target(host, tmp_path, target):
    work = host.check_out(tmp_path / "shop", host.head, 0, owner="bob")
    done = run_job(work, CI_PROJECT_ID="2", **request(host, TARGET_BRANCH_NAME=target))
    assert (done.returncode, done.stdout.split()) == (0, OWN_FILES), done.stderr


@pytest.mark.parametrize(("status", "exports"), [(0, 3), (1, 3), (2, 0)])
def test_the_default_branch_has_no_change_and_an_error_no_report(host, tmp_path, status, exports):
    work = host.check_out(tmp_path / "shop", host.latest, 0)
    done = run_job(work, STATUS=str(status))
    assert (done.returncode, done.stdout) == (status, "")
    calls = (work.path / "calls").read_text()
    assert "--label main" in calls
    assert calls.count("show ") == exports


@pytest.mark.exhaustive
def test_the_script_runs_the_recipe_and_writes_each_artifact(host, tmp_path):
    programs, artifacts = Path(sys.executable).parent, JOB["artifacts"]
    work = host.check_out(tmp_path / "shop", host.target, 0)
    quality = work.path / artifacts["reports"]["codequality"]
    assert run_job(work, programs, REDUCTA_GATE="error").returncode == 0
    assert json.loads(quality.read_text()) == []
    assert list((work.path / JOB["cache"]["paths"][0] / "cache").glob("git-*.sqlite"))

    work.git("fetch", "-q", "origin", host.untested_merge)
    work.git("checkout", "-q", host.untested_merge)
    variables = request(host, TARGET_BRANCH_SHA=host.target)
    assert run_job(work, programs, REDUCTA_GATE="error", **variables).returncode == 1
    entries = json.loads(quality.read_text())
    assert "tests/test_tax.py" in [entry["location"]["path"] for entry in entries]
    assert "other.py" not in str(entries)
    assert all(
        (work.path / p).exists() for p in [*artifacts["paths"], artifacts["reports"]["junit"]]
    )
