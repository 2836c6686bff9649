"""Traces and logs past each limit of docs/reference/limits.md, read under a cap on memory."""

import gzip
import json
import zlib

import phone
import pytest
import recordings
from analysis import Analysis
from harness import MIB, run_perfgate
from recordings import message, varint, zipped, zstd

pytestmark = pytest.mark.plain_build

CAPPED = ("prlimit", f"--data={256 * MIB}")
DEVICE = phone.record()
TEXT, PACKETS = phone.as_text(DEVICE), phone.as_protobuf(DEVICE)
BEGIN_INFERENCE, END = b"B|4000|Invoke@0/0", b"E|4000"


@pytest.fixture
def capped(tmp_path):
    def run(content, *flags, command="analyze"):
        (tmp_path / "input").write_bytes(content)
        done = run_perfgate(command, tmp_path / "input", "--json", *flags, wrapper=CAPPED)
        (tmp_path / "input").unlink()
        return Analysis(done)

    return run


def marks(texts, tid=phone.CALLER, second=200):
    """Markers at one instant, which by default comes after the end of TEXT."""
    head = b"a-%d [4] %d.0: 0: " % (tid, second)
    return b"".join(head + text + b"\n" for text in texts)


def packet(*fields):
    return message((1, message(*fields)))


def json_with(event):
    events_end = b'], "systemTraceEvents"'
    return phone.as_json(DEVICE).replace(events_end, b",\n" + event + events_end)


def layered(content, wrap, times):
    return layered(wrap(content), wrap, times - 1) if times else content


def compressed_packet(packets):
    return packet((50, zlib.compress(packets)))


