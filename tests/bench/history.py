"""Time `perfgate history trends` over a year of 240 nightly cases, and over ten times that.

Usage: ci/bench history. Each case has four metrics. The histories stay in build/bench-history.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/e2e"))

from farm import METRICS, farm_rows, write_table  # noqa: E402 (needs the line above)

FOLDER = ROOT / "build/bench-history"
# Models, phones and nights.
FARMS = [(20, 12, 365), (200, 12, 365), (20, 12, 3650)]
ROUNDS = 7


def timed(*arguments):
    """Seconds on the clock, seconds of CPU, and peak MiB."""
    start = time.perf_counter()
    child = subprocess.Popen(
        [ROOT / "build/perfgate", "history", *arguments], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, f"{arguments} failed"
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def history_of(farm):
    path = FOLDER / "{}x{}x{}.db".format(*farm)
    if not path.exists() or path.stat().st_size == 0:
        table = write_table(FOLDER / "table.csv", farm_rows(*farm, METRICS))
        wall, cpu, _ = timed("import", table, "--db", path)
        table.unlink()
        print(f"{path.name}: imported in {wall:.1f} s, {cpu:.1f} s of CPU", flush=True)
    return path


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    paths = [history_of(farm) for farm in FARMS]
    # Taking turns spreads the machine's noise over all sizes alike.
    rounds = [[timed("trends", "--db", path) for path in paths] for _ in range(ROUNDS)]
    medians = [
        [statistics.median(values) for values in zip(*runs, strict=True)]
        for runs in zip(*rounds, strict=True)
    ]
    for (models, phones, nights), path, (wall, cpu, peak) in zip(
        FARMS, paths, medians, strict=True
    ):
        print(
            f"{models * phones:5} cases {nights:5} nights  wall {wall:.2f} s"
            f" ({wall / medians[0][0]:4.1f}x)  CPU {cpu:.2f} s ({cpu / medians[0][1]:4.1f}x)"
            f"  {peak:3.0f} MiB  file {path.stat().st_size / 1e6:.0f} MB"
        )
