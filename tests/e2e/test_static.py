"""Models judged and compared by their files alone, and the export for Model Explorer."""

import json
import shutil

import pytest
from harness import REPORTS
from makers import FIXTURES
from test_model_profiles import ETDUMP, ONNX, ORT, PTE, RECORD, VELA, analyze
from test_model_readers import inspect

SPLIT_REPORTS = sorted(VELA.glob("ethos_split_*"))


def words_of(check):
    return "\n".join([check["message"], *check["because"], check.get("next", "")])


def gated(tmp_path, gates, *arguments):
    (tmp_path / "gates.yaml").write_text(json.dumps({"gates": gates}))
    return analyze(*arguments, "--config", tmp_path / "gates.yaml")


def test_a_split_ethos_region_fails_and_names_what_lies_between(corpus):
    old, new = (corpus / f"models/pte/ethos_u55_mv2{end}.pte" for end in ("", "_11_parts"))
    found = analyze(new, "--against", old)
    check = found.check("delegate_fallback")
    assert (found.status, check["status"]) == (1, "fail")
    assert check["evidence"]["between_regions"] == {
        "aten::add": 10,
        "cortex_m::dequantize_per_tensor": 20,
        "cortex_m::quantize_per_tensor": 10,
    }
    assert "split the delegated part of the model: 10 aten::add" in words_of(check)
    assert check["next"].startswith("aten::add splits the delegated part")
    assert found.check("partitions")["message"].endswith(
        "11 separate parts of the model on the delegate (up from 1)"
    )
    assert analyze(old, "--against", new).status == 0


def test_cortex_m_kernels_are_no_fallback(corpus):
    evidence = analyze(corpus / "models/pte/cortex_m_kws.pte").check("delegate_fallback")[
        "evidence"
    ]
    assert {part["name"] for part in evidence["operators"]} == {"dim_order_ops::_clone_dim_order"}


@pytest.mark.parametrize(
    ("name", "words"),
    [("person_detect_int8", "compile the model for ethos-u"), ("vww_96_float", "a float model")],
)
def test_a_tflite_file_that_missed_vela_fails(corpus, name, words):
    folder = corpus / "models/tflite"
    found = analyze(folder / f"{name}.tflite", "--against", folder / "person_detect_vela.tflite")
    assert found.status == 1 and words in found.check("delegate_fallback")["next"]


