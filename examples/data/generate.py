"""Writes the synthetic example data. No row describes a real project.

Planted in `atlas-*.csv`: the odds of a fault rise with churn, with complexity, and where the team
does not know the module. Size matters only through those; `comments`, `fan_in` and `component` do
not matter at all.

    python examples/data/generate.py
"""

import csv
from pathlib import Path

import numpy as np

COMPONENTS = ["api", "billing", "search", "storage", "ui"]


def modules(random, count):
    for number in range(1, count + 1):
        component = random.choice(COMPONENTS)
        loc = int(random.lognormal(5.4, 0.8)) + 10
        added = int(loc * random.beta(0.9, 4))
        deleted = int(added * random.beta(2, 3))
        complexity = 1 + int(random.lognormal(0.4 * np.log(loc), 0.5))
        known = random.random() < 0.65
        churn = (added + deleted) / (loc + added)
        logit = -6.6 + 10 * churn + 0.11 * complexity + 2.2 * (not known)
        faulty = random.random() < 1 / (1 + np.exp(-logit))
        yield {
            "module": f"{component}/unit_{number:03}.py",
            "component": component,
            "loc": loc,
            "added": added,
            "deleted": deleted,
            "complexity": complexity,
            "comments": round(random.beta(2, 8), 2),
            "fan_in": random.poisson(4),
            "knowledge": "high" if known else "low",
            "faults": (1 + random.poisson(0.5)) * faulty,
        }


def write(path, rows):
    rows = list(rows)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main(folder):
    for seed, (release, count) in enumerate({"1.9": 220, "1.10": 260, "2.0": 300}.items()):
        write(folder / f"atlas-{release}.csv", modules(np.random.default_rng(seed), count))


if __name__ == "__main__":
    main(Path(__file__).parent)
