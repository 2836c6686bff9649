"""Excerpts of made-up traces, whose every event is known."""

import gzip
import json

import busy_phone
import phone
import pytest
import recordings
from analysis import analyze, inspect
from excerpts import analyze_file, measurements, packets_of, times_in, times_of, track_events, trim
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb
from phone import MIB, MS

NPU = ("--inference", "^rbln.run", "--operator", r"^host:(\w+)#(\d+)", "--delegate", "^(npu):")
TEXT = phone.as_text(phone.record(30, operators=phone.FALLBACK, spike_at=20))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "excerpt"


@pytest.mark.parametrize(("seed", "write"), list(enumerate(phone.WRITERS * 2)))
def test_the_kept_inferences_have_the_metrics_that_they_had(out, seed, write):
    device = busy_phone.record(seed)
    kept = trim(write(device), out, "--slowest", 4)
    starts = {start for start, _ in times_of(kept)}
    whole, excerpt = analyze(write(busy_phone.with_only(device, starts))), analyze_file(out)
    assert len(starts) == 4 and len(kept["stretches"]) > 1
    assert measurements(whole)["thread_oversubscription"]["waiting_ns"] > 0
    assert measurements(excerpt) == measurements(whole)
    assert excerpt.median("peak_memory_bytes") == 80 * MIB
    assert excerpt.case["title"].endswith("com.example.app, pid 4000")
    assert "message" not in excerpt.case.get("trace_damage", {})
    assert times_in(out) == times_of(kept)


def test_the_slowest_are_the_slowest(out):
    content = phone.as_text(busy_phone.record(1))
    every = [duration for _, duration in times_of(trim(content, out, "--slowest", 200))]
    warmup = analyze(content).case["metrics"]["latency_ns"]["warmup_inferences"]
    kept = [duration for _, duration in times_of(trim(content, out))]
    assert len(every) == 14 and sorted(kept) == sorted(every[warmup:])[-5:]


@pytest.mark.parametrize("write", phone.WRITERS)
def test_a_range_is_widened_to_whole_inferences_and_holds_nothing_else(out, write):
    kept = trim(write(phone.record(30)), out, "--from", "144ms", "--to", "0.21 s")
    assert [inference["number"] for inference in kept["inferences"]] == [4, 5, 6]
    assert kept["stretches"] == [{"start_ns": 100_139 * MS, "end_ns": 100_215 * MS}]
    assert inspect(out.read_bytes())["duration_ns"] == 76 * MS + 2


@pytest.mark.parametrize(
    "content",
    [TEXT, *map(recordings.memory_trace, ["process_stats", "counter", "heapprofd"])],
    ids=["rss_stat", "process_stats", "counter", "heapprofd"],
)
def test_a_spike_is_found_again_in_its_excerpt(out, content):
    kept = trim(content, out, "--finding", "allocation_spike")
    assert len(kept["inferences"]) < kept["inference_count"]
    evidence = analyze_file(out).check("allocation_spike")["evidence"]
    assert (evidence["spike_bytes"], evidence["from_bytes"]) == (64 * MIB, 80 * MIB)


@pytest.mark.parametrize("source", ["process_stats", "counter", "heapprofd"])
def test_a_level_from_before_the_cut_still_holds(out, source):
    """The spike is read at 210 ms, and the next reading comes at 243 ms."""
    trim(recordings.memory_trace(source), out, "--from", "230ms", "--to", "239ms")
    assert analyze_file(out).median("peak_memory_bytes") == 144 * MIB


def test_a_leak_shows_from_end_to_end(out):
    def leak(device, number):
        device.add(7, 4, phone.CALLER, "rss", (81 + number) * MIB)

    device = phone.record(60, each=leak)
    device.events = [e for e in device.events if e.kind != "rss" or e.values[0] > 80 * MIB]
    kept = trim(phone.as_text(device), out, "--finding", "allocation_spike")
    assert len(kept["inferences"]) == 12 and kept["inferences"][-1]["number"] == 60
    assert analyze_file(out).check("allocation_spike")["evidence"]["kind"] == "leak"


def test_every_check_has_an_excerpt(perfgate, out):
    schema = json.loads(perfgate("help", "config", "--schema").stdout)
    numbers = {
        check: [one["number"] for one in trim(TEXT, out, "--finding", check)["inferences"]]
        for check in schema["properties"]["gates"]["properties"]
    }
    assert numbers["init"] == numbers["first_inference"] == [1, 2]
    assert numbers["peak_memory"] == [20, 21, 22]
    assert numbers["allocation_spike"] == list(range(17, 26))
    assert all(0 < len(kept) <= 10 for kept in numbers.values())


def test_initialisation_is_whole_in_its_excerpt(out):
    trim(TEXT, out, "--finding", "init")
    assert analyze_file(out).median("init_ns") == 30 * MS


def test_a_process_that_marks_nothing_has_excerpts_too(out):
    device = phone.record(300, spike_at=200).without("marker")
    flags = ("--process", phone.APP)
    trim(phone.as_text(device), out, "--finding", "allocation_spike", *flags)
    assert inspect(out.read_bytes())["duration_ns"] < 2200 * MS
    assert (
        analyze_file(out, *flags).check("allocation_spike")["evidence"]["spike_bytes"] == 64 * MIB
    )


