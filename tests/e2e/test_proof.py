"""A case that truly fails never exits 0, whichever file is damaged and whichever launch fails."""

import json
import random
import shutil
from xml.etree import ElementTree

import pytest
from harness import REPORTS, run_config, run_perfgate, write_config

TIMING = {"pattern": "took ([0-9]+) ms", "unit": "ms"}
ONLY_FACTS = {"latency": False, "peak_memory": False}
SHORT_SAMPLING = {"max_time": "1ms"}


def printing(time_ms):
    return {"command": ["echo", f"took {time_ms} ms"]}


def failing_run(folder, old, new, stored=False, sampling=SHORT_SAMPLING, **shared):
    """The new side fails only by comparison with the old, which may be stored in a baseline."""
    top = {"sampling": sampling}
    if stored:
        top["baseline"] = "stored.json"
        config = write_config(folder, [{"name": "net", **shared, **old}], **top)
        assert run_perfgate("accept", run_config(config).folder).returncode == 0
    else:
        new = {**new, "against": old}
    run = run_config(write_config(folder, [{"name": "net", **shared, **new}], **top))
    assert run.status == 1, run
    return run.folder


@pytest.fixture(params=["fallback", "stored fallback", "slower", "stored size"])
def failed(request, tmp_path, model):
    stored = request.param.startswith("stored")
    if request.param == "slower":
        keys = {"timing": TIMING, "gates": {"peak_memory": False}, "sampling": {}}
        return failing_run(tmp_path, printing(10), printing(20), **keys)
    old, new = {"model": model("tiny")}, {"model": model("tiny_fallback")}
    if request.param == "stored size":
        gates = {"model_size": {"max_regression": "1%"}}
        return failing_run(tmp_path, old, new, stored, runtime="static", gates=gates)
    return failing_run(tmp_path, old, new, stored, gates=ONLY_FACTS)


def damaged(content, chance):
    """None stands for a file that is gone."""
    yield from (None, b"", b"{}", content[: chance.randrange(len(content) + 1)])
    digits = [place for place, byte in enumerate(content) if chr(byte).isdigit()]
    letters = [place for place, byte in enumerate(content) if chr(byte).islower()]
    for places, others in ((digits, b"0189"), (letters, b"xq"), (range(len(content)), b"\0\xff")):
        for place in chance.sample(places, min(2, len(places))):
            yield content[:place] + bytes([chance.choice(others)]) + content[place + 1 :]


def test_no_damage_to_the_run_folder_gives_a_pass(failed):
    chance = random.Random(1)
    derived = (*REPORTS, "views.json")
    paths = [path for path in failed.rglob("*") if path.is_file() and path.name not in derived]
    assert {"run.json", "case.json", "samples.json"} <= {path.name for path in paths}
    for path in sorted(paths):
        whole = path.read_bytes()
        for content in damaged(whole, chance):
            path.unlink(missing_ok=True)
            if content is not None:
                path.write_bytes(content)
            done = run_perfgate("analyze", failed)
            assert done.returncode != 0, f"{path.name} as {content!r:.300}\n{done.stdout}"
        path.write_bytes(whole)
    assert run_perfgate("analyze", failed).returncode == 1


def test_no_damage_to_the_manifests_words_gives_a_pass(tmp_path, model):
    old, new = {"model": model("tiny")}, {"model": model("tiny_fallback")}
    manifest = failing_run(tmp_path, old, new, stored=True, gates=ONLY_FACTS) / "run.json"
    pieces = manifest.read_text().split('"')
    for place in range(1, len(pieces), 2):
        manifest.write_text('"'.join([*pieces[:place], pieces[place] + "x", *pieces[place + 1 :]]))
        assert run_perfgate("analyze", manifest.parent).returncode != 0, pieces[place]


@pytest.mark.parametrize("side", ["new", "old"])
def test_a_lost_trace_is_an_error_in_a_folder_without_checksums(tmp_path, model, side):
    old, new = {"model": model("tiny")}, {"model": model("tiny_fallback")}
    folder = failing_run(tmp_path, old, new, gates=ONLY_FACTS)
    (path,) = folder.glob("cases/*/case.json")
    record = json.loads(path.read_text())
    del record["files"], record["checksum"]
    path.write_text(json.dumps(record))
    trace = path.with_name(f"{side}.pftrace")
    for content in (trace.read_bytes()[:-1001], b""):
        trace.write_bytes(content)
        (case,) = json.loads(run_perfgate("analyze", folder, "--json").stdout)["cases"]
        assert case["verdict"] in ("error", "fail")
        assert ("the old version" in case["error"]) == (side == "old")


def test_resuming_measures_a_damaged_case_again(tmp_path):
    config = write_config(tmp_path, [{"name": "net", **printing(10), "timing": TIMING}])
    (trace,) = run_config(config).folder.glob("cases/*/new.pftrace")
    trace.unlink()
    again = run_config(config, "--resume")
    assert (again.status, trace.exists()) == (0, True)


FAILING_LAUNCH = """count=$(($(cat count) + 1)); echo $count > count
echo "took 10 ms"; [ $count != "$(cat doomed)" ] || $1"""


@pytest.mark.parametrize("ending", ["exit 1", "kill -KILL 0"])
@pytest.mark.parametrize("paired", [False, True])
def test_a_failure_in_any_launch_is_an_error(tmp_path, ending, paired):
    (tmp_path / "launch.sh").write_text(FAILING_LAUNCH.replace("$1", ending.replace(" 0", " $$")))
    benchmark = {"name": "net", "command": ["sh", "launch.sh"], "timing": TIMING}
    if paired:
        benchmark["against"] = {"command": ["sh", "./launch.sh"]}
    config = write_config(
        tmp_path, [benchmark], sampling=SHORT_SAMPLING, fail_on_inconclusive=False
    )

    def run_dooming(number):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        (tmp_path / "count").write_text("0")
        (tmp_path / "doomed").write_text(str(number))
        return run_config(config)

    assert run_dooming(0).status == 0
    launches = int((tmp_path / "count").read_text())
    assert launches >= (4 if paired else 2)
    for number in range(1, launches + 1):
        run = run_dooming(number)
        assert (run.status, run.case["verdict"]) == (3, "error"), f"launch {number}: {run}"


@pytest.mark.parametrize(
    ("keys", "status", "element"),
    [({}, 4, "error"), ({"fail_on_inconclusive": False}, 0, "skipped")],
)
def test_too_little_time_is_not_green_unless_the_config_says_so(measure, keys, status, element):
    benchmark = {**printing(1000), "against": printing(10), "timing": TIMING, "trace": False}
    run = measure(benchmark, sampling=SHORT_SAMPLING, **keys)
    assert (run.status, run.case["verdict"]) == (status, "inconclusive")
    suites = ElementTree.fromstring(run.text("junit.xml"))
    assert [child.tag for child in suites.find("*/testcase")] == [element]
    assert suites.get("errors" if status else "skipped") == "1"


def test_the_time_that_is_advised_is_enough(measure):
    benchmark = {**printing(20), "against": printing(10), "timing": TIMING, "trace": False}
    short = measure(benchmark, sampling=SHORT_SAMPLING)
    needed_ns = short.check("latency")["evidence"]["needed_ns"]
    assert measure(benchmark, sampling={"max_time": f"{needed_ns}ns"}).status == 1
