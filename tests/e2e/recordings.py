"""Small logs, profiles and traces of the kinds that phone.py does not write.

Run as a program, it writes tests/fixtures/, which the unit tests cut short and the fuzzers start
from.
"""

import gzip
import io
import struct
import subprocess
import zipfile
import zlib

import pasted
import phone
from harness import ROOT
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

BENCHMARK_RUN = """\
INFO: STARTING!
INFO: Num threads: [4]
INFO: Graph: [/data/local/tmp/seg net.tflite]
INFO: Use gpu: [1]
ERROR: Following operations are not supported by GPU delegate:
GATHER: Only 1D indices are supported.
28 operations will run on the GPU, and the remaining 2 operations will run on the CPU.
INFO: Explicitly applied GPU delegate, and the model graph will be partially executed by the \
delegate w/ 1 delegate kernels.
INFO: The input model file size (MB): 2.5
INFO: Initialized session in 310.5ms.
INFO: Running benchmark for at least 1 iterations and at least 0.5 seconds.
INFO: count=3 first=40000 curr=9000 min=9000 max=40000 avg=19500 std=100
INFO: Running benchmark for at least 50 iterations and at least 1 seconds.
INFO: count=50 first=8100 curr=8000 min=7900 max=8400 avg=8050.5 std=90
INFO: Inference timings in us: Init: 310500, First inference: 40000, Warmup (avg): 19500, \
Inference (avg): 8050.5
INFO: Memory footprint delta from the start of the tool (MB): init=20 overall=32.5
"""

# Type, milliseconds, name.
PROFILE_ROWS = [
    ("Convolution (NHWC, F32) IGEMM", 5.0, "Delegate/Convolution (NHWC, F32) IGEMM:0"),
    ("GATHER", 2.0, "[picked, 7]:14"),
    ("SQUEEZE", 1.0, "[flat]:29"),
]


def profile_table(separator, heading, rows=PROFILE_ROWS):
    def table(title, rows):
        lines = [f"====== {title} ======", separator.join(heading)]
        for kind, ms, name in rows:
            cells = [kind, f"{ms:.3f}", f"{ms:.3f}", "10.000%", "10.000%", "0.000", "1", name]
            lines.append(separator.join(cells))
        return "\n".join([*lines, "", ""])

    return (
        "Profiling Info for Benchmark Initialization:\n"
        + table("Run Order", [("AllocateTensors", 9.0, "AllocateTensors/0")])
        + "Timings (microseconds): count=1 curr=9000\n"
        + "Operator-wise Profiling Info for Regular Benchmark Runs:\n"
        + table("Run Order", rows)
        + table("Top by Computation Time", rows)
        + "Timings (microseconds): count=50 first=8000 curr=8000 min=7900 max=8100 avg=8000 std=9\n"
    ).encode()


def text_profile(rows=PROFILE_ROWS):
    columns = ["node type", "first", "avg ms", "%", "cdf%", "mem KB", "times called", "Name"]
    return profile_table("\t  ", [f"[{column}]" for column in columns], rows)


def csv_profile():
    columns = ["node type", "first", "avg_ms", "%", "cdf%", "mem KB", "times called", "name"]
    return profile_table(", ", columns)


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields):
    """Protobuf from (number, value) pairs, for schemas that the perfetto wheel lacks."""
    out = b""
    for number, value in fields:
        if isinstance(value, int):
            out += varint(number << 3) + varint(value)
        elif isinstance(value, float):
            out += varint(number << 3 | 5) + struct.pack("<f", value)
        else:
            data = value.encode() if isinstance(value, str) else value
            out += varint(number << 3 | 2) + varint(len(data)) + data
    return out


def proto_profile():
    rows = []
    for kind, ms, name in PROFILE_ROWS:
        times = message((3, int(ms * 1000)), (8, int(ms * 50_000)), (9, 50))
        rows.append((3, message((1, kind), (2, times), (4, 1), (5, name))))
    return message((3, message((1, message((2, 0), *rows)))))


def proto_result():
    latency = message((1, 8.5), (5, 8.0), (8, 300.0), (9, 40.0))
    return message((1, "run"), (2, latency), (3, message((2, 2048))), (4, message((2, 50))))


