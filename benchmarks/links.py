"""Measures the rule for fixes, and the links from fixes to their origins, on public data.

python benchmarks/links.py messages DATA
python benchmarks/links.py agreement REPOSITORY COMMIT_LINKS.csv
python benchmarks/links.py speed REPOSITORY...

The messages were labelled by Amit and Feitelson (Corrective Commit Probability, 2021). The links
are those of ApacheJIT (Keshavarz and Nagappan, 2022). `speed` needs the package PyDriller.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from mining import seconds

import reducta
from reducta.plugins.sources.git.fixes import match_words
from reducta.plugins.sources.git.messages import is_fix_message
from reducta.plugins.sources.git.settings import FIXES, NOT_FIXES


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def mine(repository, arguments):
    text = f'param repo = ""\ndata d from git(repo, {arguments})\ntable t on d {{}}'
    source = reducta.Source("mine.reducta", text)
    report = reducta.run(source, params={"repo": repository}, store=None, jobs=1)
    return report["t"].tables["rows"]


def messages(data):
    """The rule's words were chosen on the odd rows, so the even rows are its test."""
    rows = read_csv(Path(data, "commits", "labelled_messages.csv"))
    rules = {"default rule": is_fix_message, "words alone": match_words(FIXES, NOT_FIXES)}
    for part, chosen in {"odd rows": rows[::2], "even rows": rows[1::2], "all": rows}.items():
        for name, rule in rules.items():
            pairs = [(rule(row["message"]), row["fix"] == "True") for row in chosen]
            hits = sum(said and true for said, true in pairs)
            said, true = map(sum, zip(*pairs, strict=True))
            figures = f"precision {hits / said:.3f}, recall {hits / true:.3f}"
            print(f"{part}, {name}: {figures}, F1 {2 * hits / (said + true):.3f}")


def agreement(repository, path):
    theirs = {(row["fix_hash"], row["bug_hash"]) for row in read_csv(path)}
    their_fixes = {fix for fix, _ in theirs}
    with tempfile.TemporaryDirectory() as folder:
        fixes = Path(folder, "fixes.csv")
        fixes.write_text("\n".join(["key", *sorted(their_fixes)]))
        given = f'defects: "{fixes}"'
        on_line = their_fixes & {row["commit"] for row in mine(repository, "rows: commits")}
        for files, more in {"all code": "", "Java alone": ', include: ["*.java"]'}.items():
            rows = mine(repository, f"rows: links, {given}{more}")
            ours = {(row["fix"], row["origin"]) for row in rows if row["fix"] in on_line}
            shared = ours & theirs
            linked = len({fix for fix, _ in shared}) / len(on_line)
            print(f"{files}: {len(shared) / len(ours):.1%} of our {len(ours):,} links are theirs")
            print(
                f"{files}: {linked:.1%} of their {len(on_line):,} fixes get a link that is shared"
            )


def speed(*repositories):
    for repository in repositories:
        print(Path(repository).name)
        compare_speed(repository)


def compare_speed(repository):
    from pydriller import Git, Repository

    def with_pydriller():
        git = Git(repository)
        for commit in Repository(repository).traverse_commits():
            counts = [(file.added_lines, file.deleted_lines) for file in commit.modified_files]
            if counts and commit.hash in fixes:
                git.get_commits_last_modified_lines(commit)

    rows = mine(repository, "rows: commits")
    fixes = {row["commit"] for row in rows if row["fix"]}
    command = ["git", "-C", repository, "log", "-p"]
    log = seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
    ours = seconds(lambda: mine(repository, "rows: commits"))
    peer = seconds(with_pydriller, runs=1)
    print(f"{len(rows):,} changes with their links: {ours:.2f} s")
    print(f"git log -p: {log:.2f} s; ours takes {ours / log:.1f} times that (target: at most 3)")
    print(f"PyDriller: {peer:.1f} s, which is {peer / ours:.0f} times ours (target: at least 20)")


if __name__ == "__main__":
    {"messages": messages, "agreement": agreement, "speed": speed}[sys.argv[1]](*sys.argv[2:])
