"""Check that the demo found each planted fault and nothing else. Usage: check_demo.py RESULT"""

import json
import sys
from pathlib import Path

PLANTED = {
    "healthy": "pass",
    "slower": "fail latency",
    "fallback": "fail delegate_fallback",
    "crowded": "fail thread_oversubscription",
    "spiky": "fail allocation_spike",
}


def findings(result: Path) -> dict[str, str]:
    """Each benchmark's verdict, followed by the checks that failed."""
    found = {}
    for case in json.loads(result.read_text())["cases"]:
        failed = [check["name"] for check in case["checks"] if check["status"] == "fail"]
        found[case["benchmark"]] = " ".join([case["verdict"], *failed])
    return found


def main(result: Path) -> int:
    found = findings(result)
    for name in PLANTED | found:
        remark = "as planted" if found.get(name) == PLANTED.get(name) else "UNEXPECTED"
        print(f"{name:10}{found.get(name, 'missing'):32}{remark}")
    return 0 if found == PLANTED else 1


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
