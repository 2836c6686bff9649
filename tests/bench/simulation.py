"""Simulate nights of 240 cases on recorded noise. Usage: ci/bench simulation [RUNS]

Each case has a time, an energy and a rate. Exits 1 if a promise of docs/trust.md is broken.
pair_noise.txt holds the change, in percent, of each pair of `ci/bench verdicts unchanged/busy`.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

NOISE = Path(__file__).with_name("pair_noise.txt")
LIMIT, FALSE_ALARMS, FALSE_PASSES = 0.01, 0.01, 0.04

# How much worse the time, the energy and the rate truly are, in limits.
SCENARIOS = {
    "no change": (0, 0, 0),
    "all three at the limit": (1, 1, 1),
    "energy up by 1.5 limits": (0, 1.5, 0),
    "rate down by 1.5 limits": (0, 0, 1.5),
    "time up by 2 limits": (2, 0, 0),
    "rate down by 2 limits": (0, 0, 2),
}


def runs_for(wanted, regressions):
    """False alarms are counted in whole runs, and false passes in cases, which takes fewer."""
    return wanted if max(regressions) <= 1 else max(wanted // 10, 1)


def simulate(wanted, regressions):
    runs = runs_for(wanted, regressions)
    truths = [str(limits * LIMIT) for limits in regressions]
    command = ["build/tests/bench/simulate", NOISE, str(runs), str(LIMIT), *truths]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def main():
    wanted = int(sys.argv[1]) if sys.argv[1:] else 100
    broken = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda regressions: simulate(wanted, regressions), SCENARIOS.values())
        for (name, regressions), found in zip(SCENARIOS.items(), results, strict=True):
            cases, runs = found["cases"], runs_for(wanted, regressions)
            print(
                f"{name}: {found['runs_with_a_failure']} of {runs} runs have a failure; "
                f"{found['failed'] / cases:.2%} of cases fail and "
                f"{found['passed'] / cases:.2%} pass; "
                f"{found['covered'] / found['intervals']:.2%} of intervals hold the truth; "
                f"{found['pairs'] / cases:.0f} pairs a case",
                flush=True,
            )
            if max(regressions) <= 1 and found["runs_with_a_failure"] > FALSE_ALARMS * runs:
                broken.append(f"too many false alarms: {name}")
            if max(regressions) > 1 and found["passed"] > FALSE_PASSES * cases:
                broken.append(f"too many false passes: {name}")
    sys.exit("\n".join(broken) or 0)


if __name__ == "__main__":
    main()
