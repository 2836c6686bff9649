"""Starts the lab's adb server, or a phone, in isolation. Each ends when its input closes.

Usage: launch.py server COMMAND...
       launch.py phone ROOT SHARES_AS_JSON COMMAND...
"""

import json
import os
import subprocess
import sys

sys.path.insert(0, os.path.dirname(__file__))

import isolation
from isolation import BIND, NEW_MOUNTS, NEW_NETWORK, NEW_PIDS, PRIVATE, RECURSIVE

SHELL_USER = 2000


def require_perf_events():
    from standins import switches

    try:
        os.close(switches.open_event(0, min(os.sched_getaffinity(0))))
    except OSError as error:
        raise isolation.Refused(f"the recorders cannot see context switches: {error}") from error


def serve(*command):
    isolation.become_user(0, NEW_NETWORK | NEW_PIDS)
    isolation.continue_as_first_process()
    isolation.raise_loopback()
    isolation.deny_vsock()
    isolation.require_isolation()
    require_perf_events()
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)
    print("ready", flush=True)
    sys.stdin.read()


def boot(root, shares, *command):
    isolation.deny_vsock()
    isolation.require_isolation()
    isolation.call("unshare", NEW_MOUNTS | NEW_PIDS)
    isolation.continue_as_first_process()
    isolation.mount(None, "/", flags=RECURSIVE | PRIVATE)
    isolation.mount(root, root, flags=BIND)
    for place, source in json.loads(shares).items():
        isolation.mount(source, root + place, flags=BIND | RECURSIVE)
        isolation.make_read_only(root + place)
    isolation.mount("proc", root + "/proc", "proc")
    isolation.mount("devpts", root + "/dev/pts", "devpts", options="ptmxmode=666")
    isolation.change_root(root)
    # The shell has no privilege, so the modes of files bind it.
    isolation.become_user(SHELL_USER)
    os.execve(command[0], command, {"PATH": "/system/bin", "TMPDIR": "/data/local/tmp"})


if __name__ == "__main__":
    try:
        {"server": serve, "phone": boot}[sys.argv[1]](*sys.argv[2:])
    except isolation.Refused as refusal:
        print(refusal, file=sys.stderr)
        sys.exit(isolation.CANNOT_ISOLATE)
