"""Android's `tr`, which Debian's toybox lacks. Usage: tr SET1 SET2, or tr -d SET1

As that one does, it takes only a count of zero for the end, and reads again after any error.
"""

import os
import re
import sys
from contextlib import suppress

from . import system


def members(written):
    plain = os.fsencode(written).decode("unicode_escape").encode("latin-1")
    return re.sub(rb"(?s)(.)-(.)", lambda ends: bytes(range(ends[1][0], ends[2][0] + 1)), plain)


def main(arguments):
    if len(arguments) != 2 or re.match(r"-[^d]|-d.", arguments[0]) or "[:" in "".join(arguments):
        return system.complain("tr: this stand-in takes two plain sets, or -d and one")
    if arguments[0] == "-d":
        table, deleted = None, members(arguments[1])
    else:
        old, new = map(members, arguments)
        table, deleted = bytes.maketrans(old, new.ljust(len(old), new[-1:])[: len(old)]), b""
    while True:
        with suppress(OSError):
            if not (data := os.read(0, 4096)):
                return 0
            sys.stdout.buffer.write(data.translate(table, deleted))
            sys.stdout.flush()
