"""`samples` and `dims`, on the real runtimes."""

import json
import shutil
from functools import partial

import flatbuffers
import numpy as np
import pytest
import yaml
from ai_edge_litert import schema_py_generated as schema
from android import bionic
from android.faults import settles
from android.runs import on_phones
from boards.rack import on_boards
from harness import check_of
from onnx_files import FLOAT, INT64, field, node, real_tensor
from runtime_parts import PTE, QUICK

pytest_plugins = ["runtime_parts", "android.fixtures", "boards.fixtures"]
pytestmark = pytest.mark.usefixtures("onnxruntime")

HALF, INT32, INTEGER_ATTRIBUTE = 10, 6, 2
REFUSED_LATER = 4  # a seed whose third generated input is the first to be 4
GRID = np.arange(6).reshape(2, 3)


def tensor(name, kind, shape):
    sizes = [field(1, field(2 if isinstance(size, str) else 1, size)) for size in shape]
    return field(1, name) + field(2, field(1, field(1, kind), field(2, b"".join(sizes))))


def cast(source, kind, target):
    return node(
        "Cast", [source], target, field(1, "to") + field(3, kind) + field(20, INTEGER_ATTRIBUTE)
    )


def save_model(path, graph, inputs, rows=1):
    """The graph may look rows up in `table`, and gives y."""
    graph += field(5, real_tensor((rows,), np.ones(rows, np.float32).tobytes()), field(8, "table"))
    graph += field(2, "net") + b"".join(field(11, tensor(*each)) for each in inputs)
    graph += field(12, field(1, "y") + field(2, field(1, field(1, FLOAT))))
    path.write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 17)))
    return path


def checker(path, kind, shape):
    """A model that fails unless its input x equals its input `expected`."""
    graph = cast("x", FLOAT, "real") + node("Sub", ["real", "expected"], "apart")
    graph += node("Abs", ["apart"], "far") + node("ReduceMax", ["far"], "farthest")
    graph += node("Ceil", ["farthest"], "whole") + cast("whole", INT64, "row")
    graph += node("Gather", ["table", "row"], "y")
    return save_model(path, graph, [("x", kind, shape), ("expected", FLOAT, ["rows", "columns"])])


@pytest.fixture
def benchmark(tmp_path):
    """A benchmark of a checker, and a folder of its own with a file for each dictionary."""

    def make(name, kind, shape, *samples, save=np.savez, **keys):
        folder = tmp_path / name
        folder.mkdir()
        for i, arrays in enumerate(samples):
            save(folder / f"{i}.npz", **arrays)
        model = checker(folder / "net.onnx", kind, shape)
        return {"name": name, "model": model, "samples": folder, **QUICK, **keys}

    return make


def given(x, expected=GRID, **more):
    return {"x": x, "expected": np.array(expected, np.float32), **more}


def test_arrays_as_people_save_them_reach_the_model(measure, benchmark):
    fractions = np.array([[0.1, -2.7, 1e-6]])
    cases = measure(
        benchmark(
            "whole",
            INT64,
            [2, 3],
            given(GRID),
            given(GRID.astype(np.int32), label="cat", score=0.5, other=np.array([{}])),
            given(np.asfortranarray(GRID)),
            given(GRID.astype(">i2")),
            given(GRID[None]),
            given(GRID > 2, GRID > 2),
        ),
        benchmark(
            "batch", FLOAT, ["n", 3], given(np.arange(3.0), [[0, 1, 2]]), save=np.savez_compressed
        ),
        benchmark("half", HALF, [1, 3], given(fractions, fractions.astype(np.float16))),
        benchmark("unequal", INT64, [2, 3], given(GRID), given(GRID), given(GRID + 1)),
    ).cases
    assert "unequal/2.npz" in cases.pop("unequal")["error"]
    assert {name: case.get("error") for name, case in cases.items()} == dict.fromkeys(cases)
    assert cases["whole"]["workload"]["samples"] == 6


