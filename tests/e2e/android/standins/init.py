"""A phone's first process: runs adbd, collects orphans and stamps markers. Usage: init PORT"""

import os
import select
import signal
import sys
import time
from contextlib import suppress

import isolation

from . import system, tracing


class Daemon:
    def __init__(self, port):
        self.port, self.pid = int(port), None

    def start(self):
        self.stop()
        isolation.require_isolation()
        variables = {**os.environ, "ADBD_PORT": str(self.port), "LD_LIBRARY_PATH": "/rig/libraries"}
        variables.pop("LC_CTYPE", None)
        streams = [(os.POSIX_SPAWN_OPEN, n, "/dev/null", os.O_RDWR, 0) for n in (0, 1, 2)]
        self.pid = os.posix_spawn("/rig/adbd", ["adbd"], variables, file_actions=streams)
        listening = f":{self.port:04X} {'0' * 8}"
        while listening not in system.read("/proc/net/tcp6") + system.read("/proc/net/tcp"):
            if os.waitpid(self.pid, os.WNOHANG)[0]:
                sys.exit("adbd ended at once")
            time.sleep(0.002)

    def stop(self):
        if self.pid:
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
        self.pid = None

    def collect_orphans(self):
        with suppress(ChildProcessError):
            while ended := os.waitpid(-1, os.WNOHANG)[0]:
                if ended == self.pid:
                    self.pid = None


def forget_last_boot():
    for name in os.listdir(tracing.SESSIONS):
        system.remove(f"{tracing.SESSIONS}/{name}")
    for path in ("/rig/fixed_performance", system.LOG, system.LOG_START, tracing.MARKERS):
        system.remove(path)
    tracing.publish()


def main(arguments):
    adbd = Daemon(*arguments)
    forget_last_boot()
    orders = os.open("/rig/orders", os.O_RDWR)
    markers = os.open("/sys/kernel/tracing/trace_marker", os.O_RDWR)
    deaths, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake)
    print("ready", flush=True)
    while 0 not in (ready := select.select([0, orders, markers, deaths], [], [], 0.5)[0]):
        said = {source: os.read(source, 65536).decode(errors="replace") for source in ready}
        for marker in said.get(markers, "").splitlines():
            # A pipe does not say who wrote, so the process that the marker names must do.
            process = [*marker.split("|"), ""][1]
            tracing.mark(marker, tid=int(process) if process.isdigit() else os.getpid())
        for order in said.get(orders, "").split():
            adbd.start() if order == "start" else adbd.stop()
            if order != "die":
                print(order, flush=True)
        adbd.collect_orphans()
        tracing.end_abandoned_sessions()
