"""Time the search for all reducts on five UCI sets, and the rough-set steps on a large table.

    python benchmarks/reducts.py DATA [--rows N]

DATA holds `uci/zoo.arff` and the others. The large table is synthetic.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from reducta.plugins.discretize.arrays import Floats, Ints
from reducta.plugins.discretize.discernibility import discernibility
from reducta.plugins.roughset.coding import Coding
from reducta.plugins.roughset.dependency import significance
from reducta.plugins.roughset.lem2 import lem2
from reducta.plugins.roughset.reducts import Reducts, find_reducts
from reducta.plugins.roughset.table import DecisionTable

T = TypeVar("T")

R_SECONDS = {"zoo": 0.10, "vote": 0.52, "tic-tac-toe": 2.4, "soybean": 39.0, "mushroom": 120.0}
"""R's RoughSets 1.3-7.1, recorded once on two cores and not run here."""
R_UNFINISHED = {"mushroom"}
ATTRIBUTES = 30


def read_uci(folder: Path, name: str) -> tuple[Ints, Ints]:
    """Codes and classes of a nominal ARFF file, in which `?` is a value. Zoo loses its names."""
    lines = [line.strip() for line in (folder / "uci" / f"{name}.arff").read_text().splitlines()]
    rows = [line.split(",") for line in lines if line and line[0] not in "%@"]
    cells = np.char.strip(np.array(rows), " '")[:, name == "zoo" :]
    codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in cells.T])
    return codes[:, :-1], codes[:, -1]


def planted(rows: int, noise: float) -> tuple[Floats, Ints]:
    """Uniform measurements, faulty under any of four rules, with a share of classes flipped."""
    rng = np.random.default_rng(0)
    X = rng.random((rows, ATTRIBUTES))
    low, high = X.T < 1 / 3, X.T >= 2 / 3
    faulty = (
        high[0] & high[1]
        | high[2] & low[3] & ~low[4]
        | low[5] & low[6] & high[7]
        | high[8] & (high[9] ^ high[10]) & low[11]
    )
    return X, (faulty ^ (rng.random(rows) < noise)).astype(np.int64)


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def all_reducts(folder: Path, name: str) -> tuple[Reducts, float]:
    """The median of five runs, from coded rows to the sorted list."""
    codes, y = read_uci(folder, name)
    runs = [timed(lambda: find_reducts(DecisionTable.of(codes, y))) for _ in range(5)]
    return sorted(runs, key=lambda run: run[1])[2]


def compare_with_r(folder: Path) -> None:
    print(f"{'all reducts':<14}{'found':>6}{'seconds':>10}{'R, recorded':>14}{'ratio':>10}")
    seconds = {}
    for name, peer in R_SECONDS.items():
        found, seconds[name] = all_reducts(folder, name)
        over = ">" if name in R_UNFINISHED else ""
        recorded, ratio = f"{over}{peer:g}", f"{over}{peer / seconds[name]:,.0f}"
        print(f"{name:<14}{len(found.reducts):>6}{seconds[name]:>10.4f}{recorded:>14}{ratio:>10}")
    for target, met in [
        ("soybean at least 500 times faster", R_SECONDS["soybean"] / seconds["soybean"] >= 500),
        ("mushroom within a second", seconds["mushroom"] <= 1),
    ]:
        print(f"{target}: {'met' if met else 'MISSED'}")


def scale(rows: int, noise: float) -> None:
    def show(step: str, seconds: float, outcome: str) -> None:
        print(f"  {step:<24}{seconds:>6.1f} s  {outcome}", flush=True)

    print(f"\n{rows:,} synthetic rows by {ATTRIBUTES} attributes, {noise:.0%} of classes flipped")
    X, y = planted(rows, noise)
    numeric = np.zeros(ATTRIBUTES, dtype=bool)
    cuts, seconds = timed(lambda: discernibility(X, y, numeric))
    show("discernibility", seconds, f"{sum(map(len, cuts))} cuts")
    # The later steps get three intervals on every attribute, so that nearly every row is a block.
    coding = Coding.learn(X, [np.array([1 / 3, 2 / 3])] * ATTRIBUTES, numeric)
    table, seconds = timed(lambda: DecisionTable.of(coding.encode(X), y))
    show("table, in thirds", seconds, f"{table.n_blocks:,} blocks")
    found, seconds = timed(lambda: find_reducts(table, "greedy"))
    show("core and greedy reduct", seconds, f"{len(found.core)} and {len(found.greedy)} attributes")
    lost, seconds = timed(lambda: significance(table))
    show("significance", seconds, f"at most {float(max(lost)):.2g}")
    rules, seconds = timed(lambda: lem2(table))
    ending = "complete" if rules.complete else f"stopped at the limit on {rules.limit}"
    show("LEM2", seconds, f"{len(rules.rules):,} rules, {ending}")
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(f"  peak memory so far {peak / 1e9:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time reducts and rules.")
    parser.add_argument("data", type=Path, help="the folder that holds uci/")
    parser.add_argument("--rows", type=int, default=1_000_000, help="synthetic rows; 0 to skip")
    arguments = parser.parse_args()
    for name in R_SECONDS:
        if not (path := arguments.data / "uci" / f"{name}.arff").is_file():
            parser.error(f"{path} is missing")
    compare_with_r(arguments.data)
    if arguments.rows:
        for noise in (0.0, 0.01):
            scale(arguments.rows, noise)


if __name__ == "__main__":
    main()
