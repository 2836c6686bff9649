"""List what a test run skipped, and why. Usage: check_skips.py [--strict] REPORT...

A report is pytest's JUnit XML, or a log in which a line that starts with "skipped: " is a skip.
With --strict, fail on a skip whose reason is not in allowed-skips.txt, beside this file.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

ALLOWED = Path(__file__).with_name("allowed-skips.txt")
MOST_NAMES = 3


def skips_in(report: Path) -> Iterator[tuple[str, str]]:
    """Each skip's reason, and the name of what was skipped."""
    if report.suffix != ".xml":
        for line in report.read_text(errors="replace").splitlines():
            if line.startswith("skipped: "):
                yield line.removeprefix("skipped: "), report.stem
        return
    for case in ElementTree.parse(report).iter("testcase"):
        for skip in case.iter("skipped"):
            reason = skip.get("message", "")
            # For a whole file, pytest gives the reason only in the element's text.
            if reason == "collection skipped":
                reason = skip.text or reason
            module = case.get("classname", "").rpartition(".")[2]
            yield " ".join(reason.split()), "::".join(filter(None, [module, case.get("name")]))


def allowed_phrases() -> list[str]:
    lines = map(str.strip, ALLOWED.read_text().splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strict", action="store_true")
    parser.add_argument("reports", nargs="+", type=Path)
    arguments = parser.parse_args()

    by_reason: dict[str, set[str]] = {}
    for report in arguments.reports:
        if not report.exists():
            print(f"{report} is missing, so its skips are unknown; its tests did not finish")
            return 1
        for reason, name in skips_in(report):
            by_reason.setdefault(reason, set()).add(name)

    phrases = allowed_phrases()
    unexpected = {reason for reason in by_reason if not any(part in reason for part in phrases)}
    for reason, names in sorted(by_reason.items()):
        print(f"{len(names)} {'NOT ALLOWED' if reason in unexpected else 'allowed'}: {reason}")
        more = f" and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else ""
        print(f"    {', '.join(sorted(names)[:MOST_NAMES])}{more}")
    if not by_reason:
        print("Nothing was skipped.")
    if unexpected:
        print(f"CI fails on a skip that is not in ci/{ALLOWED.name}; install what is missing.")
    return 1 if unexpected and arguments.strict else 0


if __name__ == "__main__":
    sys.exit(main())