def test_each_fault_names_the_file_and_the_input(measure, benchmark, tmp_path):
    faults = {
        "missing": (
            {"expected": GRID * 1.0, "X": GRID},
            "no array of that name (it has: expected, X)",
        ),
        "shape": (given(GRID.T), "has the shape [3, 2], but the model takes [n, 3]"),
        "type": (given(GRID / 2), "holds float64, but the model takes int32"),
        "range": (given(GRID << 32), "do not fit the model's int32"),
        "text": (given("words"), "convert it to numbers"),
        "cut": (given(GRID), "damaged or cut off"),
        "flipped": (given(GRID), "damaged in that array"),
    }
    benchmarks = [
        benchmark(name, INT32, ["n", 3], given(GRID), fault[0]) for name, fault in faults.items()
    ]
    whole = (tmp_path / "cut/1.npz").read_bytes()
    (tmp_path / "cut/1.npz").write_bytes(whole[:-30])
    (tmp_path / "flipped/1.npz").write_bytes(whole.replace(GRID.tobytes(), GRID[::-1].tobytes()))
    cases = measure(*benchmarks).cases
    for name, (_, words) in faults.items():
        assert f"{name}/1.npz': input 'x': " in cases[name]["error"]
        assert words in cases[name]["error"]


def test_dims_choose_samples_by_size_or_else_cut_and_pad_them(measure, benchmark):
    def row(length, size):
        return given(np.arange(1, length + 1), [[i + 1 if i < length else 0 for i in range(size)]])

    shape = ["batch", "length"]
    run = measure(
        benchmark("saved", INT64, shape, row(2, 2), row(4, 4), row(4, 4), dims={"length": [2, 4]}),
        benchmark(
            "ragged", INT64, shape, row(2, 4), row(4, 4), row(7, 4), dims={"length": 4, "batch": 2}
        )
        | {"gates": {"outputs": "off"}},
        benchmark("free", INT64, shape, row(2, 2), row(4, 4), row(7, 7)),
        benchmark("typo", INT64, shape, row(2, 2), dims={"lenght": 2}),
    )
    *cases, typo = run.result["cases"]
    assert (
        "no dynamic dimension 'lenght'; its dynamic dimensions are: batch, length, "
        in typo["error"]
    )
    assert [case.get("error") for case in cases] == [None] * 4
    assert cases[0]["id"] == "saved/host/delegate=none,threads=1,length=2"
    workloads = [case["workload"] for case in cases]
    assert [
        (each["samples"], each.get("fitted_samples", 0), each["shapes"]["x"]) for each in workloads
    ] == [(1, 0, [1, 2]), (2, 0, [1, 4]), (3, 3, [2, 4]), (3, 0, [1, 4])]


def test_padding_is_timed_but_is_no_answer(measure, tmp_path):
    """The model makes NaN of a zero."""
    model = save_model(
        tmp_path / "net.onnx", node("Div", ["x", "x"], "y"), [("x", FLOAT, [1, "n"])]
    )
    np.save(tmp_path / "short.npy", [[1.0, 2.0]])
    np.save(tmp_path / "long.npy", [[0.0, 1.0, 2.0, 3.0, 0.0]])
    run = measure({"model": model, "samples": tmp_path, "dims": {"n": 4}, **QUICK})
    assert run.case["workload"]["output_shapes"] == {"y": [1, 4]}
    found = run.check("outputs")["evidence"]
    assert (found["inferences"], found["non_finite"]) == (4, 2)


