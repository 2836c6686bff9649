"""Half an hour of one run, on the host and then on two phones. Run it with -s to see its data."""

import os
import time
from pathlib import Path
from statistics import median

from android.runs import PHONES
from harness import MIB, Run, started, write_config

pytest_plugins = ["android.fixtures"]
MINUTES = float(os.environ.get("SOAK_MINUTES", "30"))
CASES_IN_A_HALF, WINDOWS = 30, 10
# The report needs each finished case, whose lists grow with its launches.
KEPT_FOR_A_CASE = MIB // 10


def sample(pid):
    resident_pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return resident_pages * os.sysconf("SC_PAGE_SIZE"), len(os.listdir(f"/proc/{pid}/fd"))


def test_memory_and_descriptors_stay_flat(lab, model, tmp_path):
    lab.add(model="One"), lab.add(model="Two", api=28)
    paced = {"model": model("tiny_fallback"), "rate": 200, "against": {"seed": 1}}
    napping = {"command": ["sleep", "0.1"], "against": {"command": ["sleep", "0.100"]}}
    benchmarks = [
        {"name": f"{target}-{number}", "targets": [target], **(paced, napping)[number % 2]}
        for target in ("host", "phones")
        for number in range(CASES_IN_A_HALF)
    ]
    each = f"{MINUTES * 60 / len(benchmarks)}s"
    targets = {"host": {}, "phones": PHONES}
    config = write_config(
        tmp_path, benchmarks, targets=targets, sampling={"min_time": each, "max_time": each}
    )
    samples = []
    with (
        (tmp_path / "log").open("w") as log,
        started(
            "run", config, "--out", tmp_path / "out", env=lab.env, stdout=log, stderr=log
        ) as process,
    ):
        while process.poll() is None:
            samples.append(sample(process.pid))
            time.sleep(0.25)
    cases = Run(process, tmp_path / "out").result["cases"]
    assert [case["error"] for case in cases if case["verdict"] == "error"] == []

    size = len(samples) // WINDOWS
    windows = [samples[start : start + size] for start in range(0, WINDOWS * size, size)]
    memory = [median(resident for resident, _ in window) for window in windows]
    descriptors = [median(count for _, count in window) for window in windows]
    print(f"{len(cases)} cases, {sum(2 * case['launches'] for case in cases)} launches")
    print("MiB:", *(f"{resident / MIB:.1f}" for resident in memory), "descriptors:", *descriptors)
    # Windows 1 to 3 lie in the host's half, and 6 to 9 in the phones'.
    for early, late, finished in ((1, 3, 12), (6, 9, 36)):
        assert memory[late] - memory[early] <= finished * KEPT_FOR_A_CASE
        assert descriptors[late] <= descriptors[early] + 3
