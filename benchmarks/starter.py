"""Times `init` and its spec on a wide tracker export, and how `profile` grows.

    python benchmarks/starter.py [--rows N] [--columns N] [--projects N] [--only export|growth]

All data is synthetic. The export has the shape of Jira's "all fields": a few dense columns, long
texts, and hundreds of custom fields that are mostly empty. The peer for it is pandas, which only
reads the file and describes each column. `profile` is timed at one size and at a tenth of it,
in a process that has loaded its libraries, so that start-up does not flatter the ratio.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from flow import measure

PEER = "import pandas; pandas.read_csv('export.csv', low_memory=False).describe(include='all')"


def write_export(path, rows, columns=300):
    """Writes a synthetic Jira export."""
    random = np.random.default_rng(0)

    def labels(prefix, count, size=rows):
        return np.array([f"{prefix} {n}" for n in range(count)], object)[
            random.integers(count, size=size)
        ]

    def texts(words):
        return [" ".join(row) for row in labels("word", 3000, (rows, words)).tolist()]

    hours = pd.date_range("2020-01-01", periods=30_000, freq="h")
    dates = hours.strftime("%d/%b/%y %I:%M %p").to_numpy(object)
    created = random.integers(25_000, size=rows)
    fields = {
        "Summary": texts(4),
        "Issue key": [f"APP-{n}" for n in range(rows)],
        "Issue id": np.arange(rows) + 10_000,
        "Issue Type": random.choice(["Bug", "Task", "Story"], rows),
        "Status": random.choice(["Open", "In Progress", "Closed"], rows),
        "Priority": random.choice(["Blocker", "Critical", "Major", "Minor"], rows),
        "Assignee": labels("user", 200),
        "Component/s": labels("component", 20),
        "Created": dates[created],
        "Resolved": dates[created + random.integers(5000, size=rows)],
        "Description": texts(20),
    }
    for n in range(columns - len(fields)):
        values = [
            labels("option", 2 + n % 40),
            labels("value", 5000),
            random.integers(100, size=rows).astype(str),
            dates[random.integers(30_000, size=rows)],
        ][n % 4]
        filled = random.random(rows) < random.choice([0, 0.001, 0.02, 0.1, 0.6])
        fields[f"Custom field ({n})"] = np.where(filled, values, None)
    pd.DataFrame(fields).to_csv(path, index=False)


def time_export(folder, rows):
    # Another process writes it, since a child's peak memory starts at its parent's.
    measure(folder, Path(__file__).resolve(), "--only", "write", "--rows", str(rows))
    peer, _ = measure(folder, "-c", PEER)
    print(f"{rows:,} rows of 300 columns: pandas reads and describes them in {peer:.1f} CPU s")
    for command in ("init export.csv", "run export.reducta --jobs 1 --out export.html"):
        seconds, memory = measure(folder, "-m", "reducta", *command.split())
        print(f"{command}: {seconds:.1f} CPU s, {memory:.2f} GB, {seconds / peer:.1f} times pandas")


def table(columns, projects, rows):
    """Returns projects of `rows` rows each. One column in five is a category, and one has gaps."""
    random, size = np.random.default_rng(0), projects * rows
    fields = {"project": np.repeat([f"p{n}" for n in range(projects)], rows)}
    for n in range(columns):
        values = random.lognormal(3, 1, size).round(2)
        if n % 5 == 0:
            values = random.choice(list("abcde"), size)
        elif n % 5 == 1:
            values[random.random(size) < 0.1] = np.nan
        fields[f"c{n}"] = values
    return pd.DataFrame(fields)


def time_profile(folder, frame):
    """Returns the CPU seconds that it takes to read a table from a CSV file and to profile it."""
    import reducta

    frame.to_csv(folder / "d.csv", index=False)
    (folder / "d.reducta").write_text('data d from "d.csv" { split project }\nprofile p on d\n')
    start = time.process_time()
    reducta.run(folder / "d.reducta", store=None, jobs=1)
    return time.process_time() - start


def time_growth(folder, columns, projects):
    time_profile(folder, table(10, 2, 50))
    for noun, size, make in (
        ("columns", columns, lambda count: table(count, 1, 200)),
        ("projects", projects, lambda count: table(20, count, 50)),
    ):
        small, large = (time_profile(folder, make(count)) for count in (size // 10, size))
        print(
            f"profile: {size // 10:,} {noun} {small:.1f} CPU s, {size:,} {noun} {large:.1f} CPU s, "
            f"{large / small:.1f} times as much"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=5_000)
    parser.add_argument("--projects", type=int, default=500)
    parser.add_argument("--only", choices=["export", "growth", "write"])
    options = parser.parse_args()
    if options.only == "write":
        write_export("export.csv", options.rows)
    else:
        with tempfile.TemporaryDirectory() as name:
            if options.only != "growth":
                time_export(Path(name), options.rows)
            if options.only != "export":
                time_growth(Path(name), options.columns, options.projects)
