"""The pre-commit hooks, and the schemas of the files for CI."""

import re
import subprocess
import sys

import pytest
from pre_commit.clientlib import load_manifest

from tests.support import ROOT, by

SCHEMAS = {
    "action.yml": "vendor.github-actions",
    "examples/ci/github.yml": "vendor.github-workflows",
    "examples/ci/gitlab.yml": "vendor.gitlab-ci",
}


@pytest.mark.parametrize("file", SCHEMAS)
def test_each_file_fits_its_schema(file):
    options = ["--builtin-schema", SCHEMAS[file], ROOT / file]
    command = [sys.executable, "-m", "check_jsonschema", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


def test_the_hooks_take_several_specs(bench):
    hooks = by(load_manifest(str(ROOT / ".pre-commit-hooks.yaml")), "id")
    bench.write("d.csv", "x\n1\n")
    bench.write("good.reducta", 'data   d from "d.csv"\n')
    bench.write("bad.reducta", "table t on nothing\n")
    files = ["good.reducta", "bad.reducta"]
    assert all(re.search(hook["files"], files[0]) for hook in hooks.values())
    checked = bench.shell(*hooks["reducta-check"]["entry"].split()[1:], *files)
    assert checked.returncode == 2
    assert "bad.reducta:1:12" in checked.stderr
    assert bench.shell(*hooks["reducta-fmt"]["entry"].split()[1:], *files).returncode == 0
    assert (bench.folder / "good.reducta").read_text() == 'data d from "d.csv"\n'
