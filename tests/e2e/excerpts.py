"""Runs `trim`, and reads Perfetto traces with Perfetto's own classes alone."""

import json
import zlib
from collections import Counter, defaultdict
from itertools import accumulate

from analysis import Analysis
from harness import run_perfgate
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb


def trim(source, out, *flags):
    """`source` is bytes or a path. Gives what --json says."""
    is_piped = isinstance(source, bytes)
    arguments = ("trim", "-" if is_piped else source, "--out", out, "--json", *flags)
    done = run_perfgate(*arguments, input=source if is_piped else None)
    assert done.returncode == 0, done.stderr
    kept = json.loads(done.stdout)
    assert kept["size_bytes"] == out.stat().st_size
    if kept["format"] == "perfetto" and out.suffix != ".gz":
        assert pb.Trace.FromString(out.read_bytes()).packet
    elif kept["format"] == "chrome_json":
        assert "traceEvents" in json.loads(out.read_bytes())
    return kept


def analyze_file(path, *flags):
    return Analysis(run_perfgate("analyze", path, "--json", *flags))


def times_in(path, *flags):
    """The start and duration of each inference that a trace holds."""
    return times_of(trim(path, path.with_name("again"), "--from", "0", *flags))


def times_of(kept):
    return [(inference["start_ns"], inference["duration_ns"]) for inference in kept["inferences"]]


def measurements(analysis):
    """What a case says of its inferences."""
    case = analysis.case
    of_inferences = ("delegate_fallback", "thread_oversubscription")
    return {
        "inferences": case["inferences"],
        "latency": case["metrics"]["latency_ns"],
        "operators": case.get("slowest_operators"),
        **{c["name"]: c.get("evidence") for c in case["checks"] if c["name"] in of_inferences},
    }


def packets_of(content):
    for packet in pb.Trace.FromString(content).packet:
        if packet.compressed_packets:
            yield from packets_of(zlib.decompress(packet.compressed_packets))
        else:
            yield packet


def kernel_events(content):
    """Each as its time, its CPU and all that it says."""
    for packet in packets_of(content):
        bundle = packet.ftrace_events
        for event in bundle.event:
            yield event.timestamp, bundle.cpu, event.SerializeToString()
        for kind in ("switch", "waking"):
            columns = {f.name: v for f, v in bundle.compact_sched.ListFields() if kind in f.name}
            times = accumulate(columns.pop(f"{kind}_timestamp", []))
            for time, *row in zip(times, *columns.values(), strict=True):
                names = bundle.compact_sched.intern_table
                cells = zip(columns, row, strict=True)
                yield time, bundle.cpu, tuple(names[v] if "index" in k else v for k, v in cells)


def track_events(content):
    """Each with its time and its counts as totals, and with its track and strings looked up."""
    states, clocks, described = defaultdict(dict), defaultdict(dict), set()
    incremental = set()
    for packet in packets_of(content):
        sequence = packet.trusted_packet_sequence_id
        if packet.sequence_flags & 1 or packet.incremental_state_cleared:
            states[sequence] = {}
        state, event = states[sequence], packet.track_event
        if packet.HasField("trace_packet_defaults"):
            state["clock"] = packet.trace_packet_defaults.timestamp_clock_id
            defaults = packet.trace_packet_defaults.track_event_defaults
            state["track"] = defaults.track_uuid
            state["counters"] = defaults.extra_counter_track_uuids
        for field, entries in packet.interned_data.ListFields():
            state.update({(field.name, entry.iid): entry.SerializeToString() for entry in entries})
        for clock in packet.clock_snapshot.clocks:
            if clock.is_incremental:
                clocks[sequence][clock.clock_id] = clock.timestamp
        described.add(packet.track_descriptor.uuid)
        if packet.track_descriptor.counter.is_incremental:
            incremental.add(packet.track_descriptor.uuid)
        counters = event.extra_counter_track_uuids or state.get("counters", ())
        for index, uuid in enumerate(counters[: len(event.extra_counter_values)]):
            if uuid in incremental:
                state["total", uuid] = (
                    state.get(("total", uuid), 0) + event.extra_counter_values[index]
                )
                event.extra_counter_values[index] = state["total", uuid]
        clock, time = packet.timestamp_clock_id or state.get("clock"), packet.timestamp
        if clock in clocks[sequence]:
            time = clocks[sequence][clock] = clocks[sequence][clock] + time
        if packet.HasField("track_event"):
            wanted = [("event_categories", iid) for iid in event.category_iids]
            wanted += [("event_names", event.name_iid)]
            wanted += [("debug_annotation_names", one.name_iid) for one in event.debug_annotations]
            track = event.track_uuid if event.HasField("track_uuid") else state.get("track", 0)
            strings = tuple(state.get(key) for key in wanted)
            yield time, sequence, track, track in described, strings, event.SerializeToString()


def within(events, stretches):
    spans = [range(stretch["start_ns"], stretch["end_ns"] + 1) for stretch in stretches]
    return Counter(event for event in events if any(event[0] in span for span in spans))
