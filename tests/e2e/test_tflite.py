"""TFLite's classic C API: the real one, and stand-ins over it for other builds and delegates."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from android.runs import evidence, fallbacks, on_phones
from boards.rack import on_boards
from harness import ROOT, check_of
from makers import reader

pytest_plugins = ["android.fixtures", "boards.fixtures"]
BRIEF = {"max_time": "1ms"}


@pytest.fixture(scope="module")
def built(tmp_path_factory, classic):
    folder, sources = tmp_path_factory.mktemp("classic"), Path(__file__).parent / "classic"

    def build(name, source, *flags):
        command = ["cc", "-shared", "-fPIC", f"-I{ROOT}", f'-DREAL="{classic}"', *flags]
        subprocess.run([*command, sources / source, "-o", folder / name], check=True)
        return folder / name

    return SimpleNamespace(
        usual=build("libusual.so", "library.c"),
        old=build("libold.so", "library.c", "-DOLD"),
        delegate=build("libvendor.so", "delegate.c"),
    )


@pytest.fixture
def external(classic, built, model):
    side = {"runtime": "tflite", "library": classic, "model": model("tiny_fallback")}
    return {**side, "delegate": "external", "delegate_library": built.delegate}


def test_a_library_is_known_by_its_exports(measure, model, classic, built):
    tiny = {"model": model("tiny"), "trace": False}
    cases = measure(
        {"name": "classic", "library": built.usual, **tiny},
        {"name": "both", "library": classic, **tiny},
        {"name": "other side", "against": {"library": built.usual}, **tiny},
        sampling=BRIEF,
    ).cases
    assert [case["workload"]["runtime"] for case in cases.values()] == ["tflite", *["litert"] * 2]
    assert cases["classic"]["verdict"] == "pass"
    assert cases["classic"]["workload"]["runtime_version"] == "2.23.0"
    assert cases["other side"]["against"]["workload"]["runtime"] == "tflite"


def test_an_external_delegate_has_its_partitions_and_fallbacks(measure, external):
    case = measure(external, sampling=BRIEF).case
    found = evidence(case, "delegate_fallback")
    assert (found["delegate"], found["partitions"]) == ("external", 2)
    assert [(each["name"], each["node"]) for each in found["operators"]] == [("CUMSUM", 2)]
    assert found["delegate_kernels"] >= 3


def test_a_delegate_that_does_no_work_is_an_error_with_no_trace(measure, external, built):
    faults = {
        "took none of the model's operators": {"delegate_options": {"mode": "idle"}},
        "the external delegate failed": {"delegate_options": {"mode": "failing"}},
        "no accelerator at /dev/npu0": {"delegate_options": {"mode": "absent"}},
        "is not an external delegate": {"delegate_library": built.usual},
        "cannot load the external delegate": {"delegate_library": __file__},
    }
    side = {**external, "library": built.old, "trace": False}
    sides = [{**side, "name": words, **keys} for words, keys in faults.items()]
    # This library's XNNPACK takes what the idle delegate leaves.
    sides.append({**sides[0], "name": "took none", "library": built.usual})
    gpu = {"model": external["model"], "library": built.usual, "delegate": "gpu"}
    run = measure(*sides, {**gpu, "name": "has no GPU delegate"})
    assert run.status == 3 and len(run.cases) == 7
    for words, case in run.cases.items():
        assert words in case["error"]


def test_the_gpu_delegate_is_found_beside_the_library(measure, model, built, tmp_path):
    library = shutil.copy(built.old, tmp_path)
    shutil.copy(built.delegate, tmp_path / "libtensorflowlite_gpu_jni.so")
    side = {"model": model("tiny_fallback"), "library": library, "delegate": "gpu"}
    found = evidence(measure(side, sampling=BRIEF).case, "delegate_fallback")
    assert (found["delegate"], found["partitions"], found["operator_count"]) == ("gpu", 2, 1)


def test_what_a_side_lacks_is_refused_before_a_launch(measure, external):
    def refusal(**keys):
        run = measure({key: value for key, value in {**external, **keys}.items() if value})
        assert run.status == 2, run
        return run.done.stderr

    assert "give the path of its library" in refusal(library=None)
    assert "as in delegate_library" in refusal(delegate_library=None)
    assert "are only for an external delegate" in refusal(delegate=None)
    assert "there is no file '/usr/lib/libnone.so'" in refusal(library="/usr/lib/libnone.so")


def test_no_delegate_means_none_where_the_library_would_add_xnnpack(measure, model, built):
    side = {"model": model("tiny"), "library": built.usual}
    run = measure(
        {"name": "plain", **side, "delegate": "none"}, {"name": "usual", **side}, sampling=BRIEF
    )
    plain, usual = (evidence(case, "delegate_fallback") for case in run.cases.values())
    assert [each["name"] for each in plain["cpu_operators"]] == ["CONV_2D"] * 3
    assert (plain["partitions"], usual["partitions"], usual["operators"]) == (0, 1, [])


def test_with_no_profiler_fallbacks_are_counted_and_the_lack_is_stated(measure, model, built):
    side = {"library": built.old, "threads": 2, "against": {"model": model("tiny")}}
    run = measure(
        {"name": "worse", "model": model("tiny_fallback"), **side},
        {"name": "plain", "model": model("tiny"), **side, "delegate": "none"},
        sampling=BRIEF,
        gates={"latency": "off", "outputs": "off"},
    )
    worse, plain = run.cases.values()
    assert worse["metrics"]["latency_ns"]["median"] > 0
    assert any("has no telemetry profiler" in note for note in worse["notes"])
    assert check_of(worse, "delegate_fallback")["status"] == "fail"
    assert evidence(worse, "delegate_fallback")["operator_count"] == 1
    assert "use a newer build" in check_of(worse, "delegate_fallback")["next"]
    assert check_of(plain, "delegate_fallback")["status"] == "pass"


def model_maker():
    schema = reader("ai_edge_litert.schema_py_generated")
    sys.path.append(str(ROOT / "ci"))
    from make_models import Graph, Op

    return schema, Graph, Op


def write_composites(path):
    """Three in a row, each of one operator that XNNPACK takes."""
    schema, Graph, Op = model_maker()
    main = Graph()
    value = first = main.tensor("first", [-1, 4])
    for number in (1, 2, 3):
        inner = Graph(main)
        given = inner.tensor("given", [-1, 4])
        inner.finish([given], [inner.operator(Op.NEG, [given], inner.tensor("made", [-1, 4]))])
        value = main.operator(Op.STABLEHLO_COMPOSITE, [value], main.tensor(f"t{number}", [-1, 4]))
        options, node = schema.StableHLOCompositeOptionsT(), main.graph.operators[-1]
        options.name, options.decompositionSubgraphIndex = "own.negate", number
        options.compositeAttributes = [0, 0, 1, 0, 0x24, 1]  # an empty map
        node.builtinOptions2 = options
        node.builtinOptions2Type = schema.BuiltinOptions2.StableHLOCompositeOptions
    path.write_bytes(main.finish([first], [value]))


def test_litert_traces_composites_as_it_times_them(measure, litert, classic, tmp_path):
    write_composites(tmp_path / "net.tflite")
    side = {"model": tmp_path / "net.tflite", "dims": {"axis_0": 2}}
    versions = ("2.1.6", "2.3.0", "2.4.1")
    run = measure(
        {"name": "classic", **side, "runtime": "tflite", "library": classic},
        *({"name": version, **side, "library": litert(version)} for version in versions),
        sampling=BRIEF,
    )
    assert len(run.cases) == 4
    for name, case in run.cases.items():
        assert fallbacks(case) == ["STABLEHLO_COMPOSITE"] * 3, name
        assert evidence(case, "delegate_fallback")["partitions"] == 3, name


def write_two_signatures(path):
    """`second` takes `z` and then `a`, which is not the order of their names."""
    schema, Graph, Op = model_maker()
    first = Graph()
    second = Graph(first)
    value = first.tensor("value", [4])
    first.finish([value], [first.operator(Op.NEG, [value], first.tensor("negated", [4]))])
    left, right, out = (second.tensor(name, [-1, 4]) for name in ("left", "right", "out"))
    second.operator(Op.SUB, [left, right], out, schema.SubOptionsT())

    def signature(key, graph, inputs, output):
        made = schema.SignatureDefT()
        made.signatureKey, made.subgraphIndex = key, graph
        made.inputs, made.outputs = [], []
        for aliases, name, tensor in [
            *((made.inputs, *each) for each in inputs.items()),
            (made.outputs, "result", output),
        ]:
            aliases.append(schema.TensorMapT())
            aliases[-1].name, aliases[-1].tensorIndex = name, tensor
        return made

    first.model.signatureDefs = [
        signature("first", 0, {"x": value}, 1),
        signature("second", 1, {"a": right, "z": left}, out),
    ]
    path.write_bytes(second.finish([left, right], [out]))


@pytest.mark.usefixtures("model")
def test_signatures_shapes_and_samples_are_literts(measure, classic, built, tmp_path):
    write_two_signatures(tmp_path / "two.tflite")
    random = np.random.default_rng(0)
    for rows in (2, 3, 5):
        arrays = {name: random.random((rows, 4), dtype=np.float32) for name in "az"}
        np.savez(tmp_path / f"{rows}.npz", **arrays)
    side = {"model": tmp_path / "two.tflite", "runtime": "tflite", "library": classic}
    side |= {"signature": "second", "trace": False}
    compared = {**side, "against": {"runtime": "litert"}}
    shapes = {"0": {"shape": [3, 4]}, "a": {"shape": [1, 4]}}
    cases = measure(
        {"name": "generated", **compared, "inputs": shapes},
        {"name": "dims", **compared, "dims": {"axis_0": 7}},
        {"name": "samples", **compared, "samples": tmp_path / "*.npz"},
        {"name": "unknown", **side, "signature": "third"},
        {"name": "old", **side, "library": built.old, "threads": 2},
        sampling=BRIEF,
        gates={"latency": "off", "outputs": {"min_cosine": 0.999999}},
    ).cases
    assert cases["generated"]["workload"]["shapes"] == {"z": [3, 4], "a": [1, 4]}
    assert cases["dims"]["workload"]["shapes"] == {"z": [7, 4], "a": [7, 4]}
    for name in ("generated", "dims", "samples"):
        assert check_of(cases[name], "outputs")["status"] == "pass"
    assert "its signatures are: first, second" in cases["unknown"]["error"]
    assert "cannot run the signature 'second'" in cases["old"]["error"]


def test_a_phone_takes_pushed_files_and_its_own(lab, measure, external, built):
    phone = lab.add()
    own = "/data/local/tmp/libvendor.so"
    phone.adb("push", built.delegate, own)
    side = {**external, "sampling": BRIEF}
    untraced = {**side, "trace": False}
    cases = on_phones(
        measure,
        lab,
        {"name": "own", **side, "delegate_library": own},
        {"name": "missing", **untraced, "delegate_library": "/vendor/lib64/libnone.so"},
    ).cases
    assert fallbacks(cases["own"]) == ["CUMSUM"]
    assert "looked for delegate_library on the phone itself" in cases["missing"]["error"]

    phone.shell(f"echo >>{own}")
    changed = on_phones(measure, lab, {**untraced, "delegate_library": own}).case
    assert changed["verdict"] == "pass"
    assert changed["workload"]["fingerprint"] != cases["own"]["workload"]["fingerprint"]


def test_a_board_runs_its_own_library_with_a_pushed_delegate(
    rack, measure, external, classic, model
):
    rack.add("dropbear", binds={"/opt/maker/libtensorflowlite_c.so": classic})
    side = {**external, "library": "/opt/maker/libtensorflowlite_c.so"}
    del side["runtime"]
    side["against"] = {"model": model("tiny")}
    case = on_boards(measure, rack, side, sampling=BRIEF, gates={"latency": "off"}).case
    assert (case["verdict"], fallbacks(case)) == ("fail", ["CUMSUM"])
    assert case["workload"]["library_sha256"] == hashlib.sha256(classic.read_bytes()).hexdigest()
