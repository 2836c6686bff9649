"""Excerpts of other people's traces, and of those that a run records."""

import gzip
import re
from collections import Counter

import pytest
from analysis import inspect
from excerpts import (
    analyze_file,
    kernel_events,
    measurements,
    packets_of,
    times_in,
    times_of,
    track_events,
    trim,
    within,
)
from harness import MIB
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import FtraceEvent

# None of these but the last runs a model, so a slice of its own stands for an inference.
MARKED = [
    ("json/chrome_x_events.json", "^RasterTask$"),
    ("json/mlperf_rog6_mobilebert.json", "^IssueQuery$"),
    ("json/pytorch_cuda_alexnet.json.gz", "^aten::empty_strided$"),
    ("perfetto/a13_pixel6a_compact_sched_full.pftrace", "^wait$"),
    ("perfetto/a16_cuttlefish_atrace_tracks.pftrace", "^getRecentTasks$"),
    ("systrace/atrace_z.ctrace", "^DrawFrame$"),
    ("systrace/legacy_2012_jsstring.html", "^eglSwapBuffers$"),
    ("systrace/nnapi_o_mr1_mobilenet.html", None),
]


def flags_for(path, pattern):
    flags = ["--inference", pattern] if pattern else []
    busiest = re.search(r"\n  (\d+) ", analyze_file(path, *flags).done.stderr)
    return [*flags, "--process", busiest[1]] if busiest else flags


def trim_middle(path, out):
    third_ns = inspect(path.read_bytes())["duration_ns"] // 3
    return trim(path, out, "--from", f"{third_ns}ns", "--to", f"{2 * third_ns}ns")


@pytest.mark.parametrize(("name", "pattern"), MARKED)
def test_real_traces_give_the_same_metrics(corpus, tmp_path, name, pattern):
    path, out = corpus / "traces" / name, tmp_path / "excerpt"
    flags = flags_for(path, pattern)
    kept = trim(path, out, "--slowest", 2, *flags)
    assert 2 <= len(kept["inferences"]) < kept["inference_count"]
    assert times_in(out, *flags) == times_of(kept)
    trim(path, out, "--slowest", 200, *flags)
    assert measurements(analyze_file(out, *flags)) == measurements(analyze_file(path, *flags))


@pytest.mark.parametrize(
    "name",
    ["a11_galaxys20_sched_freq", "a12_x86_sched_perfsamples", "a13_pixel6a_compact_sched_full"],
)
def test_every_kernel_event_in_the_range_is_kept_as_it_was(corpus, tmp_path, name):
    path, out = corpus / f"traces/perfetto/{name}.pftrace", tmp_path / "excerpt"
    stretches = trim_middle(path, out)["stretches"]
    wanted, events = (
        within(kernel_events(path.read_bytes()), stretches),
        kernel_events(out.read_bytes()),
    )
    added = Counter(events)
    added.subtract(wanted)
    edges = {stretches[0]["start_ns"] - 1, stretches[0]["end_ns"] + 1}
    assert len(wanted) > 1000 and {event[0] for event in +added} == edges
    # But for the few binder calls that cross an edge.
    dropped = [FtraceEvent.FromString(event[2]).WhichOneof("event") for event in -added]
    assert len(dropped) < 10 and all(kind.startswith("binder_transaction") for kind in dropped)


def test_chromes_track_events_mean_what_they_meant(corpus, tmp_path):
    path, out = corpus / "traces/perfetto/chrome_desktop_trackevents.pftrace", tmp_path / "excerpt"
    flags = flags_for(path, "^ThreadControllerImpl::RunTask$")
    kept = trim(path, out, "--slowest", 5, *flags)
    assert times_in(out, *flags) == times_of(kept)
    original = Counter(track_events(gzip.decompress(path.read_bytes())))
    sequences = {event[1] for event in original}
    copied = Counter(event for event in track_events(out.read_bytes()) if event[1] in sequences)
    assert 100 < len(copied) < len(original) / 2 and not copied - original


@pytest.mark.parametrize("name", ["surfaceflinger_tgid_sched.txt", "tracecmd_report_arm.txt"])
def test_the_lines_in_the_range_are_kept_in_their_order(corpus, tmp_path, name):
    def timed_lines(path):
        for line in path.read_text().splitlines():
            if found := re.search(r"\] .*?(\d+)\.(\d+): ", line):
                yield int(found[1] + found[2].ljust(9, "0")), line

    path, out = corpus / "traces/systrace" / name, tmp_path / "excerpt"
    stretches = trim_middle(path, out)["stretches"]
    wanted, lines = within(timed_lines(path), stretches), list(timed_lines(out))
    assert len(wanted) > 100 and list(within(lines, stretches).items()) == list(wanted.items())
    assert lines == sorted(lines, key=lambda line: line[0])


@pytest.fixture(scope="module")
def run(measure, model):
    spiky = {"name": "spiky", "model": model("spiky")}
    pair = {"name": "pair", "model": model("layers_50"), "against": {"threads": 2}}
    return measure(spiky, pair, {"name": "broken", "command": ["false"]})


@pytest.mark.real_timing
def test_each_check_of_a_run_has_an_excerpt(run, tmp_path):
    out = tmp_path / "excerpt.pftrace"
    for case in (run.cases["spiky"], run.cases["pair"]):
        for check in case["checks"]:
            kept = trim(run.folder, out, "--case", case["id"], "--finding", check["name"])
            assert kept["inferences"] and times_in(out) == times_of(kept)
    trim(run.folder, out, "--case", run.cases["spiky"]["id"], "--finding", "allocation_spike")
    assert analyze_file(out).check("allocation_spike")["evidence"]["spike_bytes"] > 16 * MIB


@pytest.mark.real_timing
def test_the_other_side_has_its_own(run, tmp_path):
    out, case = tmp_path / "excerpt.pftrace", run.cases["pair"]
    kept = trim(run.folder, out, "--case", case["id"], "--side", "old")
    assert kept == trim(run.folder / case["folder"] / "old.pftrace", out)
    assert any(packet.HasField("process_tree") for packet in packets_of(out.read_bytes()))


@pytest.mark.real_timing
def test_a_case_with_no_trace_says_why(perfgate, run, tmp_path):
    ids = {name: case["id"] for name, case in run.cases.items()}
    for flags, words in [
        ([], "the run has 3 cases; give --case"),
        (["--case", ids["pair"][:-1]], f"the nearest is '{ids['pair']}'"),
        (["--case", ids["broken"]], "has no trace: "),
        (["--case", ids["spiky"], "--side", "old"], "was measured with no old version"),
    ]:
        done = perfgate("trim", run.folder, "--out", tmp_path / "excerpt", *flags)
        assert done.returncode == 2 and words in done.stderr