REFUSED = {
    "more than 4 times": lambda: layered(TEXT, gzip.compress, 5),
    "more than 2 deep": lambda: layered(PACKETS, compressed_packet, 3),
    "more than 1000 times": lambda: zstd(TEXT + b"#" * 80 * MIB),
    # A frame's header, whose last byte asks for a window of 256 MiB.
    "window of over 128 MiB": lambda: b"\x28\xb5\x2f\xfd\x00\x90" + bytes(16),
    "over 10000 files": lambda: zipped({str(number): b"" for number in range(10_001)}),
    "more than 10000 runs": lambda: b"Average inference timings in us: 1 , Init: 1\n" * 10_001,
    "over the limit of 16 MiB": lambda: recordings.proto_profile().ljust(16 * MIB + 1, b"\0"),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_file_past_a_limit_is_refused(capped, words):
    run = capped(REFUSED[words]())
    assert run.status == 2 and words in run.done.stderr, run


def test_the_most_layers_are_read(capped):
    packets = layered(PACKETS, compressed_packet, 2)
    assert capped(layered(packets, gzip.compress, 4)).case["inferences"] == 12


def numbered(form, count):
    return [form % number for number in range(1, count + 1)]


def each_begun_and_ended(names):
    return marks(text for name in names for text in (b"B|4000|" + name, END))


def with_ids(field, count):
    """A repeated field of messages that hold only an id, in pieces of a real packet's size."""
    entries = [varint(8) + varint(number) for number in range(1, count + 1)]
    framed = [bytes([field << 3 | 2, len(entry)]) + entry for entry in entries]
    return [b"".join(framed[at : at + 10_000]) for at in range(0, count, 10_000)]


def deep_stacks():
    plain = b"".join(marks([b"B|9|"] * 257, tid) for tid in range(10_000, 14_200))
    return TEXT + plain + marks([b"B|4000|Delegate/Add@1/0"] * 257, tid=4011)


OPERATORS = 2**16 + 1
PASSED = {
    "64 MiB in one packet": lambda: PACKETS + b"\n" + varint(64 * MIB + 1) + bytes(99),
    "16 MiB in one event": lambda: json_with(b'{"name": "%s"}' % (b"x" * 17 * MIB)),
    "131072 threads and tracks (text)": lambda: (
        TEXT + b"".join(numbered(b"a-%d [4] 200.0: 0: E\n", 2**17 + 1))
    ),
    "131072 threads and tracks (JSON)": lambda: json_with(
        b",".join(numbered(b'{"ph":"E","ts":1,"pid":9,"tid":%d}', 2**17 + 1))
    ),
    "131072 threads and tracks (Perfetto)": lambda: (
        PACKETS + b"".join(packet((60, message((1, uuid)))) for uuid in range(2**17 + 1))
    ),
    "16384 sequences": lambda: PACKETS + b"".join(packet((10, n)) for n in range(2**14 + 1)),
    "1024 CPUs (text)": lambda: TEXT + b"a-1 [1024] 200.0: 0: E\n",
    "1024 CPUs (Perfetto)": lambda: PACKETS + packet((1, message((1, 1024)))),
    "262144 distinct names": lambda: TEXT + each_begun_and_ended(numbered(b"%d", 2**18)),
    "24 MiB of distinct names": lambda: TEXT + each_begun_and_ended(numbered(b"%1024d", 24_600)),
    "524288 interned names": lambda: (
        PACKETS + b"".join(packet((12, names)) for names in with_ids(2, 2**19 + 1))
    ),
    "524288 call stacks": lambda: (
        PACKETS + b"".join(packet((37, message((5, dump)))) for dump in with_ids(2, 2**19 + 1))
    ),
    "512 levels of nested slices": lambda: TEXT + marks([b"B|4000|a"] * 512 + [BEGIN_INFERENCE]),
    "2097152 levels of nested slices over all tracks": deep_stacks,
    "64 inferences at once": lambda: (
        TEXT + b"".join(marks([BEGIN_INFERENCE], tid) for tid in range(4100, 4165))
    ),
    "65536 distinct operators (trace)": lambda: (
        TEXT
        + marks([BEGIN_INFERENCE])
        + each_begun_and_ended(numbered(b"Delegate/Add@%d/0", OPERATORS))
    ),
    "65536 distinct operators (log)": lambda: recordings.text_profile(
        [("Add", 0.001, f"Delegate/Add:{node}") for node in range(OPERATORS)]
    ),
    "65536 distinct operators (QNN)": lambda: (
        recordings.qnn_csv() + b"".join(numbered(b"0,NODE,1,US,BACKEND,SUB-EVENT,%d\n", OPERATORS))
    ),
}


@pytest.mark.parametrize("limit", PASSED)
def test_what_lies_past_a_limit_is_left_out_and_casts_doubt(capped, limit):
    case = capped(PASSED[limit]()).case
    damage = case["trace_damage"]
    assert f"exceeds perfgate's limit of {limit.partition(' (')[0]}" in damage["message"]
    assert damage["casts_doubt"] and case["inferences"] > 0


def test_another_programs_endless_slices_cast_no_doubt(capped):
    damage = capped(TEXT + marks([b"B|9|a"] * 600, tid=9)).case["trace_damage"]
    assert (damage["unfinished_slices"], damage["casts_doubt"]) == (600, False)


def test_later_inferences_count_but_are_an_error(capped):
    count = 2**19 + 1
    ends = (BEGIN_INFERENCE, END)
    case = capped(b"".join(marks([ends[n % 2]], second=n + 1) for n in range(2 * count))).case
    assert case["inferences"] == count and "the first 524288 inferences" in case["error"]


def test_a_long_line_gives_its_start_and_a_long_name_is_cut(capped):
    longest = marks([b"B|4000|" + b"x" * MIB]) + marks([END], second=900)
    found = json.loads(capped(TEXT + longest, command="inspect").done.stdout)
    assert found["longest_slice_names"][0]["name"] == "x" * 1024
    assert "message" not in found["damage"]


def test_json_nests_to_any_depth(capped):
    case = capped(json_with(b'{"args": %s}' % (b"[" * MIB + b"]" * MIB))).case
    assert case["inferences"] == 12 and "message" not in case["trace_damage"]


def test_an_excerpt_may_restate_only_so_much(capped, tmp_path):
    still_open = b"".join(marks([b"B|9|a"] * 500, tid, second=1) for tid in range(10, 17))
    apart = b"".join(
        marks([BEGIN_INFERENCE], second=10 * n) + marks([END], second=10 * n + 1)
        for n in range(1, 201)
    )
    flags = ("--slowest", 200, "--out", tmp_path / "excerpt")
    run = capped(still_open + apart, *flags, command="trim")
    assert run.status == 2 and "more than 1048576 threads, slices and counters" in run.done.stderr


def fork(parent, child):
    start = b"a-%d (%d) [4] 200.0: task_newtask: pid=%d comm=a clone_flags=0 oom_score_adj=0\n"
    return start % (parent, parent, child)


def test_losses_and_forks_cost_no_more_among_many_threads(tmp_path):
    """To visit every thread at each would take minutes."""
    children = range(10_000, 110_000)
    lines = b"".join(b"CPU:4 [LOST 1 EVENTS]\n" + fork(4000, child) for child in children)
    (tmp_path / "input").write_bytes(TEXT + lines)
    done = run_perfgate("inspect", tmp_path / "input", "--json", wrapper=("prlimit", "--cpu=20"))
    assert json.loads(done.stdout)["damage"]["lost_events"] == len(children)


def test_a_fork_brings_in_all_that_is_known_to_descend_from_the_child(capped):
    def peak_after(forks):
        level = b"a-7001 (7000) [4] 201.%d: rss_stat: member=1 size=%dB\n"
        last = level % (0, MIB) + marks([BEGIN_INFERENCE], second=201) + level % (1, 900 * MIB)
        return capped(TEXT + forks + last + marks([END], second=202)).median("peak_memory_bytes")

    assert peak_after(fork(6000, 7000)) < 900 * MIB
    assert peak_after(fork(6000, 7000) + fork(4000, 6000)) > 900 * MIB
