"""Traces as they arrive: packed, piped, converted, cut off, or not traces at all."""

import gzip
import json

import phone
import pytest
import recordings
from analysis import Analysis, analyze, inspect
from recordings import atrace_z, message, zipped, zstd

DEVICE = phone.record(operators=phone.FALLBACK)
TEXT, PACKETS = phone.as_text(DEVICE), phone.as_protobuf(DEVICE)

PACKINGS = {
    "gzip": lambda: gzip.compress(PACKETS),
    "gzip in two members": lambda: gzip.compress(TEXT[:5000]) + gzip.compress(TEXT[5000:]),
    "zstd": lambda: zstd(phone.as_json(DEVICE)),
    "zstd packets": lambda: message((1, message((133, zstd(PACKETS))))),
    "zip": lambda: zipped({"docs/": b"", "notes.txt": b"hi", "t.gz": gzip.compress(PACKETS)}),
    "atrace -z through a terminal": lambda: atrace_z(TEXT).replace(b"\n", b"\r\n"),
    "trailing spaces": lambda: TEXT.replace(b"\n", b"  \n"),
    "no last newline": lambda: TEXT.rstrip(),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_packing_changes_nothing(perfgate, tmp_path, packing):
    content = PACKINGS[packing]()
    path = tmp_path / "misleading.png"
    path.write_bytes(content)
    for run in (analyze(content), Analysis(perfgate("analyze", path, "--json"))):
        assert run.case["inferences"] == 12, run
        assert run.check("delegate_fallback")["evidence"]["time_share"] == 0.25
        assert "message" not in run.case["trace_damage"]


def test_each_trace_in_an_archive_is_a_case():
    run = analyze(zipped({"a/first": TEXT, "second": PACKETS}))
    assert [(case["source"], case["format"]) for case in run.cases] == [
        ("a/first", "systrace"),
        ("second", "perfetto"),
    ]


def test_a_pipe_is_read_again_when_names_come_late(perfgate):
    assert inspect(recordings.npu_trace())["passes"] == 2
    done = perfgate("inspect", "-", input=recordings.npu_trace(), env={"TMPDIR": "/nonexistent"})
    assert done.returncode == 3 and "TMPDIR" in done.stderr


@pytest.mark.parametrize("write", [*phone.WRITERS, lambda device: gzip.compress(TEXT, 0)])
def test_a_cut_trace_gives_what_it_holds_and_says_where_it_ends(write):
    whole = write(DEVICE)
    part = whole[: len(whole) * 3 // 4]
    found = inspect(part)
    assert 0 < found["sched_switches"] < inspect(whole)["sched_switches"]
    assert len(part) / 2 < found["damage"]["cut_off_at_byte"] <= len(part)


def test_an_overwritten_ring_is_loss():
    found = inspect(b"# entries-in-buffer/entries-written: 10/25   #P:8\n" + TEXT)
    assert (found["damage"]["lost_events"], found["damage"]["casts_doubt"]) == (15, True)


def test_trace_cmd_in_both_its_wordings():
    found = inspect(recordings.TRACE_CMD)
    assert found["longest_slice_names"] == [{"name": "work", "count": 1, "total_ns": 2000}]
    assert found["busiest_threads"][0] == {"tid": 77, "running_ns": 4000, "runnable_ns": 2000}
    assert found["extra_runnable_ns"] == {"77": 1000}
    assert found["thread_names"] == {"77": "my app", "9": "a[1]-2"}
    assert found["peak_anon_rss"] == [{"pid": 77, "bytes": 4096}]


def test_json_as_real_tools_write_it():
    found = inspect(recordings.LOOSE_JSON, "--inference", "job")
    assert found["longest_slice_names"] == [
        {"name": "outer", "count": 1, "total_ns": 10_000},
        {"name": 'say "hi" twice', "count": 1, "total_ns": 2500},
    ]
    assert found["metrics"]["latency_ns"]["median"] == 3000
    assert found["peak_heap"] == [{"pid": 1, "bytes": 4096}]
    assert "message" not in found["damage"]


def test_a_broken_json_event_costs_only_itself():
    events = [json.dumps({"name": "a", "ph": "X", "pid": 1, "ts": ts, "dur": 1}) for ts in (1, 5)]
    found = inspect(f"[{events[0]},\n{{name: oops}},\n{events[1]}]".encode())
    assert (found["thread_slices"]["count"], found["damage"]["lost_events"]) == (2, 1)


def test_a_slice_of_no_length_does_not_swallow_the_next():
    times = [("B", 10), ("E", 10), ("B", 50), ("E", 53)]
    events = [{"name": "op", "ph": phase, "pid": 1, "tid": 1, "ts": ts} for phase, ts in times]
    assert inspect(json.dumps(events).encode())["thread_slices"] == {"count": 1, "total_ns": 3000}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "it is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary data"),
        (b"\x1c\0\0\0TFL3" + bytes(40), "a .tflite model"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\n\nDear reader,\nthis is a letter.\n", "text, starting 'Dear reader,'"),
        (b'{"results": [1, 2]}', "JSON with no traceEvents"),
        (b"<!DOCTYPE html>\n<p>404</p>\n", "an HTML page"),
        (gzip.compress(bytes(range(1, 200))), "binary data"),
        (zipped({"notes.txt": b"hello"}), "holds no trace"),
        (zipped({"trace": TEXT})[:-30], "may be cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_trace_is_described(content, words):
    run = analyze(content)
    assert run.status == 2 and words in run.done.stderr, run


def test_inspect_shows_a_trace_and_a_model(perfgate, models):
    shown = perfgate("inspect", "-", input=TEXT).stdout
    assert "12 in pid 4000" in shown and "2.00 ms  GATHER (node 14)" in shown
    found = json.loads(perfgate("inspect", models / "fallback.tflite", "--json").stdout)
    assert (found["format"], found["operator_count"], found["delegates"]) == ("tflite", 52, [])
    assert found["operators"] == {"CONV_2D": 50, "CUMSUM": 2}
