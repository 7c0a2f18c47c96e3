"""Measures how the cost of each kind grows, as whole commands on synthetic data.

    python benchmarks/scale.py [--kinds KIND...] [--axes AXIS...] [--jobs N] [--memory [ROWS]]

A cell is the CPU seconds and the peak resident megabytes of one `reducta run`, start-up included.
The usual size is one CSV file of 1,000 rows by 10 attributes; projects have 100 rows each.
`--memory` instead runs `focus` and `profile` on files far larger than REDUCTA_MEMORY.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

MOST_SECONDS = 60
LIMIT = "80MB"

COMPARE = "compare c on d { target faulty; select x*; classifiers naive_bayes }"
KINDS = {
    "table": "table a on d { order -x0 }",
    "expect": "expect a on d { that x0 >= 0 and hours > 0; that count(*) > 10 }",
    "profile": "profile a on d { target faulty }",
    "focus": "focus a on d { select x* }",
    "roughset": "roughset a on d { target faulty; select x* }",
    "logistic": "logistic a on d { target faulty; select x*; screen 0.05 }",
    "scorecard": "scorecard a on d { target faulty; select x* }",
    "regress": "regress a on d { target hours; select x* }",
    "treatments": "treatments a on d { target not faulty; select x* }",
    "rank": "rank a on d { by team; lower hours }",
    "compare": COMPARE,
    "predict": COMPARE + "\npredict a on d { from c }",
}
USUAL = (1_000, 10, 1)
AXES = {
    "rows": {f"{n:,} rows": (n, 10, 1) for n in (10_000, 100_000)},
    "columns": {f"{n:,} columns": (1_000, n, 1) for n in (100, 1_000)},
    "projects": {f"{n} projects": (100, 10, n) for n in (4, 40, 400)},
}


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    status: int
    report: Path
    errors: str

    def __str__(self):
        if self.status == -signal.SIGXCPU:
            return "stopped"
        cost = f"{self.seconds:.1f} s, {self.megabytes:.0f}"
        return {0: cost, 2: f"refused in {self.seconds:.1f} s"}.get(self.status, "FAILED")

    def analysis(self):
        return json.loads(self.report.read_text())["analyses"]["a"]


def run(source, statement, most_seconds=MOST_SECONDS, **environment):
    """One command in a fresh process, with nothing cached."""
    spec = source.parent / f"{zlib.crc32(statement.encode())}.reducta"
    report = spec.with_suffix(".json")
    spec.write_text(f'data d from "{source.name}"\n{statement}\n')
    with tempfile.TemporaryDirectory() as store, tempfile.TemporaryFile("w+") as errors:
        options = ["--format", "json", "--out", report, "--store", store, "--jobs", "1"]
        limited = ["sh", "-c", f'ulimit -c 0; ulimit -S -t {most_seconds}; exec "$@"', "sh"]
        process = subprocess.Popen(
            [*limited, sys.executable, "-m", "reducta", "run", spec, *options],
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} | environment,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Run(usage.ru_utime + usage.ru_stime, peak, process.returncode, report, errors.read())


def apart(function, *arguments):
    """Call it in another process, since a child's peak memory starts at its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def write_projects(folder, rows, columns, projects):
    """Skewed measurements, every fifth a category. Three of them drive faults and hours."""
    import numpy as np
    import pandas as pd

    folder.mkdir()
    rng = np.random.default_rng(0)
    for project in range(projects):
        z = rng.normal(size=(columns, rows))
        frame = {f"x{j}": np.exp(3 + z[j]).round(1) for j in range(columns)}
        frame |= {f"x{j}": rng.choice(list("abcd"), rows) for j in range(4, columns, 5)}
        risk = z[0] + 0.7 * z[1] - 0.5 * z[2]
        frame["faulty"] = risk + rng.logistic(size=rows) > 1.5
        frame["hours"] = np.exp(5 + 0.3 * risk + 0.3 * rng.normal(size=rows)).round(1)
        frame["team"] = rng.choice(["red", "green", "blue", "white", "black"], rows)
        pd.DataFrame(frame).to_csv(folder / f"p{project}x.csv", index=False)


def write_large(folder, rows):
    """Eight categories, a code with many values, three amounts and a flag."""
    import duckdb

    def share(at):
        return f"(hash(i * 13 + {at}) % 1000000007 / 1000000007)"

    columns = [f"'value_' || floor({3 + 3 * j} * pow({share(j)}, 1.5))::int a{j}" for j in range(8)]
    columns += [f"md5(floor({rows} * {share(8)})::text) code"]
    columns += [f"round(exp(9 * {share(j)}), 6) x{j}" for j in range(9, 12)]
    columns += [f"{share(12)} < 0.4 * {share(0)} faulty"]
    table = duckdb.sql(f"select {', '.join(columns)} from range({rows}) t(i)")
    table.write_parquet(str(folder / "d.parquet"))
    duckdb.read_parquet(str(folder / "d.parquet")).write_csv(str(folder / "d.csv"))


def show(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def growth(folder, kinds, axes, jobs):
    sizes = {"usual": USUAL} | {name: size for axis in axes for name, size in AXES[axis].items()}
    for name, size in sizes.items():
        apart(write_projects, folder / name, *size)
    show("CPU seconds, MB", *sizes)
    show(*["---"] * (len(sizes) + 1))
    remarks = []
    for kind in kinds:
        with ThreadPoolExecutor(jobs) as pool:
            # The slowest are last, and so start first.
            started = {
                n: pool.submit(run, folder / n / "*.csv", KINDS[kind]) for n in reversed(sizes)
            }
        runs = {name: started[name].result() for name in sizes}
        show(f"`{kind}`", *runs.values())
        for name, each in runs.items():
            if each.status:
                why = each.errors.strip().partition("\n")[0] or f"over {MOST_SECONDS} s"
                remarks.append(f"- `{kind}`, {name}: {why}")
    print("", *remarks, sep="\n")


def tables_of(finished):
    return finished.analysis()["tables"] if finished.status == 0 else None


def beyond_memory(folder, rows):
    apart(write_large, folder, rows)
    show("CPU seconds, MB", "file", "no limit", f"REDUCTA_MEMORY={LIMIT}", "tables")
    show(*["---"] * 5)
    for statement in ("focus a on d", KINDS["profile"]):
        for source in (folder / "d.parquet", folder / "d.csv"):
            free = run(source, statement, 900, REDUCTA_MEMORY="")
            expected = tables_of(free)
            held = run(source, statement, 900, REDUCTA_MEMORY=LIMIT)
            same = "the same" if expected and tables_of(held) == expected else "DIFFERENT"
            same = "none" if held.status else same
            file = f"{source.suffix[1:]}, {source.stat().st_size / 1e6:,.0f} MB"
            show(f"`{statement.split()[0]}`", file, free, held, same)
            sys.stderr.writelines(each.errors for each in (free, held) if each.status)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--axes", nargs="*", choices=AXES, default=list(AXES))
    parser.add_argument("--jobs", type=int, default=2, help="commands at once")
    parser.add_argument("--memory", nargs="?", type=int, const=4_000_000, metavar="ROWS")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.memory:
            beyond_memory(Path(folder), arguments.memory)
        else:
            growth(Path(folder), arguments.kinds, arguments.axes, arguments.jobs)


if __name__ == "__main__":
    main()
