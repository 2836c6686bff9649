"""The check `outputs` on real runtimes: its defaults, and its figures beside numpy's."""

import json
import shutil
import sys
from pathlib import Path

import genai_files
import numpy as np
import onnx_files
import pytest
from android.runs import on_phones
from harness import ROOT, check_of
from litert_answers import answers_of, block_images
from onnx_files import field, node, value
from runtime_parts import QUICK, library

sys.path.insert(0, str(ROOT / "ci"))
from make_models import INT32, NO_TENSOR, Graph, Op, add_variable, schema

pytest_plugins = ["runtime_parts", "android.fixtures"]

UNTIMED = {"gates": {"latency": "off", "peak_memory": "off"}, **QUICK}


def pair(name, new, old, **gate):
    gates = UNTIMED["gates"] | ({"outputs": gate} if gate else {})
    return {"name": name, "model": new, "against": {"model": old}, **QUICK, "gates": gates}


def write_onnx(path, nodes, size=1000):
    ends = field(2, "net") + field(11, value("x", [size])) + field(12, value("y", [size]))
    path.write_bytes(field(1, 8) + field(7, *nodes, ends) + field(8, field(2, 17)))
    return path


@pytest.mark.usefixtures("onnxruntime")
def test_new_nan_fails_against_a_side_and_a_baseline(measure, perfgate, tmp_path):
    sound = write_onnx(tmp_path / "sound.onnx", [node("Sqrt", ["x"], "y")])
    nan = write_onnx(tmp_path / "nan.onnx", [node("Neg", ["x"], "n"), node("Sqrt", ["n"], "y")])
    run = measure(pair("subject", nan, sound))
    assert run.status == 1 and "NaN or infinite in 4000 of 4000" in run.check("outputs")["message"]
    baseline = ("--baseline", tmp_path / "baseline.json")
    assert perfgate("accept", measure({"model": sound, **QUICK}).folder, *baseline).returncode == 0
    run = measure({"model": nan, **UNTIMED}, flags=baseline)
    assert run.status == 1 and "0% in the baseline" in run.check("outputs")["message"], run


@pytest.mark.usefixtures("onnxruntime")
def test_a_model_that_differs_from_itself_passes_and_says_so(measure, tmp_path):
    noise = write_onnx(tmp_path / "noise.onnx", [node("RandomNormalLike", ["x"], "y")])
    run = measure(pair("subject", noise, noise, min_cosine=0.99, min_snr="30dB"))
    check = run.check("outputs")
    assert check["status"] == "pass" and "from launch to launch" in run.done.stdout, run
    assert abs(check["evidence"]["own_cosine"]) < 0.2


@pytest.mark.usefixtures("onnxruntime")
def test_a_large_output_is_compared_to_its_last_value_and_not_kept(measure, tmp_path):
    for last in (1, 2):
        onnx_files.padded(tmp_path / f"{last}.onnx", 2**22 + 1, last)
    run = measure(pair("subject", tmp_path / "2.onnx", tmp_path / "1.onnx", tolerance="101%"))
    found = run.check("outputs")["evidence"]
    assert (found["difference"], found["inferences"]) == (1, 2), run
    assert sum(path.stat().st_size for path in run.folder.glob("cases/*/*")) < 2**20


@pytest.mark.usefixtures("onnxruntime")
def test_the_sides_stay_in_step_over_many_samples(measure, tmp_path):
    same, rectified = (
        write_onnx(tmp_path / f"{kind}.onnx", [node(kind, ["x"], "y")], 2)
        for kind in ("Identity", "Relu")
    )
    for number in range(1100):
        np.save(tmp_path / f"{number:04}.npy", np.float32([number, -1000 if number == 1050 else 1]))
    run = measure({**pair("subject", rectified, same), "samples": tmp_path / "*.npy"})
    found = run.check("outputs")["evidence"]
    assert (found["inferences"], Path(found["worst_sample"]).name) == (1100, "1050.npy"), run
    assert found["snr_db"] == pytest.approx(10 * np.log10((np.arange(1100) ** 2).sum() / 1e6 + 1))


def write_counter(path, step):
    """Gives what it has counted so far, which is 0 the first time whatever the step."""
    graph = Graph()
    start = Graph(beside=graph)
    zero = start.constant("zero", [0], INT32)
    start.operator(Op.ASSIGN_VARIABLE, [add_variable(start, "count"), zero], NO_TENSOR)
    once = schema.CallOnceOptionsT()
    once.initSubgraphIndex = 1
    graph.operator(Op.CALL_ONCE, [], NO_TENSOR, once)
    count = add_variable(graph, "count")
    old = graph.operator(Op.READ_VARIABLE, [count], graph.tensor("old", [1], INT32))
    steps = [old, graph.constant("step", [step], INT32)]
    new = graph.operator(Op.ADD, steps, graph.tensor("new", [1], INT32))
    given = graph.operator(Op.NEG, [old], graph.tensor("given", [1], INT32))
    graph.operator(Op.ASSIGN_VARIABLE, [count, new], NO_TENSOR)
    path.write_bytes(graph.finish([graph.tensor("unused", [1])], [given]))
    return path


