"""What recorders and traced programs share: the sessions, the list of apps and the markers."""

import fcntl
import json
import os
from _thread import get_native_id
from contextlib import contextmanager
from fnmatch import fnmatchcase

from . import system

SESSIONS = "/rig/sessions"
MARKERS = "/rig/markers"
SWITCH = "/sys/kernel/tracing/tracing_on"
LONGEST_MARKER, LONGEST_PROPERTY = 1023, 91


@contextmanager
def lock():
    with open("/rig/tracing.lock", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def sessions():
    texts = {int(name): system.read(f"{SESSIONS}/{name}") for name in os.listdir(SESSIONS)}
    return {pid: json.loads(text) for pid, text in texts.items() if text}


def listed_apps(entries):
    """atrace splits its list at commas, and publishes none of it if an entry fits no property."""
    apps = [app for entry in entries for app in entry.split(",") if app]
    return apps if all(len(os.fsencode(app)) <= LONGEST_PROPERTY for app in apps) else []


def is_switched_on_by_another():
    with lock():
        return system.read(SWITCH) == "1\n" and not any(s["ftrace"] for s in sessions().values())


def publish(without=None, sets_switch=True):
    """Make the kernel's switch and the properties say what the sessions want."""
    active = [s for pid, s in sessions().items() if s["ftrace"] and pid != without]
    apps = listed_apps(app for session in active for app in session["apps"])
    for index in range(int(system.get_property("debug.atrace.app_number") or 0)):
        system.set_property(f"debug.atrace.app_{index}", "")
    for index, app in enumerate(apps):
        system.set_property(f"debug.atrace.app_{index}", app)
    system.set_property("debug.atrace.app_number", len(apps) or "")
    by_user = any(session["recorder"] == "atrace" for session in active)
    system.set_property("debug.atrace.user_initiated", 1 if by_user else "")
    if sets_switch:
        with open(SWITCH, "r+") as file:
            file.write("1\n" if active else "0\n")


def uses_ftrace(pid):
    return sessions().get(pid, {}).get("ftrace", False)


def announce(recorder, ftrace=False, apps=(), name=""):
    session = {"recorder": recorder, "ftrace": ftrace, "apps": list(apps), "name": name}
    with lock():
        used_ftrace = uses_ftrace(os.getpid())
        system.write(f"{SESSIONS}/{os.getpid()}", json.dumps(session))
        publish(sets_switch=ftrace or used_ftrace)


def end_session(pid):
    with lock():
        publish(without=pid, sets_switch=uses_ftrace(pid))
        system.remove(f"{SESSIONS}/{pid}")


def end_abandoned_sessions():
    for pid in sessions():
        if not system.command_line(pid):
            end_session(pid)


def mark(text, time_ns=None, tid=None):
    entry = [time_ns or system.now_ns(), tid or get_native_id(), os.getpid(), text[:LONGEST_MARKER]]
    system.append(MARKERS, json.dumps(entry))


class Tracer:
    """ATrace as one process sees it. `opted_in` is an app's being debuggable or profileable."""

    def __init__(self, process, opted_in=False):
        self.process = process
        self.api = system.api() if system.ON_PHONE else 0
        debuggable_build = system.get_property("ro.debuggable") == "1"
        self.allowed = self.api >= 31 or opted_in or debuggable_build
        self.listed_at_start = self.is_listed()

    def is_listed(self):
        count = int(system.get_property("debug.atrace.app_number") or 0)
        apps = [system.get_property(f"debug.atrace.app_{index}") for index in range(count)]
        if self.api >= 31:
            return any(fnmatchcase(self.process, app) for app in apps)
        return self.process in apps or "*" in apps

    def is_on(self):
        return self.allowed and (self.is_listed() if self.api >= 30 else self.listed_at_start)

    def slice(self, name, start_ns, end_ns):
        if self.is_on():
            mark(f"B|{os.getpid()}|{name}", start_ns)
            mark(f"E|{os.getpid()}", end_ns)

    @contextmanager
    def section(self, name):
        if self.is_on():
            mark(f"B|{os.getpid()}|{name}")
        try:
            yield
        finally:
            end_ns = system.now_ns()
            if self.is_on():
                mark(f"E|{os.getpid()}", end_ns)
