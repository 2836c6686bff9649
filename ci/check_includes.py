"""Check that includes point the way that data flows. Usage: check_includes.py FILE..."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_INCLUDE = {
    "base": ("base/",),
    "formats": ("base/", "formats/"),
    "records": ("base/", "records/"),
    "runner": ("base/", "formats/", "records/", "runner/", "analyzers/stats/"),
    "analyzers": ("base/", "formats/", "records/", "analyzers/"),
    "reports": ("base/", "records/", "reports/"),
    "cli": ("base/", "formats/", "records/", "runner/", "analyzers/", "reports/", "cli/"),
}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def is_allowed(layer: str, header: str) -> bool:
    if layer == "tests":
        return True
    return ".." not in header and header.startswith(MAY_INCLUDE.get(layer, ()))


def violations(path: Path) -> Iterator[str]:
    layer = path.parts[0]
    for number, line in enumerate(path.read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        if not match:
            continue
        opening, header = match.groups()
        is_ours = opening == '"' or header.split("/")[0] in MAY_INCLUDE
        if is_ours and not is_allowed(layer, header):
            yield f"{path}:{number}: {layer}/ may not include {header}"


if __name__ == "__main__":
    found = [violation for name in sys.argv[1:] for violation in violations(Path(name))]
    sys.exit("\n".join(found) or 0)