def test_positions_that_a_saved_mask_hides_are_in_no_measure(measure, tmp_path):
    """The models, of a fixed length, differ where x is negative."""
    inputs = [("x", FLOAT, [2, 3, 2]), ("attention_mask", INT64, [2, 3])]
    new, old = (
        save_model(tmp_path / f"{kind}.onnx", node(kind, ["x"], "y"), inputs)
        for kind in ("Abs", "Identity")
    )
    right, left = np.array([[1, 1, 0], [1, 0, 0]]), np.array([[0, 1, 1], [0, 0, 1]])
    for name, (mask, sound) in {
        "padded0": (right, right),
        "padded1": (left, left),
        "wrong": (right, left),
        "empty": (0 * left, left),
    }.items():
        np.savez(tmp_path / name, x=np.dstack([sound - 0.5] * 2), attention_mask=mask)
    gates = {"latency": "off", "peak_memory": "off", "outputs": {"min_cosine": 0.99}}
    common = {"model": new, "against": {"model": old}, "gates": gates, **QUICK}
    names = ("padded", "wrong", "empty")
    cases = measure(
        *({"name": n, "samples": tmp_path / f"{n}*.npz", **common} for n in names)
    ).cases
    padded, wrong, empty = (check_of(cases[name], "outputs") for name in names)
    assert (padded["status"], padded["evidence"]["masked_values"]) == ("pass", 4 * 6)
    assert "attention mask hides" in padded["message"]
    assert (wrong["status"], wrong["evidence"]["cosine"]) == ("fail", pytest.approx(-1 / 3))
    assert empty["status"] == "fail"


def test_the_fingerprint_follows_the_arrays_and_not_their_files(measure, benchmark):
    cases = measure(
        benchmark("first", INT64, [2, 3], given(GRID)),
        benchmark("same", INT64, [2, 3], given(GRID), save=np.savez_compressed),
        benchmark("other", INT64, [2, 3], given(GRID + 1, GRID + 1)),
    ).cases
    first, same, other = (case["workload"]["fingerprint"] for case in cases.values())
    assert first == same != other


def test_a_pattern_that_finds_nothing_is_refused_before_the_run(measure, model):
    run = measure({"model": model("lookup"), "samples": "data/*.npz"})
    assert run.status == 2 and "no .npz or .npy file at" in run.done.stderr


@pytest.mark.usefixtures("executorch")
def test_litert_and_executorch_take_samples(measure, model, perfgate, tmp_path):
    pte = json.loads(perfgate("inspect", PTE / "xnnpack.pte", "--json").stdout)
    for batch in (1, 5, 2):
        np.save(tmp_path / f"image{batch}.npy", np.ones((batch, 24, 24, 16)))
        np.savez(tmp_path / f"pte{batch}.npz", np.full(pte["inputs"][0]["shape"], batch / 2))
        np.savez(tmp_path / f"rows{batch}.npz", rows=np.full(8, batch))
    cases = measure(
        {"name": "batches", "model": model("any_batch"), "samples": tmp_path / "image*", **QUICK},
        {"name": "generated", "model": model("any_batch"), "dims": {"axis_0": 3}, **QUICK},
        {"name": "rows", "model": model("lookup"), "samples": tmp_path / "rows*", **QUICK},
        {"name": "pte", "model": PTE / "xnnpack.pte", "samples": tmp_path / "pte*", **QUICK},
    ).cases
    assert "rows5.npz': LiteRT could not run" in cases.pop("rows")["error"]
    assert {case["verdict"] for case in cases.values()} == {"pass"}
    assert cases["batches"]["workload"]["shapes"] == {"image": [2, 24, 24, 16]}
    assert cases["generated"]["workload"]["shapes"] == {"image": [3, 24, 24, 16]}
    assert cases["pte"]["workload"]["samples"] == 3


