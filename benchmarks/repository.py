"""Measures `std:repository`: its speed, that it runs on any repository, and its test for a trend.

python benchmarks/repository.py --synthetic [COMMITS]
python benchmarks/repository.py --held-out CLONES
python benchmarks/repository.py --trend
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from mining import seconds, stream
from repositories import HELD_OUT, clones
from scipy import special, stats

from reducta.plugins.analyses.fix_share.analysis import analyse
from reducta.plugins.analyses.fix_share.settings import FixShareSettings

HISTORIES, DAYS = 1_000, 730


def run_recipe(repository):
    """Runs the command with an empty store. Returns its CPU seconds, megabytes and report."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "reducta", "run", "std:repository", "--jobs", "1"]
        command += ["--set", f"repo={Path(repository).resolve()}", "--out", "page.html"]
        with Path(folder, "out.txt").open("w+") as output:
            process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
            output.seek(0)
            text = output.read()
    if status:
        sys.exit(f"{repository} failed:\n{text}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, text


def git(repository, *arguments, **options):
    return subprocess.run(["git", "-C", repository, *arguments], check=True, **options)


def synthetic(commits=100_000):
    """Times a history with a file for every 20 commits, and a commit every hour."""
    with tempfile.TemporaryDirectory() as folder:
        git(folder, "init", "--quiet", "--bare", "--initial-branch=main")
        command = ["git", "-C", folder, "-c", "pack.compression=1", "fast-import", "--quiet"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as importer:
            importer.stdin.writelines(stream(commits, commits // 20, 20, hours_apart=1))
        ours, megabytes, _ = run_recipe(folder)
        theirs = seconds(lambda: git(folder, "log", "-p", stdout=subprocess.DEVNULL), runs=1)
    print(f"{commits:,} commits: {ours:.1f} s and {megabytes:.0f} MB; git log -p: {theirs:.1f} s")


def held_out(folder):
    """Runs the recipe with no setting on each repository, and prints its report and its cost."""
    for name, path in clones(folder, HELD_OUT).items():
        commits = int(git(path, "rev-list", "--count", "HEAD", capture_output=True).stdout)
        cost, megabytes, text = run_recipe(path)
        print(f"{text}\n== {name}: {commits:,} commits, {cost:.1f} s, {megabytes:.0f} MB\n")


def bursty_history(random, changes, burst_days, rise=0.0):
    """Returns the days of synthetic changes, and which are fixes.

    Both the amount of work and the log-odds of a fix, which is 30% of changes, wander at random
    with a memory of `burst_days`. `rise` is added to the log-odds in the second year.
    """
    wander = np.zeros((2, DAYS))
    if burst_days:
        memory, steps = np.exp(-1 / burst_days), random.normal(size=(2, DAYS))
        wander[:, 0] = steps[:, 0]
        for day in range(1, DAYS):
            wander[:, day] = memory * wander[:, day - 1] + np.sqrt(1 - memory**2) * steps[:, day]
    work = np.exp(wander[0])
    days = random.choice(DAYS, changes, p=work / work.sum())
    log_odds = special.logit(0.3) + 0.8 * wander[1, days] + rise * (days >= DAYS // 2)
    return days, random.random(changes) < special.expit(log_odds)


def alarms(days, is_fix):
    """Returns whether `fix_share` finds a trend, and whether a chi-squared test of years does."""
    settings = FixShareSettings.model_construct()
    result = analyse(days * 86_400.0, is_fix, np.zeros_like(is_fix), settings)
    counts = stats.contingency.crosstab(days >= DAYS // 2, is_fix).count
    direction = result.tables["summary"][0]["direction"]
    return direction in ("rising", "falling"), stats.chi2_contingency(counts).pvalue <= 0.05


def trend():
    """Prints how often a trend is found in synthetic histories, with and without one."""
    random = np.random.default_rng(0)
    rise = special.logit(0.45) - special.logit(0.3)
    cases = [(0, 0.0), (7, 0.0), (30, 0.0), (0, rise), (7, rise)]
    for changes in (200, 2_000):
        for burst_days, shift in cases:
            histories = [
                bursty_history(random, changes, burst_days, shift) for _ in range(HISTORIES)
            ]
            name = (
                f"{changes:,} changes, bursts of {burst_days} days, {'a' if shift else 'no'} rise"
            )
            _print_rates(name, histories)
            if burst_days == 30:
                shuffled = [(days, random.permutation(is_fix)) for days, is_fix in histories]
                _print_rates("  the same, shuffled", shuffled)


def _print_rates(name, histories):
    ours, plain = np.mean([alarms(*history) for history in histories], axis=0)
    print(f"{name}: fix_share {ours:.1%}, chi-squared {plain:.1%}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--synthetic", *commits]:
            synthetic(*map(int, commits))
        case ["--held-out", folder]:
            held_out(folder)
        case ["--trend"]:
            trend()
        case _:
            sys.exit(__doc__)
