"""A model is timed at sizes that someone chose, and the result says which."""

import pytest
from makers import reader
from onnx_files import field, node, value
from runtime_parts import PTE, QUICK

pytest_plugins = ["runtime_parts"]


def write_tflite(path, shape, models):
    schema = reader("ai_edge_litert.schema_py_generated")
    model = schema.ModelT.InitFromPackedBuf((models / "any_batch.tflite").read_bytes(), 0)
    for tensor in model.subgraphs[0].tensors:
        if tensor.shapeSignature is not None and tensor.shapeSignature[0] < 0:
            tensor.shapeSignature = shape
    builder = reader("flatbuffers").Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())


def write_onnx(path, shape, _models):
    sizes = [max(size, 0) for size in shape]
    graph = node("Relu", ["image"], "out") + field(2, "net")
    graph += field(11, value("image", sizes)) + field(12, value("out", sizes))
    path.write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 13)))


@pytest.mark.usefixtures("model", "onnxruntime")
@pytest.mark.parametrize(("suffix", "write"), [("tflite", write_tflite), ("onnx", write_onnx)])
def test_only_the_batch_has_a_default(measure, models, tmp_path, suffix, write):
    batched, wide = tmp_path / f"batched.{suffix}", tmp_path / f"wide.{suffix}"
    write(batched, [-1, 24, 24, 16], models)
    write(wide, [-1, -1, 24, 16], models)
    cases = measure(
        {"name": "batch", "model": batched, **QUICK},
        {"name": "open", "model": wide, **QUICK},
        {"name": "given", "model": wide, "inputs": {"image": {"shape": [2, 9, 24, 16]}}, **QUICK},
    ).cases
    assert "{'image': {shape: [1, SIZE, 24, 16]}}" in cases["open"]["error"]
    for name, shape in [("batch", [1, 24, 24, 16]), ("given", [2, 9, 24, 16])]:
        workload = cases[name]["workload"]
        assert cases[name]["verdict"] == "pass"
        assert (workload["shapes"], workload["dynamic_inputs"]) == ({"image": shape}, ["image"])


def test_benchmark_model_is_not_left_to_guess(measure, models, tmp_path):
    write_tflite(tmp_path / "wide.tflite", [-1, -1, 24, 16], models)
    tool = {"runtime": "benchmark-model", "program": "/bin/true", "model": tmp_path / "wide.tflite"}
    assert "--input_layer_shape" in measure(tool).case["error"]


@pytest.mark.usefixtures("executorch")
def test_executorch_states_its_shapes(measure, perfgate):
    shapes = measure({"model": PTE / "xnnpack.pte", **QUICK}).case["workload"]["shapes"]
    shown = perfgate("inspect", PTE / "xnnpack.pte").stdout.replace(" ", "")
    assert str(shapes["0"]).replace(" ", "") in shown


@pytest.mark.usefixtures("onnxruntime")
def test_inputs_that_do_not_fit_each_other_are_listed(measure, tmp_path):
    graph = node("Add", ["ids", "mask"], "out") + field(2, "net") + field(12, value("out", [0, 0]))
    graph += field(11, value("ids", [0, 0])) + field(11, value("mask", [0, 0]))
    model = tmp_path / "pair.onnx"
    model.write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 13)))
    ids = {"ids": {"shape": [2, 16]}}
    cases = measure(
        {"name": "one", "model": model, "inputs": ids, **QUICK},
        {"name": "both", "model": model, "inputs": {**ids, "mask": {"shape": [2, 8]}}, **QUICK},
    ).cases
    assert cases["one"]["workload"]["shapes"] == {"ids": [2, 16], "mask": [2, 16]}
    cause, shapes = cases["both"]["error"].splitlines()[:2]
    assert "Attempting to broadcast" in cause and "was false" not in cause
    assert "ids [2, 16], mask [2, 8], where the model declares ids [d0, d1], mask [" in shapes
