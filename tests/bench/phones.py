"""Time one run on eight test phones against the same run on one. Usage: ci/bench phones

The workloads sleep, since all the phones share this machine's CPUs.
"""

import os
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from android.lab import Lab
from harness import run_config, write_config

BENCHMARKS = [{"name": name, "command": ["sleep", "3"]} for name in ("first", "second")]
ROUNDS = 3


def seconds_on(lab, phones, folder):
    target = {"type": "adb", "serial": [phone.serial for phone in phones]}
    config = write_config(folder, BENCHMARKS, targets={"phones": target}, sampling={})
    start = time.monotonic()
    run = run_config(config, env=lab.env)
    assert run.result["counts"]["pass"] == len(BENCHMARKS) * len(phones), run
    return time.monotonic() - start


def main():
    for name in [name for name in os.environ if name.startswith(("ADB_", "ANDROID_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, closing(Lab(Path(folder))) as lab:
        lab.open()
        phones = [lab.add() for _ in range(8)]
        rounds = [
            [seconds_on(lab, phones[:count], Path(folder)) for count in (1, 8)]
            for _ in range(ROUNDS)
        ]
    one, eight = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"one phone {one:.1f} s, eight {eight:.1f} s: {eight / one:.2f} times as long")


if __name__ == "__main__":
    main()