def test_interned_names_and_incremental_clocks_survive(out):
    content = recordings.npu_trace()
    kept = trim(content, out, "--from", "3ms", "--to", "3.5ms", *NPU)
    assert times_of(kept) == times_in(out, *NPU) == [(10**9 + 3_500_000, MS)]
    assert list(track_events(out.read_bytes())) == list(track_events(content))[12:18]


def test_state_that_was_cleared_unused_is_left_out(out):
    trace = pb.Trace(packet=[{"track_descriptor": {"uuid": 1, "thread": {"pid": 7, "tid": 7}}}])
    for number in range(50):
        first = trace.packet.add(trusted_packet_sequence_id=5, sequence_flags=1)
        first.interned_data.event_names.add(iid=1, name=f"step {number}.")
        trace.packet.add(trusted_packet_sequence_id=5).MergeFrom(trace.packet[0])
        for kind in (1, 2):
            event = {"type": kind, "name_iid": 1, "track_uuid": 1}
            time = (10 * number + kind) * MS
            trace.packet.add(trusted_packet_sequence_id=5, timestamp=time, track_event=event)
    trim(trace.SerializeToString(), out, "--from", "295ms", "--to", "305ms")
    assert out.read_bytes().count(b"step ") == 1 and b"step 30." in out.read_bytes()
    assert len(list(packets_of(out.read_bytes()))) < 8


def test_differences_of_time_and_of_counters_are_carried_over_what_is_dropped(out):
    thread = {"pid": 7, "tid": 7, "reference_timestamp_us": 1000}
    counter = {"uuid": 2, "parent_uuid": 1, "name": "heap", "counter": {"unit": 3}}
    counter["counter"]["is_incremental"] = True
    packets = [{"thread_descriptor": thread}, {"track_descriptor": counter}]
    packets.append({"track_descriptor": {"uuid": 1, "process": {"pid": 7}}})
    for _ in range(10):
        rise = {"type": 4, "track_uuid": 2, "counter_value": MIB}
        for event in ({"type": 1, "name": "Invoke@0/0"}, rise, {"type": 2}):
            packets.append({"track_event": {"timestamp_delta_us": 1000, **event}})
    trim(pb.Trace(packet=packets).SerializeToString(), out, "--from", "18ms", "--to", "20ms")
    assert times_in(out) == [(20 * MS, 2 * MS)]
    assert analyze_file(out).median("peak_memory_bytes") == 7 * MIB


def test_a_hosts_totals_are_shared_out_by_time(out):
    """A thread that waits a quarter of the time is sampled far less often than it infers."""
    tracks = [{"uuid": 1, "thread": {"pid": 7, "tid": 7}}]
    for uuid, name in [(2, "schedstat.running_ns"), (3, "schedstat.waiting_ns")]:
        tracks.append({"uuid": uuid, "parent_uuid": 1, "name": name, "counter": {"unit": 1}})
    packets = [{"track_descriptor": track} for track in tracks]
    for ms in range(101):
        events = [{"type": 2, "track_uuid": 1}, {"type": 1, "track_uuid": 1, "name": "Invoke@0/0"}]
        if ms % 20 == 0:
            events.append({"type": 4, "track_uuid": 2, "counter_value": 750_000 * ms})
            events.append({"type": 4, "track_uuid": 3, "counter_value": 250_000 * ms})
        packets += [{"timestamp": 10**9 + ms * 10**6, "track_event": event} for event in events]
    trim(pb.Trace(packet=packets).SerializeToString(), out, "--from", "45ms", "--to", "46ms")
    evidence = analyze_file(out).check("thread_oversubscription")["evidence"]
    assert evidence["running_ns"] == pytest.approx(750_000, abs=5)
    assert evidence["waiting_ns"] == pytest.approx(250_000, abs=5)


def test_whole_slices_are_cut_at_the_edges_and_a_cut_inference_is_left_out(out):
    def whole(name, start, length, pid=1):
        return {"ph": "X", "name": name, "ts": start, "dur": length, "pid": pid, "tid": "main"}

    events = [whole("session", 0, 9000), whole("Invoke@0/0", 0, 9000, pid=2)]
    events += [whole("Invoke@0/0", 1000 * number, 500) for number in range(1, 8)]
    trim(json.dumps(events).encode(), out, "--from", "3ms", "--to", "3.5ms", "--process", 1)
    assert json.loads(out.read_text())["traceEvents"] == [
        whole("session", 2999.999, 500.002),
        whole("Invoke@0/0", 3000, 500),
    ]


def test_loose_json_becomes_valid(out):
    trim(recordings.LOOSE_JSON, out, "--from", "0")
    names = [event["name"] for event in json.loads(out.read_text())["traceEvents"]]
    assert names == ["process_name", 'say "hi" twice', "outer", "outer", "job", "job", "heap"]


def test_a_name_cannot_end_the_pages_block(out):
    device = phone.record(3, section="</SCRIPT><img src=x>")
    trim(phone.as_legacy_html(device), out, "--slowest", 1)
    assert out.read_text().lower().count("</script") == 1 and "<img" in out.read_text()


