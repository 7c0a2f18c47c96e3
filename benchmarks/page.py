"""Runs the benchmarks, and puts what they print in docs/performance.md: `make bench`.

    python benchmarks/page.py DATA WEKA_JAR [NAME ...]

A block of the page that starts with `$ python benchmarks/NAME.py` is replaced by that command's
output. One that needs Weka is left as it is where WEKA_JAR is empty.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "performance.md"
BLOCK = re.compile(r"```text\n(\$ python (benchmarks/(\w+)\.py.*?))\n.*?```", re.DOTALL)


def main(data, jar, *names):
    values = {"DATA": data, "WEKA_JAR": jar}
    for block in list(BLOCK.finditer(PAGE.read_text("utf-8"))):
        command = [values.get(word, word) for word in block[2].split()]
        if (names and block[3] not in names) or "" in command:
            continue
        print(block[1], flush=True)
        output = subprocess.check_output([sys.executable, *command], cwd=ROOT, text=True)
        print(output, flush=True)
        measured = f"```text\n{block[1]}\n{output.strip(chr(10))}\n```"
        PAGE.write_text(PAGE.read_text("utf-8").replace(block[0], measured), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