def test_init_and_run_give_a_voice_sound_inputs(perfgate, tmp_path):
    inputs = [("input", INT64, ["batch", "phonemes"]), ("input_lengths", INT64, ["batch"])]
    graph = node("Gather", ["table", "input"], "y")
    save_model(tmp_path / "voice.onnx", graph, [*inputs, ("scales", FLOAT, [3])], rows=40)
    shutil.copy(tmp_path / "voice.onnx", tmp_path / "old.onnx")
    for name, rate in (("voice", 16000), ("old", 8000)):
        about = {"audio": {"sample_rate": rate}, "inference": {"length_scale": 1.25}}
        (tmp_path / f"{name}.onnx.json").write_text(json.dumps(about))

    expected = {
        "dims": {"phonemes": 64},
        "inputs": {
            "input": {"range": [0, 39]},
            "input_lengths": {"size_of": "phonemes"},
            "scales": {"values": [0, 1.25, 0]},
        },
        "per_output": {"values": 16000, "unit": "second of audio"},
    }
    for flags in ((), ("--against", "old.onnx")):
        perfgate("init", "voice.onnx", "--force", *flags, cwd=tmp_path)
        (written,) = yaml.safe_load((tmp_path / "perfgate.yaml").read_text())["benchmarks"]
        assert {key: written[key] for key in expected} == expected
    assert written["against"]["per_output"]["values"] == 8000
    done = perfgate(
        "run", "voice.onnx", "--set", "max_time=1ms", "--set", "trace=false", "--json", cwd=tmp_path
    )
    assert done.returncode == 0, done.stdout
    assert json.loads(done.stdout)["cases"][0]["workload"]["output_shapes"] == {"y": [1, 64]}

    for scale in (None, "1.25"):
        (tmp_path / "voice.onnx.json").write_text(
            json.dumps({"inference": {"length_scale": scale}})
        )
        warning = perfgate("init", "voice.onnx", "--force", cwd=tmp_path).stderr
        assert "voice.onnx.json: inference.length_scale is not a number" in warning

    (tmp_path / "voice.onnx.json").write_text('{"audio": {"sample_rate": 16000},}')
    warning = perfgate("init", "voice.onnx", "--force", cwd=tmp_path).stderr
    assert "voice.onnx.json" in warning and "its sample rate is unknown" in warning


def test_values_and_size_of_reach_the_model(measure, benchmark):
    def generated(name, request, expected):
        keys = {"inputs": {"x": request, "expected": {"values": expected}}, "dims": {"columns": 4}}
        made = benchmark(name, INT64, [1, "columns"], **keys)
        del made["samples"]
        return made

    cases = measure(
        generated("values", {"values": [7, 8]}, [7, 8, 7, 8]),
        generated("size", {"size_of": "columns"}, 4),
        generated("uneven", {"values": [1, 2, 3]}, 1),
    ).cases
    assert "is not a multiple of" in cases.pop("uneven")["error"]
    assert {case["verdict"] for case in cases.values()} == {"pass"}


def test_a_length_that_the_config_leaves_alone_is_the_sequences(measure, tmp_path):
    inputs = [("tokens", INT64, ["batch", "phonemes"]), ("input_lengths", INT64, ["batch"])]
    graph = node("ConstantOfShape", ["input_lengths"], "y")
    common = {"model": save_model(tmp_path / "voice.onnx", graph, inputs), "dims": {"phonemes": 37}}
    chosen = {"input_lengths": {"range": [5, 5]}}
    cases = measure(
        {"name": "alone", **common, **QUICK}, {"name": "set", "inputs": chosen, **common, **QUICK}
    ).cases
    assert cases["alone"]["workload"]["output_shapes"] == {"y": [37]}
    assert cases["set"]["workload"]["output_shapes"] == {"y": [5]}


def test_a_quantised_input_is_timed_on_the_integers_of_stored_runs(measure, model, tmp_path):
    """As real values, its range would reach far past the table that it looks up."""
    content = schema.ModelT.InitFromPackedBuf(model("lookup").read_bytes(), 0)
    graph, quantisation = content.subgraphs[0], schema.QuantizationParametersT()
    quantisation.scale, quantisation.zeroPoint = [0.001], [0]
    graph.tensors[graph.inputs[0]].quantization = quantisation
    builder = flatbuffers.Builder()
    builder.Finish(content.Pack(builder), file_identifier=b"TFL3")
    (tmp_path / "net.tflite").write_bytes(builder.Output())
    common = {"model": tmp_path / "net.tflite", "inputs": {"rows": {"range": [0, 3]}}, **QUICK}
    cases = measure(
        {"name": "timed", "gates": {"outputs": "off"}, **common}, {"name": "compared", **common}
    ).cases
    assert {case["verdict"] for case in cases.values()} == {"pass"}
    assert "could not run" in check_of(cases["compared"], "outputs")["because"][0]


