"""Times the whole COSEEKMO study, and its Mann-Whitney comparisons beside a SciPy loop.

    python benchmarks/coseekmo.py DATA

`DATA/effort/` holds `coc81.arff` and `nasa93.arff`.
"""

import itertools
import sys
import time
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

import reducta
from reducta.core import api


def main(data):
    params = {name: Path(data, "effort", f"{name}.arff") for name in ("coc81", "nasa93")}
    start = time.perf_counter()
    report = reducta.run("std:coseekmo", params=params, store=None)
    print(f"the study: {time.perf_counter() - start:.0f} s")
    ours = peer = worst = 0.0
    for _, rows in report["methods"]["predictions"].groupby("project"):
        errors = np.array([own.mre for _, own in rows.groupby("technique")]).round(9)
        start = time.perf_counter()
        verdict = api.choice(api.Test, "mann_whitney", correct=True)(api.Samples(-errors))
        middle = time.perf_counter()
        pairs = itertools.combinations(errors, 2)
        p = [mannwhitneyu(a, b, use_continuity=False).pvalue for a, b in pairs]
        ours, peer = ours + middle - start, peer + time.perf_counter() - middle
        worst = max(worst, np.abs(verdict.p[np.triu_indices(len(errors), 1)] - p).max())
    print(f"comparisons: {ours:.2f} s, SciPy {peer:.1f} s, ratio {peer / ours:.0f}")
    print(f"the largest difference of a p-value is {worst:.1e}")
    for name in ("common", "parametric"):
        print(name, *report[name].findings[1:], sep="\n  ")
    tallies = report["tallies"]["ranking"].eval(
        "score = wins - losses\nparametric = beside_wins - beside_losses"
    )
    for part in ("transform", ["selector", "log"], "learner"):
        print(tallies.groupby(part, dropna=False)[["score", "parametric"]].mean().round(1))
    scores = tallies.groupby("project")[["score", "parametric"]].corr("spearman")
    print(f"the two rankings correlate at {scores.score[:, 'parametric'].median():.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
