"""Times `focus` beside a pandas `crosstab` loop, as whole commands, on a synthetic table.

    python benchmarks/focus.py [--rows N] [--folder DIR]

The table has 20 text columns of 3 to 30 values. Both sides count every value and every pair of
values. Reducta also gives the exact p-values, which pandas is spared. pandas needs pyarrow (the
extra `bench`), which also makes its text columns faster.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGETS = {"parquet": 20, "csv": 10}
SPEC = 'param source = ""\ndata d from source\nfocus f on d\n'


def generate(folder, rows):
    import duckdb

    sizes = [round(3 + 27 * at / 19) for at in range(20)]
    columns = ", ".join(
        f"'value_' || floor({size} * pow(hash(i * 20 + {at}) % 1000003 / 1000003, 1.5))::int "
        f"as a{at}"
        for at, size in enumerate(sizes)
    )
    duckdb.sql(f"select {columns} from range({rows}) t(i)").write_parquet(str(folder / "d.parquet"))
    duckdb.read_parquet(str(folder / "d.parquet")).write_csv(str(folder / "d.csv"))


def crosstabs(path):
    """The peer. It prints its largest association, to be checked against Reducta's."""
    import numpy as np
    import pandas as pd

    frame = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
    for name in frame:
        frame[name].value_counts()
    largest = 0.0
    for a, b in itertools.combinations(frame, 2):
        shares = pd.crosstab(frame[a], frame[b]).to_numpy() / len(frame)
        largest = max(largest, np.abs(shares - np.outer(shares.sum(1), shares.sum(0))).max())
    print(largest)


def measure(*command):
    """The seconds, the peak memory in GB, and the output."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, command)], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"{command} failed")
        output.seek(0)
        return seconds, usage.ru_maxrss / 1e6, json.load(output)


def compare(folder):
    spec = folder / "focus.reducta"
    spec.write_text(SPEC)
    for ending, target in TARGETS.items():
        path = folder / f"d.{ending}"
        options = ["--set", f"source={path}", "--format", "json", "--store", folder / "store"]
        ours, memory, report = measure("-m", "reducta", "run", spec, *options)
        theirs, their_memory, largest = measure(__file__, "--peer", path)
        first = report["analyses"]["f"]["tables"]["two_way"][0]
        if abs(abs(first["difference"]) - largest) > 1e-12:
            sys.exit("the two disagree")
        verdict = "met" if theirs / ours >= target and memory < 1 else "missed"
        print(
            f"{ending}: Reducta {ours:.1f} s and {memory:.2f} GB; pandas {theirs:.0f} s and "
            f"{their_memory:.1f} GB; {theirs / ours:.1f} times faster. "
            f"Target of {target} times, in under 1 GB: {verdict}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--folder", type=Path, help="where the 2 GB of data go for a while")
    parser.add_argument("--peer", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--generate", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        crosstabs(arguments.peer)
    elif arguments.generate:
        generate(arguments.generate, arguments.rows)
    else:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
            # In a process of its own, since a child's peak memory starts at its parent's.
            rows = f"--rows={arguments.rows}"
            subprocess.run([sys.executable, __file__, rows, "--generate", scratch], check=True)
            compare(Path(scratch))