def test_further_generated_inputs_that_a_model_refuses_are_no_error(measure, tmp_path):
    """One row in five is past the end of the short table."""
    short, long = (
        save_model(
            tmp_path / f"{n}.onnx", node("Gather", ["table", "x"], "y"), [("x", INT64, [1])], n
        )
        for n in (4, 5)
    )
    gates = {"latency": "off", "peak_memory": "off"}
    common = {"inputs": {"x": {"range": [0, 4]}}, "seed": REFUSED_LATER, "gates": gates, **QUICK}
    cases = measure(
        {"name": "alone", "model": short, **common},
        {"name": "old", "model": long, "against": {"model": short}, **common},
        {"name": "new", "model": short, "against": {"model": long}, **common},
    ).cases
    checks = [check_of(case, "outputs") for case in cases.values()]
    assert {case["verdict"] for case in cases.values()} == {"pass"}
    assert [check["status"] for check in checks] == ["pass", "pass", "warn"]
    assert all("out of data bounds" in check["because"][0] for check in checks)
    assert "rejected some generated inputs" in checks[1]["message"]
    assert checks[1]["evidence"]["cosine"] == 1


def check_rows_are_timed(run, model, folder, **keys):
    """The model fails on a row past 3. That sample is not the one that warms it up."""
    for name, rows in {"sound1": 1, "sound2": 2, "wrong": 5}.items():
        np.savez(folder / f"{name}.npz", rows=np.full(8, rows))
    common = {"model": model("lookup"), **QUICK, **keys}
    cases = run(
        {"name": "sound", "samples": folder / "sound*.npz", **common},
        {"name": "all", "samples": folder / "*.npz", "gates": {"outputs": "off"}, **common},
    ).cases
    assert (cases["sound"]["verdict"], cases["sound"]["workload"]["samples"]) == ("pass", 2)
    assert "wrong.npz': LiteRT could not run" in cases["all"]["error"]


@pytest.mark.parametrize("abi", [None, *bionic.PROCESSORS])
def test_samples_are_timed_on_a_phone(abi, lab, measure, model, tmp_path):
    phone = bionic.add_phone(lab, abi) if abi else lab.add()
    target = {"probe": {abi: bionic.emulation(phone, tmp_path)}} if abi == "arm64-v8a" else {}
    before, keys = phone.snapshot(), {"library": bionic.litert(abi)} if abi else {}
    check_rows_are_timed(partial(on_phones, measure, lab, target=target), model, tmp_path, **keys)
    settles(phone, before)


def test_samples_are_timed_on_a_board(rack, measure, model, tmp_path):
    board = rack.add()
    before = board.snapshot()
    check_rows_are_timed(partial(on_boards, measure, rack), model, tmp_path)
    settles(board, before)


def test_sides_that_take_turns_reach_samples_that_one_alone_does_not(measure, model, tmp_path):
    for i in range(40):
        np.savez(tmp_path / f"{i:02}.npz", rows=np.full(8, 5 if i == 39 else 1))
    common = {"model": model("lookup"), "samples": tmp_path, "gates": {"outputs": "off"}, **QUICK}
    turns = {"against": {"delegate": "none"}, "sampling": {"max_time": "60s"}}
    cases = measure({"name": "alone", **common}, {"name": "turns", **common, **turns}).cases
    assert cases["alone"]["verdict"] == "pass"
    assert "39.npz': LiteRT could not run" in cases["turns"]["error"]