def test_state_counts_and_is_not_taken_for_chance(measure, litert, tmp_path):
    litert("2.4.1")
    up, down = (write_counter(tmp_path / f"{step}.tflite", step) for step in (1, -1))
    run = measure(pair("subject", down, up, min_cosine=0.99))
    found = run.check("outputs")["evidence"]
    assert (run.status, found["cosine"], "own_cosine" in found) == (1, -1, False), run


def test_a_gpu_is_checked_against_the_cpu_with_no_other_side(measure, model, software_gpu):
    run = measure({"model": model("tiny_fallback"), "delegate": "gpu", **QUICK}, env=software_gpu)
    found = run.check("outputs")["evidence"]
    assert (run.status, found["against_cpu"]) == (0, True), run
    assert found["cosine"] > 0.99 and found["difference"] > 0


def test_genai_gives_its_logits(measure, onnxruntime, tmp_path):
    library("onnxruntime-genai", "0.18.0")
    sharp, flat = (genai_files.write_model(tmp_path / f"{s}", head_scale=s) for s in (1.5, 1.0))
    run = measure({"model": sharp, "against": {"model": flat}, "prompt_tokens": 8, **QUICK})
    found = run.check("outputs")["evidence"]
    assert found["snr_db"] == pytest.approx(20 * np.log10(2), abs=0.01), run
    assert (found["top1_agreement"], found["inferences"]) == (1, 16) and found["kl_divergence"] > 0


def test_a_comparison_that_the_link_broke_is_done_again(lab, measure, model):
    lab.add()
    lab.fail("drop", call=4, matching="--in-shell", after_bytes=2000)
    run = on_phones(measure, lab, pair("subject", model("layers_53"), model("layers_50")))
    assert (lab.faults_fired(), run.case["discarded"]) == (1, {"dropped": 1}), run
    assert run.check("outputs")["evidence"]["inferences"] == 4


def test_the_figures_of_int8_against_float_are_numpys(measure, corpus, litert, tmp_path):
    litert("2.4.1")
    paths = [corpus / f"models/tflite/vww_96_{kind}.tflite" for kind in ("int8", "float")]
    images = (block_images(40, 96) / 255).astype(np.float32)
    for number, image in enumerate(images):
        np.save(tmp_path / f"{number:02}.npy", image)
    run = measure({**pair("subject", *paths), "samples": tmp_path / "*.npy"})
    new, old = (answers_of(path, images) for path in paths)
    each = (new * old).sum(1) / np.linalg.norm(new, axis=1) / np.linalg.norm(old, axis=1)
    expected = {
        "cosine": (new * old).sum() / np.linalg.norm(new) / np.linalg.norm(old),
        "snr_db": 10 * np.log10((old**2).sum() / ((new - old) ** 2).sum()),
        "top1_agreement": (new.argmax(1) == old.argmax(1)).mean(),
        "worst_cosine": each.min(),
    }
    found = run.check("outputs")["evidence"]
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-5), run
    assert Path(found["worst_sample"]).name == f"{each.argmin():02}.npy"


def test_outputs_that_were_stored_whole_are_still_judged(perfgate, tmp_path):
    run = shutil.copytree(ROOT / "tests/fixtures/released/1/run", tmp_path / "stored")
    (folder,) = run.glob("cases/paired*")
    for side, values in (("new", [1, 2, 4.5]), ("old", [1, 2, 4])):
        content = np.array(values, np.float32).tobytes()
        output = {"name": "0", "type": "float32", "size_bytes": 12, "hex": content.hex()}
        (folder / f"{side}.outputs.json").write_text(json.dumps({"outputs": [output]}))
    case = json.loads((folder / "case.json").read_text())
    case["gates"]["outputs"] = {"tolerance": 0.1}
    case.pop("checksums", None)
    (folder / "case.json").write_text(json.dumps(case))
    cases = json.loads(perfgate("analyze", run, "--json").stdout)["cases"]
    (check,) = (check_of(case, "outputs") for case in cases if case["benchmark"] == "paired")
    assert (check["status"], check["evidence"]["difference"]) == ("fail", 0.125)
