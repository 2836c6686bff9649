"""Every model of the corpus and the fixtures, against what its makers' readers find in it."""

import json
import subprocess
from collections import Counter

import makers
import pytest
from harness import run_perfgate
from makers import FIXTURES

SUFFIXES = {".tflite", ".pte", ".bpte", ".ptd", ".tosa", ".vgf", ".etrecord", ".onnx"}
# Arm's installable reader knows only the numbering of version 1.
OLD_TOSA = "conv2d_int8_v080.tosa"


def inspect(*arguments):
    done = run_perfgate("inspect", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module", params=["fixtures", "corpus"])
def read(request):
    """{path: what inspect finds}"""
    folder = FIXTURES if request.param == "fixtures" else request.getfixturevalue("corpus")
    return {path: inspect(path, "--nodes") for path in folder.rglob("*") if path.suffix in SUFFIXES}


def of_format(read, name):
    found = {path: model for path, model in read.items() if model["format"] == name}
    assert found
    return found.items()


def test_every_model_is_read_as_its_own_format(read):
    assert {path.suffix for path in read} == SUFFIXES
    for path, model in read.items():
        assert model["format"] == path.suffix[1:].replace("bpte", "pte")
        assert sum(model["operators"].values()) == model["operator_count"]


@pytest.mark.parametrize("name", ["tflite", "pte", "tosa", "onnx"])
def test_operators_agree_with_the_makers_reader(read, name):
    for path, model in of_format(read, name):
        if path.name != OLD_TOSA:
            assert model["operators"] == getattr(makers, name)(path.read_bytes()), path


def test_a_ptes_memory_and_xnnpack_payloads_agree_with_it_too(read):
    for path, model in of_format(read, "pte"):
        content = path.read_bytes()
        assert model["planned_memory_bytes"] == makers.pte_planned_bytes(content), path
        inside = [r["operators"] for r in model["delegates"] if r["backend"] == "XnnpackBackend"]
        payloads = makers.pte_payloads(content, "XnnpackBackend")
        assert inside == [makers.xnnpack(payload) for payload in payloads], path


def test_a_vgfs_version_and_ends_agree_with_arms_dump(read):
    program = makers.READERS / "vgf_lib/binaries/bin/vgf_dump"
    if not program.exists():
        pytest.skip("vgf_dump is not installed; run ci/setup --tests")
    compared = 0
    for path, model in of_format(read, "vgf"):
        # It refuses the unaligned sections of 0.3, for which the next test has Arm's graph.
        if model["version"].startswith("0.3."):
            continue
        dump = json.loads(subprocess.check_output([program, "-i", path]))
        assert model["version"] == "{major}.{minor}.{patch}".format(**dump["header"])
        for side in ("inputs", "outputs"):
            shapes = [
                dump["resources"][end["mrt_index"]]["shape"] for end in dump["model_sequence"][side]
            ]
            assert [end["shape"] for end in model[side]] == shapes
        compared += 1
    assert compared


def arms_nodes(corpus, name):
    shown = json.loads((corpus / f"models/explorer/{name}.graph.json").read_text())
    return shown["graphs"][0]["nodes"]


def test_a_vgfs_operators_and_edges_are_those_of_arms_adapter(corpus):
    ours = inspect(corpus / "models/vgf/vww_v030.vgf", "--nodes")["subgraphs"][0]
    names = {node["name"].replace("_", "") for node in ours}
    theirs = [node for node in arms_nodes(corpus, "vww_v030") if node["label"].upper() in names]
    assert [n["name"].replace("_", "") for n in ours] == [n["label"].upper() for n in theirs]
    places = {node["id"]: index for index, node in enumerate(theirs)}
    for node, shown in zip(ours, theirs, strict=True):
        sources = {places.get(edge["sourceNodeId"]) for edge in shown["incomingEdges"]}
        assert set(node["from"]) == sources - {None}
    assert len(ours) == 168


def test_a_ptes_ids_and_edges_are_those_of_arms_adapter(corpus):
    ours = inspect(corpus / "models/pte/ethos_u55_mv2_11_parts.pte", "--nodes")["subgraphs"][0]
    theirs = {node["id"]: node for node in arms_nodes(corpus, "ethos_u55_mv2_11_parts")}
    ids = {node["id"] for node in ours}
    for node in ours:
        sources = {edge["sourceNodeId"] for edge in theirs[node["id"]]["incomingEdges"]}
        assert {ours[index]["id"] for index in node["from"]} == sources & ids
        assert node["name"] == theirs[node["id"]]["label"]
    assert len(ours) == 53


def test_the_old_tosa_numbering(corpus):
    model = inspect(corpus / "models/tosa" / OLD_TOSA)
    assert model["operators"] == Counter(["CONST", "CONST", "CONV2D", "RESCALE"])
    assert (model["version"], model["inputs"][0]["type"]) == ("0.80.0", "int8")


@pytest.mark.parametrize(
    ("name", "backend"),
    [
        ("tflite/person_detect_vela.tflite", "Ethos-U"),
        ("tflite/mobilenet_v1_025_128_edgetpu.tflite", "Edge TPU"),
        ("pte/qnn_llama_29_methods.pte", "QnnBackend"),
        ("pte/vgf_mv2.pte", "VgfBackend"),
    ],
)
def test_regions_name_their_backend(corpus, name, backend):
    assert {region["backend"] for region in inspect(corpus / "models" / name)["delegates"]} == {
        backend
    }
