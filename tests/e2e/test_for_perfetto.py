"""What Perfetto's trace processor needs of perfgate's traces, and how it tells time."""

import re
from itertools import accumulate

import phone
import pytest
from analysis import analyze
from excerpts import packets_of, times_of, trim
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb
from phone import APP, CALLER, GAME, MS

STRETCH = ("--from", "144ms", "--to", "210ms")  # which is widened to 139 and 215
# In ms: the request, its receipt, the reply and its receipt. Call n has the ids 10n and 10n + 1.
CALLS = {
    1: (130, 131, 141, 142),
    2: (138, 140, 143, 144),
    3: (150, 151, 158, 159),
    4: (152, 153, 154, 155),  # back to the caller, inside the third
    5: (200, 201, 214, 216),
    6: (212, 213, 217, 218),
}


def binder_steps():
    """Each as its time, its thread, its transaction and its fields; None for a receipt."""
    for number, times in CALLS.items():
        caller, server = (GAME + 3, APP + 3) if number == 4 else (APP + number, GAME + number)
        yield times[0], caller, 10 * number, {"to_thread": 0, "reply": 0, "flags": 0x10}
        yield times[1], server, 10 * number, None
        yield times[2], server, 10 * number + 1, {"to_thread": caller, "reply": 1, "flags": 0}
        yield times[3], caller, 10 * number + 1, None
    yield 211, CALLER, 70, {"to_thread": 0, "reply": 0, "flags": 0x11}  # one way


def test_an_excerpt_holds_only_whole_binder_calls(tmp_path):
    trace = phone.as_trace(phone.record(12))
    for time_ms, tid, id, fields in sorted(binder_steps(), key=lambda step: step[1]):
        bundle = trace.packet.add(trusted_packet_sequence_id=2, ftrace_events={"cpu": tid // GAME})
        kind = "binder_transaction" if fields else "binder_transaction_received"
        payload = {kind: {"debug_id": id, **(fields or {})}}
        bundle.ftrace_events.event.add(timestamp=(100_000 + time_ms) * MS, pid=tid, **payload)
    trim(trace.SerializeToString(), tmp_path / "excerpt", *STRETCH)
    packets = packets_of((tmp_path / "excerpt").read_bytes())
    ids = {e.binder_transaction.debug_id for p in packets for e in p.ftrace_events.event}
    assert ids - {0} == {30, 31, 40, 41, 70}


def test_so_does_an_excerpt_of_text_and_its_memory_has_no_unit(tmp_path):
    lines = phone.as_text(phone.record(12)).decode().splitlines()
    for time_ms, tid, id, fields in binder_steps():
        said = f"binder_transaction_received: transaction={id}"
        if fields:
            said = (
                f"binder_transaction: transaction={id} dest_node=0 dest_proc=1 dest_thread="
                f"{fields['to_thread']} reply={fields['reply']} flags={fields['flags']:#x} code=0x1"
            )
        lines.append(f"  binder-{tid} (-----) [000] .... 100.{time_ms}000: {said}")
    trim("\n".join([*lines, ""]).encode(), tmp_path / "excerpt", *STRETCH)
    text = (tmp_path / "excerpt").read_text()
    ids = re.findall(r"binder_transaction: transaction=(\d+)", text)
    assert ids == ["30", "31", "40", "41", "70"]
    assert re.search(r"100\.138999999: rss_stat: .* size=\d+\n", text)


def test_a_main_thread_is_named_without_renaming_its_process(tmp_path):
    device = phone.record(12, intruders=[GAME])
    trim(phone.as_protobuf(device), tmp_path / "excerpt", *STRETCH)
    packets = list(packets_of((tmp_path / "excerpt").read_bytes()))
    renamed = {event.task_rename.pid for p in packets for event in p.ftrace_events.event}
    listed = {(thread.tid, thread.name) for p in packets for thread in p.process_tree.threads}
    assert CALLER in renamed and not renamed & {APP, GAME}
    assert (GAME, phone.name_of(GAME)) in listed


def track_events(clock, start_ns):
    """Twenty inferences, each event of which has used 7 more of its thread's time."""
    trace = pb.Trace()
    trace.packet.add(track_descriptor={"uuid": 1, "thread": {"pid": 70, "tid": 71}})
    trace.packet.add(track_descriptor={"uuid": 2, "counter": {"is_incremental": True}})
    trace.packet.add(track_descriptor={"uuid": 3, "counter": {}})
    defaults = {"track_uuid": 1, "extra_counter_track_uuids": [3, 2]}
    trace.packet.add(sequence_flags=1, trace_packet_defaults={"track_event_defaults": defaults})
    for step in range(40):
        event = {"type": 1 + step % 2, "name": "Invoke@0/0", "extra_counter_values": [5, 7]}
        time = {"timestamp": start_ns + step * 100 * MS, "timestamp_clock_id": clock}
        trace.packet.add(track_event={**event, "thread_time_delta_us": 7}, **time)
    for packet in trace.packet:
        packet.trusted_packet_sequence_id = 5
    return trace


def test_a_threads_time_keeps_its_base_in_an_excerpt(tmp_path):
    content = track_events(6, 10**9).SerializeToString()
    trim(content, tmp_path / "excerpt", "--from", "2s", "--to", "2.5s")
    packets = packets_of((tmp_path / "excerpt").read_bytes())
    events = [p.track_event for p in packets if p.track_event.extra_counter_values]
    wanted = [7 * count for count in range(21, 27)]
    assert list(accumulate(event.extra_counter_values[1] for event in events)) == wanted
    assert list(accumulate(event.thread_time_delta_us for event in events)) == wanted
    assert {event.extra_counter_values[0] for event in events} == {5}


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_a_time_is_converted_by_the_snapshot_before_it(tmp_path, order):
    """The device sleeps for 10 s after ten inferences, and again after the last."""
    ties = [(900 * MS, 0), (2950 * MS, 10**10), (6000 * MS, 2 * 10**10)]
    trace = pb.Trace()
    for monotonic, asleep in (ties[index] for index in order):
        clocks = trace.packet.add(trusted_packet_sequence_id=1).clock_snapshot.clocks
        clocks.add(clock_id=6, timestamp=monotonic + asleep)
        clocks.add(clock_id=3, timestamp=monotonic)
    trace.packet.extend(track_events(3, 10**9).packet)
    kept = trim(trace.SerializeToString(), tmp_path / "excerpt", "--from", "0")
    starts = [10**9 + number * 200 * MS + 10**10 * (number >= 10) for number in range(20)]
    assert times_of(kept) == [(start, 100 * MS) for start in starts]
    assert analyze(trace.SerializeToString()).case["inferences"] == 20
