"""Simulate nights of 240 cases on recorded noise. Usage: ci/bench simulation [RUNS]

pair_noise.txt holds the change, in percent, of each pair of unchanged runs of `ci/bench verdicts`.
"""

import json
import subprocess
import sys
from pathlib import Path

NOISE = Path(__file__).with_name("pair_noise.txt")
LIMIT = 0.01


def main():
    runs = int(sys.argv[1]) if sys.argv[1:] else 500
    for truth in (0, LIMIT, 1.5 * LIMIT, 2 * LIMIT):
        command = ["build/tests/bench/simulate", NOISE, str(runs), str(truth), str(LIMIT)]
        found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        cases = found["cases"]
        print(
            f"true change {truth:.1%}, limit {LIMIT:.0%}: "
            f"{found['runs_with_a_failure']} of {runs} runs have a failure; "
            f"{found['failed'] / cases:.2%} of cases fail and {found['passed'] / cases:.2%} pass; "
            f"{found['covered'] / cases:.2%} of intervals hold the truth; "
            f"{found['pairs'] / cases:.0f} pairs a case"
        )


if __name__ == "__main__":
    main()
