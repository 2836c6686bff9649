"""Where outputs diverge, the node with the shuffled weights is named; and the trade is shown."""

import shutil

import numpy as np
import pytest
from browser import PHONE, visit
from gguf_files import NEW_BUILD, OLD_BUILD, gguf, libllama, write_llama  # noqa: F401
from harness import check_of
from onnx_files import FLOAT, field, node, value
from runtime_parts import PTE, QUICK, library

pytest_plugins = ["runtime_parts"]

WIDTH, LAYERS, ROWS = 32, 4, 4


def write_onnx(path, shuffled=None, noise=0, spoilt=None, kept=1):
    """Layers of a MatMul and a Tanh, whose weights lie in another file."""
    random = np.random.default_rng(0)
    weights = random.standard_normal((LAYERS, WIDTH, WIDTH)) / WIDTH**0.5
    weights *= kept * (1 + noise * random.standard_normal(weights.shape))
    if shuffled is not None:
        random.shuffle(weights[shuffled].reshape(-1))
    if spoilt is not None:
        weights[spoilt, 0, 0] = np.nan
    graph, last, size = field(2, "net"), "x", 4 * WIDTH * WIDTH
    for layer in range(LAYERS):
        place = {"location": f"{path.stem}.bin", "offset": str(layer * size), "length": str(size)}
        entries = [field(13, field(1, key), field(2, text)) for key, text in place.items()]
        kind = field(1, WIDTH) * 2 + field(2, FLOAT) + field(14, 1)
        graph += field(5, kind, field(8, f"w{layer}"), *entries)
        graph += node("MatMul", [last, f"w{layer}"], f"<product {layer}>")
        graph += node("Tanh", [f"<product {layer}>"], last := f"y{layer}")
    graph += field(11, value("x", (ROWS, WIDTH))) + field(12, value(last, (ROWS, WIDTH)))
    path.write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 17)))
    path.with_suffix(".bin").write_bytes(weights.astype("<f4").tobytes())
    return path


def first_node(case):
    return check_of(case, "outputs")["evidence"].get("first_node")


