"""The `logcat` command."""

import getopt
import json
import os
import re
import sys
import time

from . import system

PRIORITIES = "VDIWEFS"
LAYOUTS = {
    "threadtime": "{time} {pid:5} {tid:5} {priority} {tag:<8}: ",
    "time": "{time} {priority}/{tag:<8}({pid:5}): ",
    "brief": "{priority}/{tag:<8}({pid:5}): ",
    "tag": "{priority}/{tag:<8}: ",
    "raw": "",
}
MODIFIERS = ("epoch", "monotonic", "usec", "nsec", "UTC", "printable")
BUFFERS = ("main", "system", "crash", "events", "default", "all")
LONGEST_MESSAGE = 4068


def stamp(when, styles):
    digits = 9 if "nsec" in styles else 6 if "usec" in styles else 3
    if "monotonic" in styles:
        return f"{when - time.time() + time.monotonic():{digits + 7}.{digits}f}"
    if "epoch" in styles:
        return f"{when:{digits + 20}.{digits}f}"
    fraction = int(when % 1 * 10**digits)
    return f"{time.strftime('%m-%d %H:%M:%S', time.gmtime(when))}.{fraction:0{digits}}"


def parse_time(text):
    """Every form needs a fraction: whole digits are a count of lines."""
    import calendar

    if re.fullmatch(r"\d+\.\d+", text):
        return float(text)
    if not (match := re.fullmatch(r"(\d{4}-)?(\d\d-\d\d \d\d:\d\d:\d\d)(\.\d+)", text)):
        sys.exit(f'logcat: -T "{text}" not in time format')
    year = match[1] or f"{time.gmtime().tm_year}-"
    return calendar.timegm(time.strptime(year + match[2], "%Y-%m-%d %H:%M:%S")) + float(match[3])


def parse_filters(words, silent):
    least = {"*": "S" if silent else "V"}
    for word in " ".join(words).replace(",", " ").split():
        tag, _, priority = word.partition(":")
        least[tag] = priority[:1].upper() or "V"
        if not tag or least[tag] not in PRIORITIES:
            sys.exit(f"logcat: Invalid filter expression '{word}'")
    return least


def read_new(file):
    """A line that is half written is left for the next time."""
    *lines, unfinished = file.read().split(b"\n")
    file.seek(-len(unfinished), os.SEEK_CUR)
    return [json.loads(line) for line in lines]


class Folder:
    """logd from API level 26 to 30. It holds back a repeated message until another one comes."""

    def __init__(self):
        self.is_on, self.last, self.held = 26 <= system.api() <= 30, None, []

    def fold(self, found):
        for entry in found:
            if self.is_on and self.last and entry[1:] == self.last[1:]:
                self.held.append(entry)
                continue
            if count := len(self.held[:-1]):
                words = f"uid=10123(app) identical {count} line{'s' * (count > 1)}"
                yield [*self.held[-2][:3], "I", "chatty", words]
            yield from [*self.held[-1:], entry]
            self.last, self.held = entry, []


def entries(start, follows):
    """What is in the log, from a count of lines or a time, and then what comes."""
    with open(system.LOG, "ab+") as file:
        file.seek(int(system.read(system.LOG_START) or 0))
        folder = Folder()
        found = list(folder.fold(read_new(file)))
        since = 0 if start.isdigit() else parse_time(start)
        found = found[-max(int(start), 1) :] if start.isdigit() else found
        while True:
            yield from (entry for entry in found if entry[0] >= since)
            if not follows:
                return
            sys.stdout.flush()
            time.sleep(0.02)
            found = folder.fold(read_new(file))


def main(arguments):
    try:
        long_options = ["pid=", "clear", "format=", "regex=", "max-count="]
        pairs, words = getopt.gnu_getopt(arguments, "cdsv:T:t:b:e:m:", long_options)
    except getopt.GetoptError as error:
        return system.complain(f"logcat: Unknown option '{error.opt}'.")
    short = {"--clear": "-c", "--format": "-v", "--regex": "-e", "--max-count": "-m"}
    pairs = [(short.get(name, name), value) for name, value in pairs]
    options = dict(pairs)
    styles = [style for name, value in pairs if name == "-v" for style in value.split(",")]
    for style in set(styles) - {*LAYOUTS, *MODIFIERS}:
        return system.complain(f"logcat: Invalid parameter '{style}' to -v.")
    for name in set(options.get("-b", "main").split(",")) - set(BUFFERS):
        return system.complain(f"logcat: Unknown buffer '{name}' listed for -b.")
    if "-c" in options:
        system.write(system.LOG_START, str(len(system.read(system.LOG))))
        return 0

    layout = LAYOUTS[["threadtime", *(style for style in styles if style in LAYOUTS)][-1]]
    least = parse_filters(words, "-s" in options)
    start = options.get("-T") or options.get("-t") or "0.0"
    shown = 0
    for when, pid, tid, priority, tag, text in entries(start, not options.keys() & {"-d", "-t"}):
        loud = PRIORITIES.index(priority) >= PRIORITIES.index(least.get(tag, least["*"]))
        if not (loud and int(options.get("--pid", pid)) == pid):
            continue
        if not re.search(options.get("-e", ""), text):
            continue
        if not shown:
            print("--------- beginning of main")
        facts = {"pid": pid, "tid": tid, "priority": priority, "tag": tag}
        for line in text[:LONGEST_MESSAGE].removesuffix("\n").split("\n"):
            print(layout.format(time=stamp(when, styles), **facts) + line)
        shown += 1
        if shown == int(options.get("-m", 0)):
            break
    return 0
