"""Time one run on many test phones against the same run on one.

Usage: ci/bench phones [PHONES [ROUNDS]], by default 32 and 3

All the phones share this machine's CPUs, where real ones bring their own. So the workloads sleep,
the stand-in recorders look at the processes seldom, and adb is the real one with no log of calls.
"""

import os
import resource
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from android import parts
from android.lab import Lab
from harness import run_config, write_config

BENCHMARKS = [{"name": name, "command": ["sleep", "3"]} for name in ("first", "second")]
RECORDER_PERIOD_S = 0.2


def host_cpu_s():
    """Of perfgate and its adb clients. The phones' processes are not among the children yet."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_on(lab, phones, folder):
    target = {"type": "adb", "adb": parts.adb(), "serial": [phone.serial for phone in phones]}
    config = write_config(folder, BENCHMARKS, targets={"phones": target}, sampling={})
    start, start_cpu_s = time.monotonic(), host_cpu_s()
    # All but the program itself: it enters the lab's network, and sets adb's variables.
    run = run_config(config, wrapper=lab.real_adb[:-1])
    seconds, cpu_s = time.monotonic() - start, host_cpu_s() - start_cpu_s
    cases = run.result["cases"]
    assert run.result["counts"]["pass"] == len(BENCHMARKS) * len(phones), run
    launches = sum(case["launches"] for case in cases) / len(cases)
    print(f"{len(phones)}: {seconds:.1f} s, {launches:.1f} launches a case, host CPU {cpu_s:.1f} s")
    return seconds


def main(count=32, rounds=3):
    for name in [name for name in os.environ if name.startswith(("ADB_", "ANDROID_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, closing(Lab(Path(folder))) as lab:
        lab.open()
        phones = [lab.add(recorder_period_s=RECORDER_PERIOD_S) for _ in range(count)]
        times = [
            [seconds_on(lab, some, Path(folder)) for some in (phones[:1], phones)]
            for _ in range(rounds)
        ]
    one, many = (statistics.median(each) for each in zip(*times, strict=True))
    print(f"one phone {one:.1f} s, {count} phones {many:.1f} s: {many / one:.2f} times as long")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
