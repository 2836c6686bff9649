"""Starts the rack's network, or a board in it. Each ends when its input closes.

Usage: launch.py network
       launch.py board SETTINGS_AS_JSON
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

sys.path.insert(0, os.path.dirname(__file__))
sys.path.insert(0, os.path.dirname(__file__) + "/../android")

import isolation
import wire
from isolation import BIND, NEW_MOUNTS, NEW_NETWORK, NEW_PIDS, PRIVATE, RECURSIVE

USER = 1000


def network():
    isolation.become_user(0, NEW_NETWORK)
    isolation.raise_loopback()
    isolation.deny_vsock()
    isolation.require_isolation()


def serve(root, binds, disk_bytes, command, **_):
    isolation.call("unshare", NEW_MOUNTS)
    isolation.mount(None, "/", flags=RECURSIVE | PRIVATE)
    isolation.mount(root, root, flags=BIND)
    for place, source in binds.items():
        isolation.mount(source, root + place, flags=BIND | RECURSIVE)
        if not place.startswith("/dev/"):
            isolation.make_read_only(root + place)
    if disk_bytes:
        isolation.mount("disk", root + "/var/tmp", "tmpfs", options=f"size={disk_bytes}")
    isolation.mount("proc", root + "/proc", "proc")
    isolation.mount("devpts", root + "/dev/pts", "devpts", options="ptmxmode=666")
    isolation.change_root(root)
    isolation.become_user(USER)
    os.dup2(os.open("/dev/null", os.O_RDONLY), 0)
    os.dup2(2, 1)
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execve(command[0], command, {})


def board(text):
    settings = json.loads(text)
    isolation.deny_vsock()
    isolation.require_isolation()
    isolation.call("unshare", NEW_PIDS)
    isolation.continue_as_first_process()
    if not (server := os.fork()):
        serve(**settings)
    listening = f":{settings['server_port']:04X} 00000000:0000 0A"
    while listening not in Path("/proc/net/tcp").read_text():
        ended, status = os.waitpid(server, os.WNOHANG)
        if ended:
            sys.exit(os.waitstatus_to_exitcode(status) or 1)
        time.sleep(0.005)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    wire.listen(settings["port"], settings["server_port"], settings["delay_s"], settings["orders"])


if __name__ == "__main__":
    try:
        {"network": network, "board": board}[sys.argv[1]](*sys.argv[2:])
    except isolation.Refused as refusal:
        print(refusal, file=sys.stderr)
        sys.exit(isolation.CANNOT_ISOLATE)
    print("ready", flush=True)
    sys.stdin.read()
    os._exit(0)