@pytest.fixture(scope="module")
def sweep(measure, onnxruntime, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    changes = {
        "rounded": {"noise": 0.02},
        "shuffled": {"noise": 0.02, "shuffled": 2},
        "spoilt": {"spoilt": 1},
    }
    models = [write_onnx(folder / f"{name}.onnx", **how) for name, how in changes.items()]
    against = {"model": write_onnx(folder / "float.onnx")}
    gates = {"outputs": {"min_cosine": 0.98}, "latency": "off"}
    return measure({"model": models, "against": against, "gates": gates, **QUICK})


def test_onnx_runtime_names_the_node_only_after_a_divergence(sweep):
    rounded, shuffled, spoilt = map(first_node, sweep.result["cases"])
    assert rounded is None
    assert (shuffled["node"], shuffled["type"]) == ("<product 2>", "MatMul")
    assert shuffled["difference"] > 1 > 0.1 > shuffled["difference_before"] > 0
    assert (spoilt["node"], "difference" in spoilt) == ("<product 1>", False)
    assert "first diverge at node <product 2> (MatMul)" in sweep.done.stdout


def test_the_page_plots_the_trade_and_shows_the_node(sweep, browser):
    (trade,) = sweep.result["trades"]
    failing = {option["name"] for option in trade["options"] if option.get("fails")}
    assert failing == {"shuffled.onnx"}
    with visit(browser, sweep.folder / "report.html", **PHONE) as page:
        stars = page.locator(".trade figure text.unbeaten")
        stars.first.wait_for()
        assert stars.count() == sum(option["is_unbeaten"] for option in trade["options"])
        assert page.locator(".trade figure .hot").count() == len(failing)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
        page.locator(".trade a", has_text="shuffled").click()
        assert "<product 2> (MatMul)" in page.locator(".shown").first.inner_text()


def test_an_old_onnx_runtime_finds_the_external_weights_too(measure, tmp_path):
    new, old = write_onnx(tmp_path / "new.onnx", shuffled=0), write_onnx(tmp_path / "old.onnx")
    runtime = {"library": library("onnxruntime", "1.19.2"), **QUICK}
    run = measure({"model": new, "against": {"model": old}, **runtime})
    assert first_node(run.case)["node"] == "<product 0>", run


def test_another_sample_is_tried_where_the_worst_shows_no_node(measure, onnxruntime, tmp_path):
    """The two halves of the model never meet. One is noisy throughout, and one has a bad layer."""
    left = np.arange(WIDTH) < WIDTH // 2
    noise = np.where(left, np.c_[[0.08, 0.09, 0.22, 0.7]], np.c_[[0, 0.45, 0, 0]])[:, None]
    values = np.random.default_rng(0).standard_normal((ROWS, WIDTH), np.float32)
    np.save(tmp_path / "noisy.npy", values * left)
    np.save(tmp_path / "telling.npy", values * ~left)
    halves = left == left[:, None]
    new = write_onnx(tmp_path / "new.onnx", noise=noise, kept=halves)
    old = write_onnx(tmp_path / "old.onnx", kept=halves)
    sides = {"model": new, "against": {"model": old}, "gates": {"outputs": {"min_cosine": 0.99}}}
    alone = measure({**sides, "samples": tmp_path / "noisy.npy", **QUICK})
    assert "little by little" in first_node(alone.case).get("unknown_because", ""), alone
    both = measure({**sides, "samples": tmp_path / "*.npy", **QUICK})
    assert both.check("outputs")["evidence"]["worst_sample"].endswith("noisy.npy")
    assert first_node(both.case).get("node") == "<product 1>", both


def shuffle_tflite(source, path, operator):
    from ai_edge_litert import schema_py_generated as schema

    content = bytearray(source.read_bytes())
    model = schema.Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    tensor = graph.Tensors(graph.Operators(operator).Inputs(1))
    weights = model.Buffers(tensor.Buffer()).DataAsNumpy()
    is_float = tensor.Type() == schema.TensorType.FLOAT32
    np.random.default_rng(0).shuffle(weights.view(np.float32) if is_float else weights)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(("runtime", "kind"), [("litert", "int8"), ("tflite", "float")])
def test_a_tflite_file_has_its_node_named(measure, corpus, request, tmp_path, runtime, kind):
    find = request.getfixturevalue
    side = {"library": find("litert")("2.4.1") if runtime == "litert" else find("classic")}
    folder = corpus / "models/tflite"
    new = shuffle_tflite(folder / f"vww_96_{kind}.tflite", tmp_path / "new.tflite", 6)
    against = {"model": folder / "vww_96_float.tflite"}
    gates = {"outputs": {"min_snr": "60dB"}}
    side |= {"runtime": runtime, "model": new, "against": against, "gates": gates}
    run = measure({**side, **QUICK})
    found = first_node(run.case)
    assert (found.get("node"), found.get("type")) == ("6", "CONV_2D"), run


@pytest.mark.usefixtures("model")
def test_tensors_that_share_a_name_do_not_crash_litert(measure, models):
    against = {"model": models / "costlier_17.tflite"}
    run = measure({"model": models / "fallback.tflite", "against": against, **QUICK})
    assert "crashed" not in first_node(run.case).get("unknown_because", ""), run


@pytest.mark.parametrize(("build", "weight"), [(OLD_BUILD, "ffn_up"), (NEW_BUILD, "attn_v")])
def test_llama_cpp_names_the_matrix(measure, libllama, tmp_path, build, weight):  # noqa: F811
    new = write_llama(tmp_path / "new.gguf", kind="Q8_0", kinds={weight: "F32"})
    tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(new, "r+").tensors}
    np.random.default_rng(0).shuffle(tensors[f"blk.1.{weight}.weight"].data.reshape(-1))
    against = {"model": write_llama(tmp_path / "old.gguf")}
    short = {"prompt_tokens": 2, "context": 64, "gates": {"outputs": {"min_cosine": 0.999}}}
    run = measure({"model": new, "against": against, "library": libllama(build), **short, **QUICK})
    found = first_node(run.case)
    assert (found.get("node"), found.get("type")) == (f"{weight}-1", "MUL_MAT"), run


@pytest.mark.usefixtures("executorch")
def test_a_runtime_that_shows_no_tensors_is_said_to_and_still_fails(measure, tmp_path):
    weights = bytearray((PTE / "external.ptd").read_bytes())
    weights[-64:] = np.full(16, 50, "<f4").tobytes()
    (tmp_path / "new.ptd").write_bytes(weights)
    shutil.copy(PTE / "external.pte", tmp_path)
    new = {"path": tmp_path / "external.pte", "weights": tmp_path / "new.ptd"}
    old = {"path": PTE / "external.pte", "weights": PTE / "external.ptd"}
    gates = {"outputs": {"min_snr": "60dB"}}
    run = measure({"model": new, "against": {"model": old}, "gates": gates, **QUICK})
    assert run.check("outputs")["status"] == "fail", run
    assert (
        "executorch does not expose the model's intermediate tensors"
        in first_node(run.case)["unknown_because"]
    )
