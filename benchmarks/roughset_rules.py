"""Compares LEM2 with MODLEM on four planted rules, and checks the held-out figures of `roughset`.

    python benchmarks/roughset_rules.py planted [--rows N] [--amounts] [--flipped SHARE]
    python benchmarks/roughset_rules.py halves FILE.csv...

`planted` uses the synthetic table of `reducts.py`. `halves` takes tables with a column `bug`: it
analyses both random halves of each, and scores the validated rules for the faulty on the other.
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
from reducts import write_planted

import reducta


def analyse(path: Path, settings: str) -> dict:
    """Returns the tables of `roughset` with these `settings` on the file at `path`."""
    spec = path.with_suffix(".reducta")
    spec.write_text(f'data d from "{path.name}"\nroughset a on d {{ {settings} }}\n')
    return dict(reducta.run(spec, jobs=1)["a"].tables)


def planted(folder: Path, rows: int, numeric: bool, flipped: float) -> None:
    """Prints how many rules each induction needs for a table that four rules made.

    Args:
        folder: Where to write the table.
        rows: Its number of rows.
        numeric: Whether its attributes are uniform amounts, or categories.
        flipped: The share of its classes that are flipped at random.
    """
    path = folder / "planted.parquet"
    write_planted(path, rows, numeric, flipped)
    noise = f"precision 0.85; support {rows // 200}" if flipped else ""
    for rules in ("lem2", "modlem"):
        start = time.process_time()
        tables = analyse(
            path,
            f"target faulty; reducts greedy; rules {rules}; {noise if rules == 'modlem' else ''}",
        )
        for_faulty = [row["rule"] for row in tables["rules"] if row["decision"] == "true"]
        print(
            f"{rules}: {len(tables['rules']):,} rules, {len(for_faulty):,} for the faulty, "
            f"{time.process_time() - start:.1f} CPU seconds"
        )
        if not tables["summary"][0]["complete"]:
            print("  The search for rules stopped at its limit.")
        for rule in for_faulty[:6]:
            print(f"  {rule}")


def halves(folder: Path, files: list[Path]) -> None:
    """Prints how the validated rules from half of each of the `files` do on the other half."""
    scores, with_rules = [], 0
    for file, half in itertools.product(files, (0, 1)):
        frame = duckdb.read_csv(str(file)).df().sample(frac=1, random_state=0)
        frame[half::2].to_csv(folder / "half.csv", index=False)
        fresh = duckdb.from_df(frame[1 - half :: 2])
        tables = analyse(folder / "half.csv", "target bug > 0; reducts none")
        rules = [row for row in tables["validated_rules"] if row["decision"] == "faulty"]
        with_rules += bool(rules)
        for rule in rules:
            matched = fresh.filter(rule["sql"]).df()
            scores.append((rule["held_out"], (matched.bug > 0).mean(), rule["share"]))
    held_out, on_fresh, share = np.transpose(scores)
    print(f"{len(scores)} rules from {with_rules} of {2 * len(files)} halves")
    print(f"held out {held_out.mean():.3f}, fresh {on_fresh.mean():.3f}, share {share.mean():.3f}")
    print(f"mean absolute difference {np.abs(held_out - on_fresh).mean():.3f}")
    print(f"{(on_fresh > share).sum()} rules were above the share on the fresh half")


def main() -> None:
    """Runs the measurement that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurement", choices=["planted", "halves"])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--amounts", action="store_true")
    parser.add_argument("--flipped", type=float, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.measurement == "planted":
            planted(Path(folder), arguments.rows, arguments.amounts, arguments.flipped)
        else:
            halves(Path(folder), arguments.files)


if __name__ == "__main__":
    main()
