"""A phone's properties, log and processes, and the settings that its test gave it."""

import ctypes
import json
import os
import sys
import time
from _thread import get_native_id
from contextlib import suppress

ON_PHONE = os.path.exists("/rig/properties")
LOG, LOG_START = "/rig/log", "/rig/log.start"


def read(path):
    """Empty if it is not there, as happens when a process ends."""
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def write(path, text):
    """Readers see the old content or the new."""
    temporary = f"/rig/new.{os.getpid()}"
    with open(temporary, "w") as file:
        file.write(text)
    os.replace(temporary, path)


def append(path, line):
    with open(path, "ab", buffering=0) as file:
        file.write(os.fsencode(line + "\n"))


def remove(path):
    with suppress(FileNotFoundError):
        os.unlink(path)


def get_property(name):
    return read(f"/rig/properties/{name}")


def set_property(name, value):
    write(f"/rig/properties/{name}", str(value))


def api():
    return int(get_property("ro.build.version.sdk"))


def setting(name):
    return json.loads(read(f"/rig/settings/{name}"))


def note(kind, text):
    append("/rig/history", f"{kind} {text}")


def now_ns():
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


def log(priority, tag, message):
    if ON_PHONE:
        entry = [time.time(), os.getpid(), get_native_id(), priority, tag, message]
        append(LOG, json.dumps(entry))


def complain(message, status=1):
    print(message, file=sys.stderr)
    return status


def take_name(*words):
    """Show this command line in /proc, where the interpreter's would be."""
    start, end = map(int, read("/proc/self/stat").rpartition(")")[2].split()[45:47])
    title = os.fsencode("\0".join(words))[: end - start - 1]
    ctypes.memmove(start, title.ljust(end - start, b"\0"), end - start)
    name = os.path.basename(words[0])
    # An app's name keeps its end, and a program's its start.
    with open("/proc/self/comm", "w") as file:
        file.write(name[-15:] if len(words) == 1 else name[:15])


def pids():
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def command_line(pid):
    return [word for word in read(f"/proc/{pid}/cmdline").split("\0") if word]


def end_process(pid, signal_number):
    """Returns when even its zombie is gone."""
    with suppress(ProcessLookupError):
        os.kill(pid, signal_number)
    while os.path.exists(f"/proc/{pid}"):
        time.sleep(0.005)


def leave_session():
    """For a child that must outlive the adb call that started it."""
    os.setsid()
    nothing = os.open("/dev/null", os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)
