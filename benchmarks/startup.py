"""Times `reducta --help` beside a Python that does nothing.

python benchmarks/startup.py
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

TARGET_SECONDS = 0.3


def seconds(*command, runs=15):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


if __name__ == "__main__":
    bare = seconds(sys.executable, "-c", "pass")
    ours = seconds(Path(sys.executable).with_name("reducta"), "--help")
    verdict = "met" if ours <= TARGET_SECONDS else "missed"
    print(f"reducta --help: {ours:.3f} s, {ours / bare:.1f} times a bare Python ({bare:.3f} s)")
    print(f"target of {TARGET_SECONDS} s: {verdict}")
