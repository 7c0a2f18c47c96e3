"""Completes the job's checkout, and finds the commit that its change is to be compared with."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping
from typing import Any

from reducta.spec.diagnostics import Code, make_error

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@", re.MULTILINE)
# Git runs this only if the checkout has left no credentials of its own.
_CREDENTIAL_HELPER = '!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f'


def complete_history() -> None:
    """Fetches the commits that a shallow checkout lacks."""
    shallow = _git("rev-parse", "--is-shallow-repository")
    if shallow.returncode:
        message = f"the workspace has no repository to read: {shallow.stderr.strip()}"
        raise make_error(Code.CALL, message, help="run `actions/checkout` before this action")
    if shallow.stdout.strip() == "true":
        _fetch(os.environ["GITHUB_SHA"], "--unshallow")


def request_base(request: Mapping[str, Any]) -> str:
    """Returns a commit of the target branch that has all of the checkout but the request's work.

    The event's own `base.sha` will not do, since the checkout can hold later commits of the target.

    Args:
        request: The event's `pull_request`.
    """
    checked_out, *parents = _git("show", "--no-patch", "--format=%H %P", "HEAD").stdout.split()
    head = request["head"]["sha"]
    is_merge_ref = os.environ["GITHUB_REF"] == f"refs/pull/{request['number']}/merge"
    if parents[1:] == [head] or (is_merge_ref and checked_out == os.environ["GITHUB_SHA"]):
        return parents[0]
    if _git("merge-base", "--is-ancestor", head, "HEAD").returncode:
        message = f"the checkout lacks the pull request's last commit, {head[:7]}"
        help = "run on `pull_request`, and leave `ref` of `actions/checkout` unset"
        raise make_error(Code.CALL, message, help=help)
    _fetch(f"refs/heads/{request['base']['ref']}")
    return _git("rev-parse", "FETCH_HEAD").stdout.strip()


def line_in(commit: str, path: str, line: int) -> int:
    """Returns the number that a line of the checkout has in another commit.

    Args:
        commit: The other commit. If either lacks the file, the number stays as it is.
        path: The file's path.
        line: The line's number in the checkout.
    """
    options = ["--unified=0", "--inter-hunk-context=0", "--no-color", "--no-ext-diff"]
    diff = _git("diff", *options, "--no-textconv", f"HEAD:{path}", f"{commit}:{path}", "--")
    shift = 0
    for hunk in _HUNK.finditer(diff.stdout):
        start, removed, added = map(int, hunk.groups("1"))
        # A hunk that removes nothing starts at the line before those that it adds.
        if start + max(removed, 1) <= line:
            shift += added - removed
    return line + shift


def _fetch(revision: str, *options: str) -> None:
    """Fetches from the workflow's own repository, since `origin` may be a fork."""
    server, repository = os.environ["GITHUB_SERVER_URL"], os.environ["GITHUB_REPOSITORY"]
    settings = [
        "-c",
        "credential.helper=",
        "-c",
        f"credential.{server}.helper={_CREDENTIAL_HELPER}",
    ]
    command = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options]
    fetched = _git(*settings, *command, f"{server}/{repository}", revision)
    if fetched.returncode:
        message = f"cannot fetch {revision} of {repository}: {fetched.stderr.strip()}"
        raise make_error(Code.CALL, message, help="the job needs the permission `contents: read`")


def _git(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["git", *arguments],
        env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
