"""Keeps one comment on a pull request up to date, through GitHub's command line `gh`."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
from urllib.parse import urlsplit


def write_comment(number: int, text: str) -> None:
    """Updates the comment that this step wrote on an earlier run, or else adds one.

    A failure is only logged, since the token of a fork's request is not allowed to comment.

    Args:
        number: The number of the pull request.
        text: The comment, in Markdown.
    """
    host = urlsplit(os.environ["GITHUB_SERVER_URL"]).netloc
    repository, marker = os.environ["GITHUB_REPOSITORY"], _marker()
    method, path = "POST", f"repos/{repository}/issues/{number}/comments"
    try:
        request = _gh("pr", "view", str(number), f"--repo={host}/{repository}", "--json=comments")
        for comment in json.loads(request)["comments"]:
            if comment["viewerDidAuthor"] and comment["body"].startswith(marker):
                id = comment["url"].rpartition("#issuecomment-")[2]
                method, path = "PATCH", f"repos/{repository}/issues/comments/{id}"
        body = f"{marker}\n{text}"
        _gh("api", path, f"--hostname={host}", f"--method={method}", "--field=body=@-", input=body)
    except FileNotFoundError:
        print("No comment was written, since this runner lacks the program `gh`.")
    except subprocess.CalledProcessError as error:
        print(f"No comment was written: {error.stderr.strip()}")
        print("A comment needs `pull-requests: write`, which a fork's request does not get.")


def _marker() -> str:
    """Returns a hidden first line that tells this step's comment from those of all others."""
    names = ("GITHUB_WORKFLOW", "GITHUB_JOB", "INPUT_SPEC", "INPUT_PARAMS")
    step = json.dumps([os.environ[name] for name in names])
    return f"<!-- reducta {hashlib.sha256(step.encode()).hexdigest()[:16]} -->"


def _gh(*arguments: str, input: str = "") -> str:
    command = ["gh", *arguments]
    done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8", check=True)
    return done.stdout
