"""An ONNX model's external data is found from the model itself."""

import json

import pytest
from android.runs import on_phones
from onnx_files import matmul
from runtime_parts import QUICK

pytest_plugins = ["runtime_parts", "android.fixtures"]

PLACES = ["initializer", "constant", "subgraph"]


@pytest.mark.parametrize("place", PLACES)
def test_it_counts_towards_the_size(measure, perfgate, tmp_path, place):
    model = tmp_path / "net.onnx"
    weights = matmul(model, "data/w.bin", place, padding=200_000)
    whole = model.stat().st_size + weights.stat().st_size
    run = measure(
        {"name": "static", "runtime": "static", "model": model},
        {"name": "listed", "runtime": "static", "model": {"path": model, "weights": weights}},
        {"name": "command", "command": ["true", "{model}"], "model": model, **QUICK},
        gates={"model_size": {"budget": "100KB"}},
    )
    for case in run.cases.values():
        assert (case["verdict"], case["facts"]["model_size_bytes"]) == ("fail", whole), run
    (case,) = json.loads(perfgate("analyze", model, "--json", cwd=tmp_path).stdout)["cases"]
    assert case["facts"]["model_size_bytes"] == whole


@pytest.mark.usefixtures("onnxruntime")
@pytest.mark.parametrize("place", PLACES)
def test_equal_graphs_with_other_weights_are_not_the_same(measure, tmp_path, place):
    new = tmp_path / "new/net.onnx"
    for name, padding in (("new", 0), ("twin", 0), ("other", 4)):
        matmul(tmp_path / name / "net.onnx", place=place, padding=padding)
    run = measure(
        *(
            {"name": name, "model": new, "against": {"model": tmp_path / name / "net.onnx"}} | QUICK
            for name in ("twin", "other")
        ),
        flags=["--skip-unchanged"],
    )
    assert not any("error" in case for case in run.cases.values()), run
    assert [name for name, case in run.cases.items() if "unchanged" in case] == ["twin"]


def test_it_reaches_a_phone_in_its_own_folder(lab, measure, tmp_path):
    lab.add()
    matmul(tmp_path / "net.onnx", "data/w.bin")
    command = ["sh", "-c", 'test -s "$(dirname "$0")/data/w.bin"', "{model}"]
    run = on_phones(measure, lab, {"command": command, "model": tmp_path / "net.onnx", **QUICK})
    assert run.status == 0, run


@pytest.mark.parametrize(
    ("location", "content", "status", "words"),
    [
        ("w.bin", None, 2, "keeps weights in 'w.bin', which is missing"),
        ("../w.bin", "", 2, "outside its own folder"),
        ("w.bin", "version https://git-lfs.github.com/spec/v1\n", 3, "is a Git LFS pointer"),
    ],
)
def test_weights_that_cannot_be_counted_are_no_pass(
    measure, tmp_path, location, content, status, words
):
    (tmp_path / "models").mkdir()
    weights = matmul(tmp_path / "models/net.onnx", location)
    weights.unlink() if content is None else weights.write_text(content)
    run = measure({"runtime": "static", "model": tmp_path / "models/net.onnx"})
    assert run.status == status and words in " ".join(repr(run).split()), run
