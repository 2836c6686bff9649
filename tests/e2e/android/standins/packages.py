"""The installed packages, and their processes."""

import json
import os
import signal

from . import system

FOLDER = "/rig/packages"


def names():
    return sorted(os.listdir(FOLDER))


def find(name):
    return json.loads(system.read(f"{FOLDER}/{name}")) if name in names() else None


def save(app):
    system.write(f"{FOLDER}/{app['package']}", json.dumps(app))


def forget(name):
    system.remove(f"{FOLDER}/{name}")


def processes(name):
    return [pid for pid in system.pids() if system.command_line(pid) == [name]]


def stop(name):
    for pid in processes(name):
        system.end_process(pid, signal.SIGKILL)
