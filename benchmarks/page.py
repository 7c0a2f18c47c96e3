"""Runs the benchmarks that docs/performance.md names, and saves what they print: `make bench`.

    python benchmarks/page.py DATA WEKA_JAR KIT CLONES [NAME ...]

The page gives each command on a line that starts with `Command:`. Each output goes to a file in
build/benchmarks/, and the page's figures are then updated from those files by hand. A command
that needs WEKA_JAR, KIT or CLONES is skipped where that is empty.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "performance.md"
OUTPUTS = ROOT / "build" / "benchmarks"


def commands() -> list[list[str]]:
    """Returns the script and the arguments of each command that the page names."""
    lines = re.findall(r"^Command: `python (.*)`$", PAGE.read_text("utf-8"), re.MULTILINE)
    return [line.split() for line in lines]


def main(data: str, weka_jar: str, kit: str, clones: str, *names: str) -> None:
    """Runs the page's commands, and prints and saves the output of each.

    Args:
        data: The folder of public data.
        weka_jar: The path of Weka's jar, or an empty string.
        kit: A clone of the replication kit of the study on transfer, or an empty string.
        clones: A folder with the repositories that `repositories.py` lists, or an empty string.
        *names: The benchmarks to run, such as `accuracy`. By default all are run.
    """
    known_names = {Path(script).stem for script, *_ in commands()}
    if unknown_names := set(names) - known_names:
        sys.exit(f"unknown: {', '.join(unknown_names)}; there are {', '.join(sorted(known_names))}")
    placeholders = {"DATA": data, "WEKA_JAR": weka_jar, "KIT": kit, "CLONES": clones}
    OUTPUTS.mkdir(parents=True, exist_ok=True)
    for script, *words in commands():
        name = Path(script).stem
        if names and name not in names:
            continue
        if missing := [word for word in words if placeholders.get(word) == ""]:
            print(f"Skipping {script}, which needs {missing[0]}.")
            continue
        options = "".join(word for word in words if word.startswith("--"))
        path = OUTPUTS / f"{name}{options}.txt"
        print(f"Running {script} into {path.relative_to(ROOT)}", flush=True)
        arguments = [placeholders.get(word, word) for word in words]
        output = subprocess.check_output([sys.executable, script, *arguments], cwd=ROOT, text=True)
        print(output, flush=True)
        path.write_text(output, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