def test_a_child_that_started_before_the_cut_is_still_the_workloads(out):
    def child(device, _):
        device.add(1, 0, 0, "switch", 6000, True)
        device.add(9, 0, 6000, "switch", 0, False)

    start = b"inference-4010 (4000) [004] .... 100.000100: task_newtask: pid=6000 comm=helper "
    content = (
        start + b"clone_flags=1200011 oom_score_adj=0\n" + phone.as_text(phone.record(each=child))
    )
    trim(content, out, "--from", "200ms")
    assert analyze_file(out).check("thread_oversubscription")["evidence"]["busy_threads"] == 5


@pytest.mark.parametrize("write", [phone.as_text, phone.as_protobuf])
def test_a_loss_stays_with_the_time_that_it_spoils(out, write):
    content = write(phone.record(each=lambda it, n: n == 5 and it.add(4.5, 4, 0, "lost", 9)))
    trim(content, out, "--from", "170ms", "--to", "250ms")
    assert analyze_file(out).case["trace_damage"]["dropped_inferences"] == 1
    trim(content, out, "--from", "300ms")
    assert not analyze_file(out).case.get("trace_damage", {}).get("lost_events")


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        recordings.zstd,
        recordings.atrace_z,
        lambda text: recordings.zipped({"notes.txt": b"hello", "trace": text}),
        lambda text: text.decode().replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_packing_changes_nothing(out, tmp_path, pack):
    (tmp_path / "packed").write_bytes(pack(TEXT))
    trim(TEXT, out)
    trim(tmp_path / "packed", tmp_path / "new folder/excerpt.gz")
    assert gzip.decompress((tmp_path / "new folder/excerpt.gz").read_bytes()) == out.read_bytes()


def test_each_excerpt_has_an_identity_of_its_own(out):
    trace = phone.as_trace(phone.record())
    trace.packet.add(trace_uuid={"msb": 1, "lsb": 2})
    trace.packet.add(trace_config={"trace_uuid_msb": 1, "trace_uuid_lsb": 2, "duration_ms": 5})
    found = {(1, 2)}
    for count in (1, 2):
        trim(trace.SerializeToString(), out, "--slowest", count)
        packets = list(packets_of(out.read_bytes()))
        (uuid,) = [packet.trace_uuid for packet in packets if packet.HasField("trace_uuid")]
        found.add((uuid.msb, uuid.lsb))
        assert pb.TraceConfig(duration_ms=5) in [packet.trace_config for packet in packets]
    assert len(found) == 3


def test_an_excerpt_too_large_for_memory_goes_through_a_file(perfgate, out):
    padding = b"".join(
        b"a-1 [000] .... 100.%06d: other: %s\n" % (n, b"x" * 999) for n in range(6000)
    )
    trim(padding + TEXT, out, "--from", "0")
    assert padding + TEXT.partition(b"FUNCTION\n")[2] in out.read_bytes()
    source = out.rename(out.with_name("source"))
    done = perfgate("trim", source, "--from", "0", "--out", out, env={"TMPDIR": out / "none"})
    assert done.returncode == 3 and "TMPDIR" in done.stderr and not out.exists()


TWO = recordings.zipped({"a.txt": TEXT, "b.txt": TEXT})


def test_an_archives_trace_is_chosen_by_name(out):
    other = recordings.zipped({"a.txt": TEXT, "b.txt": phone.as_text(phone.record(7))})
    assert trim(other, out, "--entry", "b.txt")["inference_count"] == 7


@pytest.mark.parametrize(
    ("content", "flags", "words"),
    [
        (TEXT, ["--slowest", "0"], "from 1 to 200"),
        (TEXT, ["--slowest", "2", "--to", "1s"], "give only one of them"),
        (TEXT, ["--finding", "speed"], "one of latency, "),
        (TEXT, ["--from", "2"], "--from: "),
        (TEXT, ["--from", "2s", "--to", "1s"], "--to is not after --from"),
        (TEXT, ["--from", "1h"], "give an earlier --from"),
        (TEXT, ["--process", "nobody"], "one of these:\n  4000"),
        (TEXT, ["--inference", "nothing"], "--from and --to"),
        (TEXT, ["--case", "a"], "not a run folder"),
        (TEXT, ["--entry", "a"], "not a zip archive"),
        (TEXT, ["--out", "."], "is not a file"),
        (TEXT, ["--out", "trace"], "is the trace itself"),
        (TWO, [], "choose one with --entry:\n  a.txt\n  b.txt"),
        (TWO, ["--entry", "c"], "no trace 'c'"),
        (recordings.BENCHMARK_RUN.encode(), [], "this is not a trace"),
        (b"", [], "this is not a trace"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_explained_and_writes_nothing(perfgate, tmp_path, content, flags, words):
    (tmp_path / "trace").write_bytes(content)
    done = perfgate("trim", "trace", "--out", "excerpt", *flags, cwd=tmp_path)
    assert done.returncode == 2 and words in done.stderr and "; " in done.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"trace": content}
