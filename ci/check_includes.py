"""Check that includes point the way that data flows. Usage: check_includes.py FILE...

In the folders of WITHOUT_CYCLES, also check that no modules depend on each other in a circle.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

BELOW_WORKFLOW = ("base/", "formats/", "records/", "runner/", "analyzers/", "reports/")
MAY_INCLUDE = {
    "base": ("base/",),
    "formats": ("base/", "formats/"),
    "records": ("base/", "records/"),
    "runner": ("base/", "formats/", "records/", "runner/", "analyzers/stats/"),
    "analyzers": ("base/", "formats/", "records/", "analyzers/"),
    "reports": ("base/", "records/", "reports/"),
    "workflow": (*BELOW_WORKFLOW, "workflow/"),
    "cli": (*BELOW_WORKFLOW, "workflow/", "cli/"),
}
# A target's folder is its own, but for the runtimes and recorders that exist only for that target.
TARGET_USERS = {
    "runner/targets/adb/": (
        "runner/recorders/android.h",
        "runner/runtimes/android_app.c",
        "runner/runtimes/benchmark_model.c",
    ),
}
TARGET_FOLDER = re.compile(r"runner/targets/\w+/")
WITHOUT_CYCLES = (
    "analyzers/",
    "cli/",
    "formats/",
    "records/history/",
    "reports/",
    "runner/",
    "workflow/",
)
# The exceptions among those. Untie one, and take it off this list.
STILL_WITH_CYCLES = (
    "analyzers/models/",
    "reports/html/",
    "reports/publish/",
    "runner/config/",
    "runner/git/",
    "runner/launch/",
)
COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
PUBLIC_DEFINITION = re.compile(r"^(?!static)\w[^;={}()]*?\b(\w+)\([^;{}]*\)\n\{", re.MULTILINE)
CALL = re.compile(r"(?<![.>\w])(\w+)\(")
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def is_allowed(layer: str, header: str) -> bool:
    if layer == "tests":
        return True
    return ".." not in header and header.startswith(MAY_INCLUDE.get(layer, ()))


def is_private_to_a_target(header: str, user: Path) -> bool:
    if header == "runner/recorders/android.h":
        return user.parent != Path("runner/recorders")
    folder = TARGET_FOLDER.match(header)
    if not folder:
        return False
    return not str(user).startswith((folder[0], *TARGET_USERS.get(folder[0], ())))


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
        if layer != "tests" and is_private_to_a_target(header, path):
            yield f"{path}:{number}: {header} is that target's own; ask through target.h"


def dependencies(folder: Path) -> dict[str, set[str]]:
    """A module is NAME.c with NAME.h. It depends on those that it includes or calls."""
    texts = {path: COMMENT.sub("", path.read_text()) for path in sorted(folder.glob("*.[ch]"))}
    definers = {
        name: path.stem for path, text in texts.items() for name in PUBLIC_DEFINITION.findall(text)
    }
    graph: dict[str, set[str]] = {}
    for path, text in texts.items():
        headers = [Path(header) for _, header in INCLUDE.findall(text)]
        used = {header.stem for header in headers if header.parent == folder}
        if path.suffix == ".c":
            used |= {definers[name] for name in CALL.findall(text) if name in definers}
        graph.setdefault(path.stem, set()).update(used - {path.stem})
    return graph


def cycles(paths: list[Path]) -> Iterator[str]:
    for folder in sorted({path.parent for path in paths}):
        name = f"{folder}/"
        if not name.startswith(WITHOUT_CYCLES) or name in STILL_WITH_CYCLES:
            continue
        try:
            TopologicalSorter(dependencies(folder)).prepare()
        except CycleError as error:
            circle = " -> ".join(reversed(error.args[1]))
            yield f"{folder}: {circle} is a cycle; move what they share into a module below them"


if __name__ == "__main__":
    files = [Path(name) for name in sys.argv[1:]]
    found = [violation for path in files for violation in violations(path)]
    sys.exit("\n".join([*found, *cycles(files)]) or 0)
