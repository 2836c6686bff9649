"""A made-up phone whose traces have known faults, in each format that phones write.

CPUs 0 to 3 are slow and 4 to 7 are fast. An app runs inferences of 10 ms on a thread of its own.
"""

import json
import zlib
from dataclasses import dataclass, field

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

MS = 1_000_000
MIB = 2**20
APP, CALLER, GAME = 4000, 4010, 5000
NAMES = {0: "swapper", APP: "com.example.app", CALLER: "inference", GAME: "com.other.game"}
# With XNNPACK, TFLite gives a slice only to the operators that the delegate leaves.
FALLBACK = [("GATHER@14/0", 3, 5), ("SQUEEZE@29/0", 8, 8.5)]


def name_of(tid):
    return NAMES.get(tid, f"worker {tid % 100}")


def process_of(tid):
    return tid - tid % 1000


@dataclass
class Event:
    time: int
    cpu: int
    tid: int
    kind: str  # switch (next, still runnable), waking (tid), marker (text), rss (bytes), khz, lost
    values: tuple


@dataclass
class Phone:
    events: list = field(default_factory=list)
    running: dict = field(default_factory=dict)
    now: int = 100_000 * MS

    def add(self, offset_ms, cpu, tid, kind, *values):
        self.events.append(Event(self.now + round(offset_ms * MS), cpu, tid, kind, values))

    def mark(self, name, start_ms, end_ms, tid=CALLER):
        self.add(start_ms, 4, tid, "marker", f"B|{process_of(tid)}|{name}")
        self.add(end_ms, 5, tid, "marker", f"E|{process_of(tid)}")

    def schedule(self, offset_ms, assigned, preempted=()):
        """Put these threads on their CPUs, and leave the other CPUs idle."""
        for cpu in range(8):
            before, after = self.running.get(cpu, 0), assigned.get(cpu, 0)
            if before != after:
                self.add(offset_ms, cpu, before, "switch", after, before in preempted)
        self.running = dict(assigned)

    def compute(self, threads, cpus, intruders):
        """Ten slots of 1 ms. Threads that outnumber the CPUs take turns, as do intruders."""
        workers = [CALLER + number for number in range(threads)]
        for tid in workers:
            self.add(-0.01, 0, self.running.get(0, 0), "waking", tid)
        for slot in range(10):
            turn = workers[slot % -(-threads // len(cpus)) * len(cpus) :]
            if intruders and slot % 4 in (1, 2):
                turn = [*intruders, *workers[len(intruders) :]]
            self.schedule(slot, dict(zip(cpus, turn, strict=False)), preempted=workers)
        # Those still waiting get a moment to finish.
        for step, tid in enumerate(t for t in workers if t not in self.running.values()):
            self.schedule(10 + step / 100, {cpus[0]: tid})
        self.schedule(10.5, {})

    def without(self, kind):
        return Phone([event for event in self.events if event.kind != kind])

    def sorted(self):
        return sorted(self.events, key=lambda event: event.time)


def record(
    inferences=12,
    threads=4,
    cpus=(4, 5, 6, 7),
    intruders=(),
    operators=(),
    spike_at=None,
    section=None,
    each=None,
):
    """`each(phone, number)` may add to every inference."""
    phone = Phone()
    for cpu in range(8):
        phone.add(0, cpu, 0, "khz", 1_800_000 if cpu < 4 else 2_800_000)
        phone.add(0, cpu, 0, "switch", 0, True)
    phone.add(1, 4, CALLER, "rss", 10 * MIB)
    phone.mark("ModifyGraphWithDelegate@0/0", 2, 32)
    phone.add(20, 4, CALLER, "rss", 80 * MIB)
    phone.now += 40 * MS
    for number in range(inferences):
        phone.compute(threads, cpus, intruders)
        if section:
            phone.mark(section, -2, 12)
        phone.mark("invoke@-1/0", 0, 10)
        phone.mark("Invoke@0/0", 0.002, 9.998)
        for operator in operators:
            phone.mark(*operator)
        phone.add(4, 4, CALLER, "rss", (144 if number == spike_at else 80) * MIB)
        phone.add(6, 4, CALLER, "rss", 80 * MIB)
        if each:
            each(phone, number)
        phone.now += 33 * MS
    return phone


def text_payload(event):
    value = event.values[0]
    if event.kind == "switch":
        return (
            f"sched_switch: prev_comm={name_of(event.tid)} prev_pid={event.tid} prev_prio=120 "
            f"prev_state={'R+' if event.values[1] else 'S'} ==> "
            f"next_comm={name_of(value)} next_pid={value} next_prio=120"
        )
    return {
        "waking": f"sched_waking: comm={NAMES.get(value, 'w')} pid={value} prio=120 target_cpu=004",
        "marker": f"tracing_mark_write: {value}",
        "rss": f"rss_stat: mm_id=77 curr=1 member=1 size={value}B",
        "khz": f"cpu_frequency: state={value} cpu_id={event.cpu}",
    }[event.kind]


def as_text(phone):
    lines = ["# tracer: nop", "#", "#   TASK-PID    TGID   CPU#  ||||    TIMESTAMP  FUNCTION"]
    for event in phone.sorted():
        if event.kind == "lost":
            lines.append(f"CPU:{event.cpu} [LOST {event.values[0]} EVENTS]")
            continue
        task = f"{name_of(event.tid):>16}-{event.tid:<5} ({process_of(event.tid) or '-----':>5})"
        time = f"{event.time // 10**9}.{event.time % 10**9 // 1000:06}"
        lines.append(f"{task} [{event.cpu:03}] d..2 {time}: {text_payload(event)}")
    return "\n".join([*lines, ""]).encode()


def add_plain(bundle, event):
    out = bundle.event.add(timestamp=event.time, pid=event.tid)
    value = event.values[0]
    if event.kind == "switch":
        out.sched_switch.CopyFrom(
            pb.SchedSwitchFtraceEvent(
                prev_comm=name_of(event.tid),
                prev_pid=event.tid,
                prev_prio=120,
                prev_state=0x100 if event.values[1] else 1,
                next_comm=name_of(value),
                next_pid=value,
                next_prio=120,
            )
        )
    elif event.kind == "waking":
        out.sched_waking.CopyFrom(pb.SchedWakingFtraceEvent(comm=name_of(value), pid=value))
    elif event.kind == "marker":
        out.print.buf = f"{value}\n"
    elif event.kind == "rss":
        out.rss_stat.CopyFrom(pb.RssStatFtraceEvent(member=1, size=value, curr=1, mm_id=77))
    else:
        out.cpu_frequency.CopyFrom(pb.CpuFrequencyFtraceEvent(state=value, cpu_id=event.cpu))


def add_compact(compact, event):
    name = name_of(event.values[0])
    if name not in compact.intern_table:
        compact.intern_table.append(name)
    if event.kind == "switch":
        compact.switch_timestamp.append(event.time - sum(compact.switch_timestamp))
        compact.switch_prev_state.append(0x100 if event.values[1] else 1)
        compact.switch_next_pid.append(event.values[0])
        compact.switch_next_prio.append(120)
        compact.switch_next_comm_index.append(list(compact.intern_table).index(name))
    else:
        compact.waking_timestamp.append(event.time - sum(compact.waking_timestamp))
        compact.waking_pid.append(event.values[0])


def as_trace(phone, compact=False):
    """Each CPU's events for 100 ms make a bundle, and the threads' processes come last of all."""
    trace = pb.Trace()
    bundles = {}
    for event in phone.sorted():
        key = (event.time // (100 * MS), event.cpu)
        if key not in bundles or event.kind == "lost":
            bundles[key] = trace.packet.add(trusted_packet_sequence_id=2).ftrace_events
            bundles[key].cpu = event.cpu
        if event.kind == "lost":
            bundles[key].lost_events = True
        elif compact and event.kind in ("switch", "waking"):
            add_compact(bundles[key].compact_sched, event)
        else:
            add_plain(bundles[key], event)
    tree = trace.packet.add(trusted_packet_sequence_id=3).process_tree
    tids = sorted({event.tid for event in phone.events} - {0})
    for pid in sorted({process_of(tid) for tid in tids}):
        tree.processes.add(pid=pid, ppid=1, cmdline=[name_of(pid)])
    for tid in tids:
        tree.threads.add(tid=tid, tgid=process_of(tid))
    return trace


def as_protobuf(phone):
    return as_trace(phone).SerializeToString()


def as_compact_protobuf(phone):
    return as_trace(phone, compact=True).SerializeToString()


def as_compressed_protobuf(phone):
    packets = list(as_trace(phone).packet)
    halves = (packets[: len(packets) // 2], packets[len(packets) // 2 :])
    packed = (zlib.compress(pb.Trace(packet=half).SerializeToString()) for half in halves)
    return pb.Trace(packet=[{"compressed_packets": half} for half in packed]).SerializeToString()


def as_html(phone):
    dump = "PROCESS DUMP\nUSER PID PPID VSZ RSS WCHAN PC S NAME COMM\n"
    dump += f"u0_a1 {APP} 1 10 10 poll 0 S com.example.app app\nUSER PID TID CMD\n"
    dump += f"u0_a1 {APP} {CALLER} inference\n"
    page = "<!DOCTYPE html>\n<script>var tag = '<script class=\"trace-data\">';</script>\n"
    for block in (dump, as_text(phone).decode(), '{"traceEvents": []}\n'):
        page += f'  <script class="trace-data" type="application/text">\n{block}  </script>\n'
    return page.encode()


def as_legacy_html(phone):
    string = as_text(phone).decode().replace("\n", "\\n\\\n").removesuffix("\\\n")
    return f'<html>\n<script>\n  var linuxPerfData = "\\\n{string}";\n</script>\n'.encode()


def as_json(phone):
    """The app's slices as Chrome's events, beside the kernel's text in one string."""
    events = [{"ph": "M", "name": "process_name", "pid": APP, "args": {"name": name_of(APP)}}]
    for event in phone.sorted():
        if event.kind == "marker":
            phase, pid, *name = event.values[0].split("|", 2)
            where = {"ph": phase, "pid": int(pid), "tid": event.tid, "ts": event.time / 1000}
            events.append({**where, "name": name[0]} if name else where)
    kernel = as_text(phone.without("marker"))
    return json.dumps({"traceEvents": events, "systemTraceEvents": kernel.decode()}).encode()


WRITERS = [
    as_protobuf,
    as_compact_protobuf,
    as_compressed_protobuf,
    as_text,
    as_html,
    as_legacy_html,
    as_json,
]