def in_logcat(log, layout="12-25 10:00:00.123  4000  4010 I {tag:8}: {text}"):
    """The log as logcat shows it, with another program's line after each of its own."""
    lines = []
    for line in log.splitlines():
        text = line.removeprefix("INFO: ").removeprefix("ERROR: ")
        lines += [layout.format(tag="tflite", text=text), layout.format(tag="wifi", text="rssi: 3")]
    return "\n".join([*lines, ""]).encode()


def qnn_csv():
    lines = [
        "Msg Timestamp,Message,Time,Unit of Measurement,Timing Source,Event Level,Event Identifier",
        "0,FINALIZE,90000,US,BACKEND,ROOT,QNN (finalize) time",
    ]
    for scale in (5, 1, 1):
        lines += [
            f"0,BACKEND,{4000 * scale},CYCLES,BACKEND,ROOT,Accelerator (execute) time (cycles)",
            f"0,NODE,{1000 * scale},CYCLES,BACKEND,SUB-EVENT,/stem/Conv:OpId_3 (cycles)",
            f'0,NODE,{3000 * scale},CYCLES,BACKEND,SUB-EVENT,"head,softmax:OpId_9 (cycles)"',
            f"0,BACKEND,{400 * scale},US,BACKEND,ROOT,Accelerator (execute) time",
            f"0,EXECUTE,{700 * scale},US,BACKEND,ROOT,QNN (execute) time",
        ]
    return "\n".join([*lines, ""]).encode()


def npu_trace():
    """Track events as a vendor's SDK writes them: interned, on an incremental clock in µs.

    Each of four runs takes 1 ms: 600 µs on the NPU's own track, and 200 µs in a CPU operator.
    The tracks are described only after their events.
    """
    trace = pb.Trace()
    first = trace.packet.add(trusted_packet_sequence_id=5, sequence_flags=1)
    first.trace_packet_defaults.timestamp_clock_id = 64
    first.trace_packet_defaults.track_event_defaults.track_uuid = 11
    first.clock_snapshot.clocks.add(clock_id=6, timestamp=10**9)
    first.clock_snapshot.clocks.add(clock_id=64, is_incremental=True, unit_multiplier_ns=1000)
    for iid, name in enumerate(["rbln.run", "npu:block", "host:TopK#7"], 1):
        first.interned_data.event_names.add(iid=iid, name=name)
    # Microseconds since the last, type, name and track.
    steps = [(500, 1, 1, 11), (100, 1, 2, 12), (600, 2, 0, 12), (50, 1, 3, 11), (200, 2, 0, 11)]
    for delta, kind, iid, track in [*steps, (50, 2, 0, 11)] * 4:
        packet = trace.packet.add(trusted_packet_sequence_id=5, sequence_flags=2, timestamp=delta)
        packet.track_event.type = kind
        if iid:
            packet.track_event.name_iid = iid
        if track != 11:
            packet.track_event.track_uuid = track
    trace.packet.add(track_descriptor={"uuid": 10, "process": {"pid": 70, "process_name": "serve"}})
    trace.packet.add(track_descriptor={"uuid": 11, "thread": {"pid": 70, "tid": 71}})
    trace.packet.add(track_descriptor={"uuid": 12, "name": "NPU 0"})
    return trace.SerializeToString()


