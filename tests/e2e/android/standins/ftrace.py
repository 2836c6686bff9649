"""The kernel's side of a recording: ftrace events made from what really ran on the phone."""

import json
import os
import struct
import time
from collections import namedtuple

from . import switches, system, tracing

# `fields` has the names of Perfetto's messages, which are the kernel's.
Event = namedtuple("Event", "time_ns cpu tid name fields")

EVENTS_SINCE = {
    "ftrace/print": 0,
    "sched/sched_switch": 0,
    "sched/sched_wakeup": 0,
    "power/cpu_frequency": 0,
    "power/cpu_frequency_limits": 0,
    "sched/sched_process_exit": 29,
    "sched/sched_process_free": 29,
    "task/task_newtask": 29,
    "task/task_rename": 29,
    "kmem/rss_stat": 29,
    "gpu_mem/gpu_mem_total": 30,
    "sched/sched_waking": 31,
    "sched/sched_wakeup_new": 31,
    "thermal/thermal_temperature": 31,
    "thermal/cdev_update": 31,
}
CATEGORIES = {
    "gfx": (0, "Graphics", ""),
    "view": (0, "View System", ""),
    "am": (0, "Activity Manager", ""),
    "dalvik": (0, "Dalvik VM", ""),
    "sched": (
        0,
        "CPU Scheduling",
        "sched_switch sched_wakeup sched_waking task_newtask task_rename",
    ),
    "freq": (0, "CPU Frequency", "cpu_frequency cpu_frequency_limits"),
    "idle": (0, "CPU Idle", ""),
    "binder_driver": (0, "Binder Kernel driver", ""),
    "memory": (29, "Memory", "rss_stat"),
    "nnapi": (29, "NNAPI", ""),
    "thermal": (31, "Thermal event", "thermal_temperature cdev_update"),
}
RUNNABLE, SLEEPING, DEAD, PREEMPTED = 0, 0x1, 0x10, 0x100
FILE_PAGES, ANONYMOUS_PAGES = 0, 1
# Whatever ran outside the phone. No pid namespace of a test gets this far.
OUTSIDER = 4_000_000
SAME_SWITCH_NS = 20_000
MEMORY_PERIOD_S, SCAN_PERIOD_NS = 0.003, 20_000_000
CPUS = "/sys/devices/system/cpu"


def allowed_events():
    """By short name, as in "sched_switch"."""
    missing, api = system.setting("missing_events").split(), system.api()
    names = (name for name, since in EVENTS_SINCE.items() if api >= since and name not in missing)
    return {name.partition("/")[2] for name in names}


def categories():
    api = system.api()
    return {name: facts[1:] for name, facts in CATEGORIES.items() if api >= facts[0]}


def category_events(names):
    known = categories()
    return {event for name in names if name in known for event in known[name][1].split()}


def cpu_values(name):
    count = int(system.read(f"{CPUS}/possible").split("-")[-1]) + 1
    return [system.read(f"{CPUS}/cpu{cpu}/{name}") for cpu in range(count)]


def kept_share(buffer_kb, needed_bytes):
    """How much of a recording its buffer keeps."""
    share = min(1, buffer_kb * 1024 / max(needed_bytes, 1))
    if lossy := system.setting("lossy_traces"):
        system.write("/rig/settings/lossy_traces", str(lossy - 1))
    return min(share, 0.5) if lossy or buffer_kb < system.setting("least_buffer_kb") else share