@pytest.mark.parametrize(
    ("new", "old", "words"),
    [
        (PTE / "ethos_split.pte", PTE / "ethos.pte", "aten::topk splits the delegated part"),
        (PTE / "ethos_float.pte", PTE / "ethos.pte", "a float model cannot run on the NPU"),
        (PTE / "portable.pte", PTE / "xnnpack.pte", "nothing was delegated to xnnpack"),
        (PTE / "fallback.pte", PTE / "xnnpack.pte", "aten::native_group_norm, aten::cumsum"),
        (RECORD / "fallback.etrecord", RECORD / "xnnpack.etrecord", "in scan, at ci/export_fix"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_worse_export_fails_with_its_own_advice(new, old, words):
    found = analyze(new, "--against", old)
    assert found.status == 1 and words in words_of(found.check("delegate_fallback"))
    assert analyze(new, "--against", new).status == 0


def test_a_pass_of_two_files_says_that_nothing_was_timed(perfgate):
    model = FIXTURES / "tflite/lookup.tflite"
    done = perfgate("analyze", model, "--against", model)
    assert done.returncode == 0 and "nothing was timed" in done.stdout


def test_a_model_alone_only_warns():
    found = analyze(PTE / "portable.pte")
    assert (found.status, found.check("delegate_fallback")["status"]) == (0, "warn")
    assert "fix the export" in found.check("delegate_fallback")["next"]


def test_a_file_that_leaves_placement_to_the_runtime_is_no_evidence_of_it(tmp_path):
    model = FIXTURES / "tflite/lookup.tflite"
    assert analyze(model).check("delegate_fallback")["status"] == "not_checked"
    assert gated(tmp_path, {"delegate_fallback": {"allow": []}}, model).status == 3


@pytest.mark.parametrize(
    ("gates", "status"),
    [
        (
            {
                "delegate_fallback": {
                    "allow": ["topk", "quantize_per_tensor", "dequantize_per_tensor"]
                }
            },
            0,
        ),
        ({"delegate_fallback": {"allow": ["aten::topk"]}}, 1),
        ({"delegate_fallback": False, "latency": {"budget": "1ms"}}, 0),
        ({"delegate_fallback": False, "partitions": {"max_increase": 0}}, 1),
        ({"delegate_fallback": False, "planned_memory": {"max_regression": "10%"}}, 1),
        ({"delegate_fallback": False, "planned_memory": {"budget": "1MiB"}}, 0),
        ({"delegate_fallback": False, "model_size": {"max_regression": "10%"}}, 1),
        ({"delegate_fallback": False, "estimated_cycles": {"budget": 10**9}}, 3),
    ],
)
def test_each_static_gate(tmp_path, gates, status):
    found = gated(tmp_path, gates, PTE / "ethos_split.pte", "--against", PTE / "ethos.pte")
    assert found.status == status


def test_velas_cycles_are_summed_over_the_regions_and_gated(tmp_path):
    summaries = [path for path in SPLIT_REPORTS if "summary" in path.name]
    total = sum(int(path.read_text().split(",")[-1]) for path in summaries)
    old = int((VELA / "ethos_0_summary.csv").read_text().split(",")[-1])
    arguments = [PTE / "ethos_split.pte", *SPLIT_REPORTS, "--against", PTE / "ethos.pte"]
    arguments += ["--against-report", VELA / "ethos_0_summary.csv"]
    for budget, status in ((total, "pass"), (total - 1, "fail")):
        found = gated(tmp_path, {"estimated_cycles": {"budget": budget}}, *arguments)
        check = found.check("estimated_cycles")
        assert (check["status"], check["evidence"]["estimated_cycles"]) == (status, total)
        assert check["evidence"]["change"] == pytest.approx(total / old - 1)
    assert "Conv2D" in check["because"][0]
    assert "probably cost more than the NPU call" in words_of(found.check("delegate_fallback"))
    assert analyze(*summaries).check("estimated_cycles")["evidence"]["estimated_cycles"] == total


def test_a_baseline_holds_a_model_to_its_delegate(perfgate, tmp_path):
    model, baseline = tmp_path / "net.pte", tmp_path / "baseline.json"
    shutil.copy(PTE / "ethos.pte", model)
    assert analyze(model, "--out", tmp_path / "out").status == 0
    assert all((tmp_path / "out" / name).exists() for name in REPORTS)
    assert perfgate("accept", tmp_path / "out/result.json", "--baseline", baseline).returncode == 0
    for name, status in (("ethos", 0), ("ethos_split", 1), ("ethos_float", 1)):
        shutil.copy(PTE / f"{name}.pte", model)
        assert analyze(model, "--baseline", baseline).status == status


def test_two_models_show_what_changed(perfgate):
    changes = inspect(PTE / "xnnpack.pte", PTE / "fallback.pte")["changes"]
    assert changes["regions"] == {"old": 1, "new": 3}
    assert changes["operators"]["aten::cumsum"] == {"old": 0, "new": 1}
    assert changes["delegated_operators"] == {"StaticTranspose": {"old": 2, "new": 6}}
    assert "inputs" not in changes
    assert (
        "CPU: 1 aten::cumsum"
        in perfgate("inspect", PTE / "xnnpack.pte", PTE / "fallback.pte").stdout
    )
    assert inspect(PTE / "vgf.pte", PTE / "vgf.pte")["changes"] == {}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer, not a model"),
        (b"", "it is empty"),
        ((PTE / "ethos.pte").read_bytes()[:3000], "the .pte file is cut off"),
        ((RECORD / "scale.etrecord").read_bytes()[:-30], "the ETRecord is cut off"),
        (
            (RECORD / "scale.etrecord").read_bytes().replace(b"ETRECORD_V0", b"ETRECORD_V1"),
            "unknown version",
        ),
        (b"\x14\0\0\0ORTM" + bytes(20), ".ort format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_model_says_just_what_is_wrong(perfgate, tmp_path, content, words):
    (tmp_path / "net.pte").write_bytes(content)
    for command in ("inspect", "analyze"):
        done = perfgate(command, tmp_path / "net.pte")
        assert done.returncode == 2 and "net.pte: " in done.stderr and words in done.stderr


def exported(folder, *arguments):
    inspect(*arguments, "--explorer", folder)
    return {path.stem: json.loads(path.read_text()) for path in folder.iterdir()}


def test_the_export_puts_each_value_on_its_node(tmp_path):
    old = [PTE / "xnnpack.pte", "--old-profile", ETDUMP / "xnnpack.etdump"]
    new = [PTE / "fallback.pte", "--profile", ETDUMP / "fallback.etdump"]
    files = exported(tmp_path, *old, *new)
    labels = {node["id"]: node["label"] for node in files["graph"]["graphs"][0]["nodes"]}
    time, change, fallback = (
        files[name]["forward"]["results"] for name in ("time", "change", "fallback")
    )
    run = inspect(ETDUMP / "fallback.etdump")["runs"][0]
    (scan,) = (part for part in run["operators"] if part["name"] == "cumsum")
    assert labels["forward_0_3"] == "aten::cumsum"
    assert time["forward_0_3"] == change["forward_0_3"] == {"value": scan["time_ns"] / 1000}
    calls = [id for id, label in labels.items() if label == "XnnpackBackend"]
    assert len({change[id]["value"] > 0 for id in calls}) == 1 and len(calls) == 3
    assert len(files["graph"]["graphs"]) == 1 and list(labels.values()).count("Conv2d") == 3
    on_cpu = {labels[id] for id, result in fallback.items() if "CPU" in result["value"]}
    assert on_cpu == {"aten::native_group_norm", "aten::cumsum"}
    assert exported(tmp_path, ONNX / "lppool.onnx").keys() == {"graph"}


def test_the_export_marks_a_providers_fallback(tmp_path):
    files = exported(tmp_path, ONNX / "lppool.onnx", "--profile", ORT / "lppool_openvino.json")
    values = [result["value"] for result in files["fallback"]["lppool"]["results"].values()]
    assert values == ["delegate", "delegate", "CPU", "delegate"]


def test_a_tflite_file_needs_no_graph(corpus, tmp_path):
    assert exported(tmp_path, corpus / "models/tflite/person_detect_vela.tflite").keys() == {
        "fallback"
    }


@pytest.mark.parametrize(
    "name",
    [
        "pte/vgf.pte",
        "pte/branch.pte",
        "tosa/ethos_0.tosa",
        "vgf/net.vgf",
        "etrecord/branch.etrecord",
        "onnx/branch.onnx",
    ],
)
def test_an_exported_graph_has_no_loose_ends(tmp_path, name):
    graphs = exported(tmp_path, FIXTURES / name)["graph"]["graphs"]
    for graph in graphs:
        ids = [node["id"] for node in graph["nodes"]]
        sources = {
            edge["sourceNodeId"] for node in graph["nodes"] for edge in node["incomingEdges"]
        }
        assert len(set(ids)) == len(ids) and sources and sources <= set(ids)


def test_the_only_timed_node_is_not_left_white(tmp_path):
    inspect(PTE / "xnnpack.pte", "--profile", ETDUMP / "xnnpack.etdump", "--explorer", tmp_path)
    (overlay,) = json.loads((tmp_path / "time.json").read_text()).values()
    assert len(overlay["results"]) == 1
    assert overlay["gradient"][0]["bgColor"] == overlay["gradient"][-1]["bgColor"]
