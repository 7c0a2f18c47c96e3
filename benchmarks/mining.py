"""Times the source `git` beside `git log --numstat`, on a synthetic repository.

python benchmarks/mining.py [COMMITS]
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import reducta

FILES, AUTHORS, RELEASES, RUNS = 500, 20, 20, 3
TARGET_RATIO = 3
SPEC = """
data files from git("synthetic", releases: "v*", spaced: false, complexity: false)
table totals on files { across projects; select rows = count(*), faults = sum(faults) }
"""


def stream(commits, files=FILES, mean_lines=200, hours_apart=6):
    """Input for `git fast-import`: about three small edits a commit, with renames and merges."""
    chance = random.Random(1)

    def line():
        return f"value_{chance.randrange(10**6)} = compute({chance.randrange(10**6)})\n"

    def data(text):
        return f"data {len(text)}\n{text}\n"

    paths = [f"src/part_{at % 20}/module_{at}.py" for at in range(files)]
    texts = [[line() for _ in range(20 + int(chance.expovariate(1 / mean_lines)))] for _ in paths]
    changes = []
    for number in range(1, commits + 1):
        # Every tenth commit is made on a branch, and the next one merges it.
        on_branch, merges = number % 10 == 8, number % 10 == 9
        when = f"{1_500_000_000 + number * hours_apart * 3600} +0000"
        yield f"commit refs/heads/{'topic' if on_branch else 'main'}\nmark :{number}\n"
        yield f"committer A <a{chance.randrange(AUTHORS)}@example.com> {when}\n"
        yield data("Fix a crash" if chance.random() < 0.2 else "Extend a module")
        yield f"from :{number - 1}\n" * on_branch + f"merge :{number - 1}\n" * merges
        if not merges:
            changes = []
            edited = chance.sample(range(files), chance.randint(1, 5))
            if number % 100 == 0:
                old, paths[edited[0]] = paths[edited[0]], f"src/moved/module_{number}.py"
                changes.append(f"D {old}\n")
            for at in range(files) if number == 1 else edited:
                start = chance.randrange(len(texts[at]))
                texts[at][start : start + 3] = [line() for _ in range(chance.randint(1, 6))]
                changes.append(f"M 100644 inline {paths[at]}\n{data(''.join(texts[at]))}")
        yield from changes
        if number % (commits // RELEASES) == 0:
            yield f"reset refs/tags/v1.{number // (commits // RELEASES)}\nfrom :{number}\n"


def seconds(action, runs=RUNS):
    """The least CPU time of some runs, with that of the programs which they start."""

    def clock():
        spent = os.times()
        return time.process_time() + spent.children_user + spent.children_system

    times = []
    for _ in range(runs):
        start = clock()
        action()
        times.append(clock() - start)
    return min(times)


def main(commits):
    with tempfile.TemporaryDirectory() as folder:
        repository, spec = Path(folder, "synthetic"), Path(folder, "mine.reducta")
        spec.write_text(SPEC)

        def git(*arguments, **options):
            command = ["git", "-C", repository, *arguments]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)

        repository.mkdir()
        git("init", "--bare", "--initial-branch=main")
        git("fast-import", "--quiet", input="".join(stream(commits)).encode())
        git("repack", "-a", "-d", "-f", "-q")
        (totals,) = reducta.run(spec, store=None)["totals"].tables["rows"]
        theirs = seconds(lambda: git("log", "--numstat"))
        ours = seconds(lambda: reducta.run(spec, store=None))
    print(f"{commits:,} commits give {totals['rows']:,} rows, with {totals['faults']:,} faults")
    print(f"git log --numstat: {theirs:.2f} s; reducta: {ours:.2f} s; ratio {ours / theirs:.2f}")
    print(f"target of {TARGET_RATIO} times: {'met' if ours <= TARGET_RATIO * theirs else 'missed'}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