def memory_trace(source):
    """Eight inferences, of which the sixth holds 64 MiB more, as `source` reports it."""
    trace = phone.as_trace(phone.record(8))
    for packet in trace.packet:
        for event in [e for e in packet.ftrace_events.event if e.HasField("rss_stat")]:
            packet.ftrace_events.event.remove(event)
    clocks = trace.packet.add().clock_snapshot.clocks
    clocks.add(clock_id=6, timestamp=7 * 10**9)
    clocks.add(clock_id=4, timestamp=0)
    trace.packet.add(track_descriptor={"uuid": 1, "process": {"pid": phone.APP}})
    counter = {"uuid": 2, "parent_uuid": 1, "name": "heap size", "counter": {"unit": 3}}
    trace.packet.add(track_descriptor=counter)
    for number in range(8):
        time, size = (100_045 + 33 * number) * phone.MS, (144 if number == 5 else 80) * phone.MIB
        packet = trace.packet.add(timestamp=time, trusted_packet_sequence_id=9)
        if source == "process_stats":
            packet.process_stats.processes.add(pid=phone.APP, rss_anon_kb=size // 1024)
        elif source == "counter":
            packet.track_event.CopyFrom(pb.TrackEvent(type=4, track_uuid=2, counter_value=size))
        else:
            dump = packet.profile_packet.process_dumps.add(
                pid=phone.APP, timestamp=time - 7 * 10**9
            )
            dump.samples.add(callstack_id=1, self_allocated=size + number, self_freed=number)
    return trace.SerializeToString()


TRACE_CMD = b"""\
version = 6
cpus=2
   <idle>-0     [000]    10.000000100: sched_wakeup:   my app:77 [120] success=1 CPU:000
   <idle>-0     [000]    10.000001100: sched_switch:   swapper/0:0 [120] R ==> my app:77 [120]
   my app-77    [000]    10.000002000: print:          tracing_mark_write: B|77|work
   my app-77    [000]    10.000003000: task_newtask:   pid=78 comm=helper clone_flags=3d0f00 oom=0
   my app-77    [000]    10.000003500: rss_stat:       mm_id=1 curr=1 type=MM_ANONPAGES size=4096B
   my app-77    [000]    10.000004000: print:          0xffff0000s: E|77
   my app-77    [000]    10.000005100: sched_switch:   prev_comm=my app prev_pid=77 prev_prio=120 \
prev_state=4096 next_comm=a[1]-2 next_pid=9 next_prio=120
   a[1]-2-9     [000]    10.000007100: sched_switch:   a[1]-2:9 [120] S ==> my app:77 [120]
"""

LOOSE_JSON = rb"""[
{"name": "process_name", "ph": "M", "pid": "Spans", "args": {"name": "caf\u00e9 \ud83d\ude00"}},
{"name":"say "hi" twice","ph":"X","pid":1,"tid":1,"ts":"1700000000000000.001","dur":2.5e0,},
{"name":"outer","ph":"B","pid":1,"tid":"main","ts":-5,"args":{""key"":[NaN,{"a":"}"}]}}
{"name":"outer","ph":"E","pid":1,"tid":"main","ts":5},
{"name":"job","ph":"b","pid":1,"id":"0x1","ts":1},{"name":"job","ph":"e","pid":1,"id":"0x1","ts":4},
{"name":"heap","ph":"C","pid":1,"ts":2,"args":{"bytes":4096}},
{"name":"no phase"},
"""


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as out:
        for name, data in files.items():
            out.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def atrace_z(data):
    return b"capturing trace... done\nTRACE:\n" + zlib.compress(data)


def fixtures():
    small = phone.record(2, threads=2, operators=phone.FALLBACK, spike_at=1)
    text, packets = phone.as_text(small), phone.as_protobuf(small)
    return {
        "perfetto/plain.pftrace": packets,
        "perfetto/compact.pftrace": phone.as_compact_protobuf(small),
        "perfetto/zlib.pftrace": phone.as_compressed_protobuf(small),
        "perfetto/zstd.pftrace": message((1, message((133, zstd(packets))))),
        "perfetto/track_events.pftrace": npu_trace(),
        **{
            f"perfetto/{source}.pftrace": memory_trace(source)
            for source in ("process_stats", "counter", "heapprofd")
        },
        "systrace/atrace.txt": text,
        "systrace/trace_cmd.txt": TRACE_CMD,
        "systrace_html/blocks.html": phone.as_html(small),
        "systrace_html/string.html": phone.as_legacy_html(small),
        "chrome_json/object.json": phone.as_json(small),
        "chrome_json/loose.json": LOOSE_JSON,
        "benchmark_log/run.log": BENCHMARK_RUN.encode() + text_profile(),
        "benchmark_log/logcat.txt": in_logcat(BENCHMARK_RUN),
        "benchmark_log/quoted.txt": f"{pasted.QUOTED_LAUNCHES}\n".encode(),
        "benchmark_log/profile.csv": csv_profile(),
        "benchmark_proto/profile.pb": proto_profile(),
        "benchmark_proto/result.pb": proto_result(),
        "qnn/profile.csv": qnn_csv(),
        "containers/text.gz": gzip.compress(text, mtime=0),
        "containers/packets.zst": zstd(packets),
        "containers/two.zip": zipped(
            {"notes.txt": b"hello", "trace": gzip.compress(text, mtime=0)}
        ),
        "containers/terminal.ctrace": atrace_z(text).replace(b"\n", b"\r\n"),
        "containers/utf16.txt": TRACE_CMD.decode().encode("utf-16"),
        "tflite/lookup.tflite": (ROOT / "build/models/lookup.tflite").read_bytes(),
    }


if __name__ == "__main__":
    for name, content in fixtures().items():
        path = ROOT / "tests/fixtures" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
