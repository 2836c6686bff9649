"""Every .tflite file of the corpus, in one config, ends in a result or a clear error."""

import pytest
from harness import check_of

FALLBACKS = {
    "composite_offset_buffers": {"STABLEHLO_COMPOSITE"},
    "face_detection_short_fp16": set(),
    "kws_ambiq_int8": {"AVERAGE_POOL_2D", "SOFTMAX"},
    "mobilenet_v1_025_128_uint8": {"AVERAGE_POOL_2D", "SOFTMAX"},
    "mobilenet_v1_025_224_float": {"SQUEEZE"},
    "nested_while": {"WHILE", "EQUAL"},
    "selfie_segmentation_custom_op": set(),
    "vww_96_float": set(),
    "vww_96_int8": {"AVERAGE_POOL_2D", "SOFTMAX"},
}
ERRORS = {
    "audio_frontend_custom_ops": "unresolved custom op: SignalWindow",
    "dynamic_shapes": "could not run the model on these inputs",
    "mobilenet_v1_025_128_edgetpu": "unresolved custom op: edgetpu-custom-op",
    "person_detect_int8": "invalid quantization parameters",
    "person_detect_vela": "unresolved custom op: ethos-u",
}


@pytest.fixture(scope="module")
def run(measure, corpus, litert):
    litert("2.4.1")
    paths = sorted((corpus / "models/tflite").glob("*.tflite"))
    benchmarks = [{"name": path.stem, "model": path} for path in paths]
    return measure(*benchmarks, sampling={"max_time": "20ms"})


def test_all_fourteen_are_reported(run):
    assert run.status == 3
    assert run.cases.keys() == FALLBACKS.keys() | ERRORS.keys()


@pytest.mark.parametrize("name", FALLBACKS)
def test_a_model_that_runs_has_its_known_fallbacks(run, name):
    assert run.cases[name]["verdict"] == "pass"
    operators = check_of(run.cases[name], "delegate_fallback")["evidence"]["operators"]
    assert {entry["name"] for entry in operators} == FALLBACKS[name]


@pytest.mark.parametrize("name", ERRORS)
def test_a_model_that_cannot_run_says_why(run, name):
    assert run.cases[name]["verdict"] == "error"
    assert ERRORS[name] in run.cases[name]["error"]
    assert "npu_registry" not in run.cases[name]["error"]


def test_the_classic_runtime_names_the_same_fallbacks(run, measure, corpus, classic):
    def placement(case):
        found = check_of(case, "delegate_fallback")["evidence"]
        nodes = sorted(
            (each["name"], each["subgraph"], each["node"]) for each in found["operators"]
        )
        return nodes, found["partitions"], case["workload"]["shapes"]

    side = {"runtime": "tflite", "library": classic}
    folder = corpus / "models/tflite"
    benchmarks = [{"name": name, "model": folder / f"{name}.tflite", **side} for name in run.cases]
    cases = measure(*benchmarks, sampling={"max_time": "1ms"}).cases
    for name in FALLBACKS:
        assert placement(cases[name]) == placement(run.cases[name]), name
    for name, words in ERRORS.items():
        assert words in cases[name]["error"]
