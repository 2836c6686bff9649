"""The real context switches of a phone's threads, from perf_event_open."""

import ctypes
import fcntl
import mmap
import os
import struct
import time
from collections import defaultdict
from contextlib import suppress

from . import system

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
INHERIT, USER_ONLY, NAMES, TASKS = 1 << 1, 3 << 5, 1 << 9, 1 << 13
STAMP_ALL, CHOSEN_CLOCK, SWITCHES = 1 << 18, 1 << 25, 1 << 26
SHARE_RING, HEAD_AT, TAIL_AT = 0x2405, 1024, 1032
LOST, RENAME, EXIT, FORK, SWITCH = 2, 3, 4, 7, 14
OUT, PREEMPTED = 1 << 13, 1 << 14
RING_BYTES = 512 * 1024

libc = ctypes.CDLL(None, use_errno=True)


def open_event(tid, cpu):
    software, dummy, tid_and_time = 1, 9, 6
    flags = INHERIT | USER_ONLY | NAMES | TASKS | STAMP_ALL | CHOSEN_CLOCK | SWITCHES
    fields = software, 128, dummy, 0, tid_and_time, 0, flags, time.CLOCK_BOOTTIME
    attributes = ctypes.create_string_buffer(struct.pack("II5Q44xi32x", *fields))
    numbers = map(ctypes.c_long, (tid, cpu, -1, 0))
    descriptor = libc.syscall(PERF_EVENT_OPEN[os.uname().machine], attributes, *numbers)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "perf_event_open")
    return descriptor


def threads():
    """(pid, tid) of every thread on the phone."""
    found = []
    for pid in system.pids():
        with suppress(FileNotFoundError, ProcessLookupError):
            found += [(pid, int(tid)) for tid in os.listdir(f"/proc/{pid}/task")]
    return found


class Ring:
    """One CPU's records, of every thread that exists now and all that they start."""

    def __init__(self, cpu):
        self.cpu, self.data = cpu, bytearray()
        self.descriptors = [open_event(0, cpu)]
        self.memory = mmap.mmap(self.descriptors[0], mmap.PAGESIZE + RING_BYTES)
        for pid, tid in threads():
            # A thread may end meanwhile.
            with suppress(ProcessLookupError, PermissionError):
                if pid != os.getpid():
                    self.descriptors.append(open_event(tid, cpu))
                    fcntl.ioctl(self.descriptors[-1], SHARE_RING, self.descriptors[0])

    def drain(self):
        head, tail = struct.unpack_from("QQ", self.memory, HEAD_AT)
        while tail < head:
            offset = tail % RING_BYTES
            size = min(head - tail, RING_BYTES - offset)
            self.data += self.memory[mmap.PAGESIZE + offset : mmap.PAGESIZE + offset + size]
            tail += size
        self.memory[TAIL_AT : TAIL_AT + 8] = struct.pack("Q", head)

    def close(self):
        self.drain()
        self.memory.close()
        for descriptor in self.descriptors:
            os.close(descriptor)

    def records(self):
        """(time, cpu, kind, flags, pid, tid, body)"""
        at = 0
        while at < len(self.data):
            kind, flags, size = struct.unpack_from("IHH", self.data, at)
            pid, tid, time_ns = struct.unpack_from("iiQ", self.data, at + size - 16)
            yield time_ns, self.cpu, kind, flags, pid, tid, self.data[at + 8 : at + size - 16]
            at += size


def waited_ns(tid):
    """How long the kernel says that the thread has been runnable without a CPU, or None."""
    words = system.read(f"/proc/{tid}/schedstat").split()
    return int(words[1]) if words else None


def longest_wake_ns(records, readings):
    """For each thread, the wait after a wake-up that makes its waits add up to the kernel's total.

    Records do not say when a thread was woken. `readings` is {tid: (first, last)}, each a time and
    waited_ns() then.
    """
    left, sleeps, preempted_ns = {}, defaultdict(list), defaultdict(int)
    for time_ns, _, kind, flags, _, tid, _ in records:
        if kind != SWITCH or tid not in readings:
            continue
        if flags & OUT:
            left[tid] = time_ns, flags & PREEMPTED
        elif tid in left and readings[tid][0][0] <= time_ns <= readings[tid][1][0]:
            since_ns, was_preempted = left.pop(tid)
            if was_preempted:
                preempted_ns[tid] += time_ns - since_ns
            else:
                sleeps[tid].append(time_ns - since_ns)
    longest = {}
    for tid, lengths in sleeps.items():
        (_, first_ns), (_, last_ns) = readings[tid]
        unseen_ns = max(last_ns - first_ns - preempted_ns[tid], 0)
        for shorter, length in enumerate(sorted(lengths)):
            longest[tid] = min(length, unseen_ns // (len(lengths) - shorter))
            unseen_ns -= longest[tid]
    return longest