class Recording:
    """Keeps raw data while it runs, so that it takes little from the workload."""

    def __init__(self, wanted, watch_memory=False):
        self.wanted = set(wanted) & allowed_events()
        self.watch_memory = watch_memory or "rss_stat" in self.wanted
        self.rings = [switches.Ring(cpu) for cpu in sorted(os.sched_getaffinity(1))]
        self.process_of = {tid: pid for pid, tid in switches.threads()}
        self.names = {tid: system.read(f"/proc/{tid}/comm").strip() for tid in self.process_of}
        self.names |= {0: "swapper", OUTSIDER: "kworker/u16:0"}
        self.at_start = set(self.process_of)
        self.command_lines, self.gauges, self.levels, self.waits = {}, {}, {}, {}
        self.memory, self.frequencies = [], []
        self.overran = False
        self.first_marker = system.read(tracing.MARKERS).rfind("\n") + 1
        self.start_ns = self.end_ns = system.now_ns()
        self.scan()

    def scan(self):
        self.scanned_ns = system.now_ns()
        for ring in self.rings:
            ring.drain()
        for _, tid in switches.threads():
            if (waited_ns := switches.waited_ns(tid)) is not None:
                reading = system.now_ns(), waited_ns
                self.waits[tid] = self.waits.get(tid, [reading])[0], reading
        for pid in system.pids():
            self.command_lines[pid] = system.command_line(pid) or self.command_lines.get(pid)
            if self.watch_memory and pid not in self.gauges and pid not in (1, os.getpid()):
                try:
                    self.gauges[pid] = os.open(f"/proc/{pid}/statm", os.O_RDONLY)
                except OSError:
                    continue
        khz = [int(value or 0) for value in cpu_values("cpufreq/scaling_cur_freq")]
        if not self.frequencies or khz != self.frequencies[-1][1]:
            self.frequencies.append((self.scanned_ns, khz))

    def read_memory(self):
        for pid, gauge in list(self.gauges.items()):
            try:
                pages = os.pread(gauge, 128, 0)
            except ProcessLookupError:
                os.close(self.gauges.pop(pid))
                continue
            if pages != self.levels.get(pid):
                self.levels[pid] = pages
                resident, file = (int(n) * os.sysconf("SC_PAGESIZE") for n in pages.split()[1:3])
                self.memory.append((system.now_ns(), pid, file, resident - file))

    def run_until(self, finished):
        period_s = MEMORY_PERIOD_S if self.watch_memory else SCAN_PERIOD_NS / 1e9
        period_s = max(period_s, system.setting("recorder_period_s"))
        while not finished():
            time.sleep(period_s)
            self.read_memory()
            if system.now_ns() - self.scanned_ns >= SCAN_PERIOD_NS:
                self.scan()
        self.scan()
        self.end_ns = system.now_ns()
        for ring in self.rings:
            ring.close()

    def events(self, memory_step=1):
        found = [*self.scheduling(), *self.memory_events(memory_step), *self.frequency_events()]
        found += self.markers()
        found = [e for e in found if e.name in self.wanted]
        found = [e for e in found if self.start_ns <= e.time_ns <= self.end_ns]
        return sorted(found, key=lambda event: event.time_ns)

    def scheduling(self):
        found, running, last_switch, awake = [], {}, {}, set()

        def switch(time_ns, cpu, state, next_tid):
            tid = running.get(cpu, 0)
            fields = {"prev_comm": self.name(tid), "prev_pid": tid, "prev_prio": 120}
            fields |= {"prev_state": state, "next_comm": self.name(next_tid)}
            fields |= {"next_pid": next_tid, "next_prio": 120}
            last_switch[cpu] = Event(time_ns, cpu, tid, "sched_switch", fields)
            found.append(last_switch[cpu])
            running[cpu] = next_tid

        def arrive(time_ns, cpu, tid):
            last = last_switch.get(cpu)
            joins = last and time_ns - last.time_ns < SAME_SWITCH_NS and last.tid != tid
            joins = joins and running[cpu] in (0, OUTSIDER) and left_ns.get(tid, 0) < last.time_ns
            if tid not in awake:
                fields = {"comm": self.name(tid), "pid": tid, "prio": 120, "target_cpu": cpu}
                woken_ns, waker = (last.time_ns, last.tid) if joins else (time_ns, 0)
                if tid in left_ns:
                    woken_ns = min(woken_ns, max(time_ns - wake_ns.get(tid, 0), left_ns[tid] + 2))
                for name in ("sched_waking", "sched_wakeup"):
                    found.append(Event(woken_ns - 1, cpu, waker, name, fields))
            awake.add(tid)
            if joins:
                last.fields.update(next_pid=tid, next_comm=self.name(tid))
                running[cpu] = tid
            elif running.get(cpu) != tid:
                switch(time_ns, cpu, RUNNABLE if running.get(cpu, 0) == 0 else SLEEPING, tid)

        def leave(time_ns, cpu, tid, state):
            if running.get(cpu) != tid:
                return
            left_ns[tid] = time_ns
            if state != PREEMPTED:
                awake.discard(tid)
            switch(time_ns, cpu, state, OUTSIDER if state == PREEMPTED else 0)

        left_ns = {}
        records = sorted((r for ring in self.rings for r in ring.records()), key=lambda r: r[0])
        wake_ns = switches.longest_wake_ns(records, self.waits)
        for time_ns, cpu, kind, flags, pid, tid, body in records:
            self.overran |= kind == switches.LOST
            if tid <= 0:
                continue
            self.process_of[tid] = pid
            if kind == switches.SWITCH and flags & switches.OUT:
                leave(time_ns, cpu, tid, PREEMPTED if flags & switches.PREEMPTED else SLEEPING)
            elif kind == switches.SWITCH:
                arrive(time_ns, cpu, tid)
            elif kind in (switches.FORK, switches.RENAME, switches.EXIT):
                found.append(Event(time_ns, cpu, tid, *self.task_event(kind, pid, tid, body)))
                if kind == switches.FORK:
                    awake.add(found[-1].fields["pid"])
                elif kind == switches.EXIT:
                    leave(time_ns, cpu, tid, DEAD)
        return found

    def name(self, tid):
        return self.names.get(tid, "<...>")

    def task_event(self, kind, pid, tid, body):
        name = self.name(tid)
        if kind == switches.FORK:
            new_pid, _, new_tid = struct.unpack_from("iii", body)
            self.process_of[new_tid], self.names[new_tid] = new_pid, name
            flags = 0x3D0F00 if new_pid == pid else 0x1200000
            return "task_newtask", {"pid": new_tid, "comm": name, "clone_flags": flags}
        if kind == switches.RENAME:
            (renamed,) = struct.unpack_from("i", body, 4)
            self.names[renamed] = body[8:].split(b"\0")[0].decode(errors="replace")
            return "task_rename", {"pid": renamed, "oldcomm": name, "newcomm": self.names[renamed]}
        return "sched_process_exit", {"comm": name, "pid": tid, "prio": 120}

    def memory_events(self, step):
        reported = {}
        for time_ns, pid, *sizes in self.memory:
            for member, size in zip((FILE_PAGES, ANONYMOUS_PAGES), sizes, strict=True):
                if reported.get((pid, member)) != size // step:
                    reported[pid, member] = size // step
                    fields = {"mm_id": pid, "curr": 1, "member": member, "size": size}
                    yield Event(time_ns, 0, pid, "rss_stat", fields)

    def frequency_events(self):
        """As on a phone, a steady core has none."""
        for (_, old), (time_ns, new) in zip(self.frequencies, self.frequencies[1:], strict=False):
            for cpu, khz in enumerate(new):
                if khz != old[cpu]:
                    yield Event(time_ns, 0, 0, "cpu_frequency", {"state": khz, "cpu_id": cpu})

    def markers(self):
        for line in system.read(tracing.MARKERS)[self.first_marker :].split("\n")[:-1]:
            time_ns, tid, pid, text = json.loads(line)
            self.process_of.setdefault(tid, pid)
            yield Event(time_ns, 0, tid, "print", {"buf": text + "\n"})
