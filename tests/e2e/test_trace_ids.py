"""A thread's id means something only on one machine, and in one namespace."""

import pytest
from analysis import analyze
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

MS = 1_000_000


def add_inferences(trace, pid, tid, **fields):
    track = trace.packet.add(trusted_packet_sequence_id=1, **fields).track_descriptor
    track.uuid, track.thread.pid, track.thread.tid = 1, pid, tid
    for number in range(12):
        for kind, offset in ((1, 0), (2, 8)):
            at = (100 + 10 * number + offset) * MS
            packet = trace.packet.add(timestamp=at, trusted_packet_sequence_id=1, **fields)
            event = packet.track_event
            event.type, event.track_uuid, event.name = kind, 1, "Invoke@0/0"


def add_switches(trace, tid, **fields):
    """The thread is displaced for half of each inference."""
    bundle = trace.packet.add(**fields).ftrace_events
    bundle.cpu = 0
    for number in range(13):
        for before, after, offset in ((900, tid, 0), (tid, 900, 4)):
            switch = bundle.event.add(timestamp=(100 + 10 * number + offset) * MS).sched_switch
            switch.prev_pid, switch.next_pid, switch.prev_state = before, after, 0


@pytest.mark.parametrize("tree_comes_first", [True, False])
def test_a_process_in_a_container_meets_its_own_scheduling(tree_comes_first):
    trace, names = pb.Trace(), pb.Trace()
    tree = names.packet.add().process_tree
    tree.processes.add(pid=5000, cmdline=["app"], nspid=[1])
    tree.threads.add(tid=5007, tgid=5000, nstid=[8])
    add_inferences(trace, 1, 8, trusted_pid=5000)
    add_switches(trace, 5007)
    parts = [names.SerializeToString(), trace.SerializeToString()]
    run = analyze(b"".join(parts if tree_comes_first else parts[::-1]))
    assert "app, pid 5000" in run.case["title"]
    assert run.check("thread_oversubscription")["evidence"]["wait_share"] == pytest.approx(0.5)


@pytest.mark.parametrize(("machine", "status"), [(7, 0), (0, 2)])
def test_one_machines_threads_are_not_taken_for_anothers(machine, status):
    trace = pb.Trace()
    add_inferences(trace, 8, 8, machine_id=7)
    add_switches(trace, 8, machine_id=machine)
    run = analyze(trace.SerializeToString())
    assert (run.status, "several machines" in run.done.stderr) == (status, status == 2)
