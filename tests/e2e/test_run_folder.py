"""The run folder holds all that a verdict needs, in formats that other tools read."""

import json
import shutil
from collections import Counter

import pytest
from harness import REPORTS, run_config, write_config
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent


@pytest.fixture(scope="module")
def run(measure, model, tmp_path_factory):
    """A run whose model has since been deleted."""
    passing = shutil.copy(model("fallback"), tmp_path_factory.mktemp("model"))
    finished = measure(
        {"name": "alone", "model": passing},
        {"name": "paired", "model": passing, "against": {"model": model("layers_50")}},
        {"name": "command", "command": ["sleep", "0.02"]},
        {"name": "broken", "command": ["false"]},
    )
    shutil.rmtree(passing.rpartition("/")[0])
    return finished


def test_analyze_gives_the_same_result_from_a_copy(perfgate, run, tmp_path):
    copy = shutil.copytree(run.folder, tmp_path / "copy", ignore=shutil.ignore_patterns(*REPORTS))
    no_runtimes = {"PERFGATE_HOME": tmp_path / "home"}
    done = perfgate("analyze", copy, "--out", tmp_path / "again", env=no_runtimes)
    assert done.returncode == run.status == 1
    assert done.stdout.splitlines()[:-1] == run.done.stdout.splitlines()[:-1]
    for name in REPORTS:
        assert (tmp_path / "again" / name).read_text() == run.text(name)


@pytest.mark.parametrize("name", ["samples.json", "case.json"])
def test_a_damaged_file_costs_one_case(perfgate, run, tmp_path, name):
    copy = shutil.copytree(run.folder, tmp_path / "copy")
    (copy / run.cases["alone"]["folder"] / name).write_text('{"new": [')
    cases = json.loads(perfgate("analyze", copy, "--json").stdout)["cases"]
    assert cases[0]["verdict"] == "error"
    assert name in cases[0]["error"]
    assert cases[1:] == run.result["cases"][1:]


def test_perfettos_own_classes_read_the_trace(run):
    case = run.cases["alone"]
    trace = Trace.FromString((run.folder / case["folder"] / "new.pftrace").read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size

    events = [packet.track_event for packet in trace.packet if packet.HasField("track_event")]
    kinds, names = Counter(event.type for event in events), Counter(event.name for event in events)
    assert kinds[TrackEvent.TYPE_SLICE_BEGIN] == kinds[TrackEvent.TYPE_SLICE_END]
    assert names["perfgate::inference"] == names["CUMSUM@17/0"] == case["tracing"]["inferences"]
    tracks = {packet.track_descriptor.uuid for packet in trace.packet}
    assert {event.track_uuid for event in events} <= tracks
    memory = [entry for packet in trace.packet for entry in packet.process_stats.processes]
    assert max(entry.rss_anon_kb for entry in memory) > 1000
    if case["workload"]["scheduling_from"] == "perf_event_open":
        assert any(packet.HasField("ftrace_events") for packet in trace.packet)


def test_a_new_run_replaces_the_last_and_keeps_other_files(tmp_path):
    first = run_config(write_config(tmp_path, [{"name": "old", "command": ["true"]}]))
    old_case, notes = first.folder / first.case["folder"], first.folder / "cases/notes.txt"
    assert old_case.exists()
    notes.write_text("mine")
    second = run_config(write_config(tmp_path, [{"name": "new", "command": ["true"]}]))
    assert list(second.cases) == ["new"]
    assert (old_case.exists(), notes.read_text()) == (False, "mine")


def test_a_folder_with_a_foreign_run_json_is_left_alone(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/run.json").write_text('{"mine": true}')
    run = run_config(write_config(tmp_path, [{"name": "a", "command": ["true"]}]))
    assert (run.status, run.text("run.json")) == (2, '{"mine": true}')
    assert "choose another --out" in run.done.stderr


def test_an_out_that_cannot_be_written_stops_the_run_before_it_starts(tmp_path):
    (tmp_path / "out").write_text("a file")
    run = run_config(write_config(tmp_path, [{"name": "a", "command": ["touch", "ran"]}]))
    assert run.status in (2, 3)
    assert str(run.folder) in run.done.stderr
    assert not (tmp_path / "ran").exists()
