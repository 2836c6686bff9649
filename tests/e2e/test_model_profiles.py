"""ETDumps, ONNX Runtime's profiles and Vela's reports, alone and joined to their models."""

import json
import os
import statistics
import subprocess
import zipfile

import pytest
from analysis import Analysis
from harness import run_perfgate
from makers import FIXTURES
from onnx_files import field, node, value
from test_model_readers import inspect

ETDUMP, PTE, RECORD = FIXTURES / "etdump", FIXTURES / "pte", FIXTURES / "etrecord"
ONNX, ORT, VELA = FIXTURES / "onnx", FIXTURES / "onnxruntime", FIXTURES / "vela"


def analyze(*arguments):
    return Analysis(run_perfgate("analyze", *arguments, "--json"))


def run_of(model, profile, *flags):
    return inspect(model, "--profile", profile, *flags)["profile"]["runs"][0]


def of_kind(run, kind):
    return [part for part in run["operators"] if part["kind"] == kind]


def mean_ns(part):
    return pytest.approx(part["with_warmup"]["time_ns"], abs=0.06)


def generated(corpus, maker):
    folder = corpus / "generated" / maker
    return folder, json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("name", ["convnet_xnnpack", "convnet_fallback", "convnet_portable"])
@pytest.mark.parametrize("way", ["pte", "etrecord", "both"])
def test_an_etdump_gives_the_inspectors_values(corpus, name, way):
    folder, expected = generated(corpus, "executorch")
    expected = expected["models"][name]
    flags = ["--etrecord", folder / expected["etrecord"]] if way == "both" else []
    run = run_of(folder / expected.get(way, expected["pte"]), folder / expected["etdump"], *flags)
    assert run["inferences_ns"] == expected["method_execute_ns"]
    assert run["metrics"]["init_ns"]["median"] == expected["load_method_ns"]

    for call, wanted in zip(of_kind(run, "partition"), expected["delegate_calls"], strict=True):
        inside = [part for part in of_kind(run, "kernel") if part["node"] == call["node"]]
        slowest = max(inside, key=lambda part: part.get("with_warmup", {}).get("time_ns", 0))
        assert (call["node"], call["name"]) == (wanted["instruction_id"], wanted["backend"])
        assert mean_ns(call) == wanted["mean_ns"]
        assert call["with_warmup"]["inner_ns"] == pytest.approx(wanted["internal_sum_mean_ns"])
        assert len(inside) == wanted["internal_events_per_run"]
        assert {"name": slowest["name"], "mean_ns": mean_ns(slowest)} == wanted["slowest_internal"]

    operators = of_kind(run, "operator")
    share = sum(part["with_warmup"]["time_ns"] for part in operators) / statistics.mean(
        run["inferences_ns"]
    )
    assert share == pytest.approx(expected["non_delegated_share"], abs=1e-4)
    for part, wanted in zip(operators, expected["non_delegated_ops"], strict=True):
        assert part["node"] == wanted["instruction_id"]
        assert part["name"] == "::".join(wanted["op"].split(".")[:2])
        assert mean_ns(part) == wanted["operator_call_mean_ns"]
        assert part["with_warmup"]["inner_ns"] == pytest.approx(wanted["kernel_mean_ns"], abs=0.06)
        for key in ("module", "module_class", "source", "source_text"):
            assert part.get(key, "") == ("" if way == "pte" else wanted[key])


@pytest.mark.parametrize("name", ["convnet", "convnet_decomposed", "convnet_split"])
def test_velas_reports_give_their_values(corpus, name):
    folder, expected = generated(corpus, "executorch")
    expected, flags = expected["ethos_u55"][name], []
    for part in expected["partitions"]:
        flags += [
            "--profile",
            folder / part["summary_csv"],
            "--profile",
            folder / part["per_layer_csv"],
        ]
        summary = inspect(folder / part["summary_csv"])["runs"][0]["estimate"]
        keys = {
            "cycles": "cycles_total",
            "npu_cycles": "cycles_npu",
            "macs": "nn_macs",
            "clock_hz": "core_clock_hz",
        }
        assert [summary[key] for key in keys] == [part[key] for key in keys.values()]
        assert summary["time_ns"] == pytest.approx(part["inference_time_s"] * 1e9)
        assert summary["memory_bytes"]["sram"] == part["sram_used_kib"] * 1024
        table = inspect(folder / part["per_layer_csv"])["runs"][0]["estimate"]
        assert (table["cycles"], len(table["layers"])) == (
            part["op_cycles_sum"],
            part["layer_rows"],
        )
        top = [
            {"name": row["label"], "op": row["name"], "op_cycles": row["cycles"]}
            for row in table["layers"]
        ]
        assert top[: len(part["top_layers"])] == part["top_layers"]

    model = inspect(folder / expected["pte"], *flags, "--nodes")
    assert [node["name"] for node in model["subgraphs"][0]] == expected["instructions"]
    cycles = {part["instruction_id"]: part["cycles_total"] for part in expected["partitions"]}
    assert {region["node"]: region["estimated_cycles"] for region in model["delegates"]} == cycles
    assert model["estimated_cycles"] == sum(cycles.values())


def test_onnx_runtimes_profiles_give_their_values(corpus):
    folder, expected = generated(corpus, "onnxruntime")
    for wanted in expected["profiles"].values():
        run = run_of(folder / wanted["model"], folder / wanted["profile"])
        assert run["inferences_ns"] == [1000 * time for time in wanted["model_run_us"]]
        assert run["workload"]["threads"] == wanted["sub_threads"] + 1
        assert run["metrics"]["init_ns"]["median"] >= 1000 * wanted["session_initialization_us"]
        assert run["metrics"].get("peak_memory_bytes", {}).get("median") == wanted.get(
            "mem_arena_held_max"
        )
        for provider, totals in wanted["providers"].items():
            nodes = of_kind(run, "operator" if provider == "CPUExecutionProvider" else "kernel")
            total_us = sum(node["with_warmup"]["time_ns"] for node in nodes) * wanted["runs"] / 1000
            assert {"nodes": len(nodes), "total_us": pytest.approx(total_us)} == totals
        found = [(part["name"], mean_ns(part)) for part in run["operators"]]
        for top in wanted["top_nodes"]:
            assert (top["op_name"], top["mean_us"] * 1000) in found


def test_an_old_dump_joins_its_bundled_program(corpus):
    run = run_of(
        corpus / "models/pte/portable_lenet.bpte", corpus / "models/etdump/lenet_portable.etdp"
    )
    assert run["inferences_ns"] == [1898821]
    assert sum(part["time_ns"] for part in run["operators"]) == 1896076


def test_a_slow_operator_gets_its_module_and_line():
    found = analyze(ETDUMP / "fallback.etdump", "--model", RECORD / "fallback.etrecord")
    evidence = found.check("delegate_fallback")["evidence"]
    places = {
        part["name"]: (part["node"], part["module"], part["source_text"])
        for part in evidence["operators"]
    }
    assert places == {
        "aten::native_group_norm": (1, "norm", "x = self.norm(torch.relu(self.stem(x)))"),
        "aten::cumsum": (3, "scan", "return torch.cumsum(x, dim=3)"),
    }
    assert found.check("partitions")["evidence"]["partitions"] == 3


def test_shared_handles_join_by_name_but_settle_no_placement():
    dump, record = ETDUMP / "attention.etdump", RECORD / "attention.etrecord"
    by_pte, by_record = (run_of(model, dump) for model in (PTE / "attention.pte", record))
    assert [p["name"] for p in by_record["operators"]] == [p["name"] for p in by_pte["operators"]]
    assert all("scaled_dot_product" in p["source_text"] for p in of_kind(by_record, "operator"))
    assert "share their debug handles" in inspect(record)["warnings"][0]
    assert analyze(record).check("delegate_fallback")["status"] == "not_checked"


def against_its_baseline(tmp_path, old, new, *old_flags):
    """Both take one name, as a pipeline's profile would."""
    path, baseline = tmp_path / "profile", tmp_path / "baseline.json"
    path.write_bytes(old.read_bytes())
    assert analyze(path, "--out", tmp_path / "out", *old_flags).status == 0
    assert (
        run_perfgate("accept", tmp_path / "out/result.json", "--baseline", baseline).returncode == 0
    )
    path.write_bytes(new.read_bytes())
    return analyze(path, "--baseline", baseline)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (ETDUMP / "xnnpack.etdump", ETDUMP / "fallback.etdump", "native_group_norm"),
        (ETDUMP / "xnnpack.etdump", ETDUMP / "portable.etdump", "nothing was delegated to xnnpack"),
        (ORT / "maxpool_openvino.json", ORT / "lppool_openvino.json", "since the baseline: LpPool"),
        (ORT / "maxpool_openvino.json", ORT / "branch_cpu.json", "the baseline used openvino"),
    ],
)
def test_a_new_fallback_fails_against_a_baseline(tmp_path, old, new, words):
    found = against_its_baseline(tmp_path, old, new)
    assert found.status == 1 and words in found.check("delegate_fallback")["message"]


def test_a_baseline_made_with_the_model_holds_without_it(tmp_path):
    dump = ETDUMP / "fallback.etdump"
    found = against_its_baseline(tmp_path, dump, dump, "--model", PTE / "fallback.pte")
    assert found.check("delegate_fallback")["status"] == "warn"


def test_a_providers_fallback_is_found_and_is_no_chrome_trace():
    found = analyze(ORT / "lppool_openvino.json", ONNX / "lppool.onnx")
    evidence = found.check("delegate_fallback")["evidence"]
    (part,) = evidence["operators"]
    assert (found.case["format"], evidence["delegate"], evidence["partitions"]) == (
        "onnxruntime_json",
        "openvino",
        2,
    )
    assert (part["name"], part["outputs"], part["splits_region"]) == (
        "LpPool",
        "float32[1,8,31,31]",
        True,
    )


def events_of(name):
    return json.loads((ORT / name).read_text())


def test_a_branch_does_not_count_its_body_twice_in_any_order(tmp_path):
    events = events_of("branch_cpu.json")
    total = {
        kind: sum(e["dur"] for e in events if e["args"].get("op_name") == kind)
        for kind in ("If", "Sin")
    }
    for order in (lambda e: e["ts"], lambda e: e["ts"] + e["dur"]):
        (tmp_path / "p.json").write_text(json.dumps(sorted(events, key=order)))
        run = inspect(tmp_path / "p.json")["runs"][0]
        (wrapper,) = (part for part in run["operators"] if part["name"] == "If")
        assert mean_ns(wrapper) == (total["If"] - total["Sin"]) * 1000 / run["inferences"]


def test_growth_of_the_arena_is_a_spike_though_no_delta_shows_it(tmp_path):
    events = events_of("maxpool_cpu.json")
    nodes = [event for event in events if "mem_arena_held" in event["args"]]
    for event in nodes[-2:]:
        event["args"]["mem_arena_held"] = str(int(event["args"]["mem_arena_held"]) + 2**25)
    (tmp_path / "p.json").write_text(json.dumps(events))
    found = analyze(tmp_path / "p.json")
    evidence = found.check("allocation_spike")["evidence"]
    assert (evidence["spike_bytes"], evidence["operator"]) == (2**25, nodes[-2]["args"]["op_name"])
    assert found.case["workload"]["threads"] == 2


def test_a_cut_profile_keeps_its_whole_runs(tmp_path):
    text = (ORT / "lppool_openvino.json").read_text()
    (tmp_path / "p.json").write_text(text[: text.rindex("pool_kernel")])
    run = inspect(tmp_path / "p.json")["runs"][0]
    assert (
        run["inferences"] == text.count('"model_run"') - 1 and "cut off" in run["damage"]["message"]
    )


@pytest.mark.parametrize(
    ("model", "profile"),
    [
        (PTE / "branch.pte", ETDUMP / "branch.etdump"),
        (RECORD / "branch.etrecord", ETDUMP / "branch.etdump"),
        (PTE / "attention.pte", ETDUMP / "attention.etdump"),
        (RECORD / "attention.etrecord", ETDUMP / "attention.etdump"),
        (PTE / "methods.pte", ETDUMP / "scale.etdump"),
        (PTE / "bundled.bpte", ETDUMP / "scale.etdump"),
        (ONNX / "branch.onnx", ORT / "branch_cpu.json"),
        (ONNX / "maxpool.onnx", ORT / "maxpool_cpu.json"),
    ],
    ids=lambda path: path.name,
)
def test_a_profile_is_laid_over_its_own_model(model, profile):
    nodes = inspect(model, "--profile", profile, "--nodes")["subgraphs"]
    assert sum("cost" in node for each in nodes for node in each) >= 2


@pytest.mark.parametrize(
    ("model", "profile", "words"),
    [
        (PTE / "xnnpack.pte", ETDUMP / "portable.etdump", "instruction 0 is convolution"),
        (PTE / "fallback.pte", ETDUMP / "xnnpack.etdump", "ran 3 convolutions"),
        (RECORD / "xnnpack.etrecord", ETDUMP / "fallback.etdump", "ran 1 convolutions"),
        (PTE / "vgf.pte", ETDUMP / "xnnpack.etdump", "instruction 0 is XnnpackBackend"),
        (ONNX / "maxpool.onnx", ETDUMP / "xnnpack.etdump", "needs a .pte"),
        (PTE / "xnnpack.pte", ORT / "maxpool_cpu.json", "needs its .onnx"),
        (ONNX / "maxpool.onnx", ORT / "lppool_openvino.json", "no LpPool called 'pool'"),
        (ONNX / "maxpool.onnx", ORT / "branch_cpu.json", "the model has no"),
        (PTE / "ethos.pte", VELA / "ethos_split_0_summary.csv", "not Vela's report on this model"),
        (PTE / "ethos.pte", VELA / "ethos_split_0_per-layer.csv", "not Vela's report"),
        (PTE / "xnnpack.pte", VELA / "ethos_0_summary.csv", "no Ethos-U region"),
        (PTE / "ethos_split.pte", VELA / "ethos_split_0_summary.csv", "1 of the model's 2"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_profile_of_another_model_is_refused(perfgate, model, profile, words):
    for arguments in (
        ("inspect", model, "--profile", profile),
        ("analyze", profile, "--model", model),
    ):
        done = perfgate(*arguments)
        assert (done.returncode, done.stdout) == (2, "") and words in done.stderr, done.stderr


def test_a_dump_whose_length_looks_like_zlib_is_read(tmp_path):
    length = 0x9C78
    body = (ETDUMP / "xnnpack.etdump").read_bytes()[4:].ljust(length, b"\0")
    (tmp_path / "dump").write_bytes(length.to_bytes(4, "little") + body)
    assert inspect(tmp_path / "dump")["format"] == "etdump"


def test_a_profile_may_come_through_a_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen(["cp", ETDUMP / "xnnpack.etdump", tmp_path / "pipe"]) as writer:
        assert analyze(tmp_path / "pipe").case["format"] == "etdump"
        assert writer.wait() == 0


def test_cycles_reach_the_reports_and_gate_a_share_but_no_latency(tmp_path):
    gates = {"delegate_fallback": {"max_time_share": "0.1%"}}
    (tmp_path / "gates.yaml").write_text(json.dumps({"gates": gates}))
    flags = ["--ticks", "cycles", "--config", tmp_path / "gates.yaml", "--out", tmp_path / "out"]
    found = analyze(ETDUMP / "fallback.etdump", *flags)
    assert (found.status, found.check("latency")["status"]) == (1, "not_checked")
    assert " cycles (" in (tmp_path / "out/report.html").read_text()


def test_a_wholly_compiled_profile_is_told_by_its_input(perfgate, corpus):
    done = perfgate(
        "inspect", corpus / "models/onnx/mnist.onnx", "--profile", ORT / "maxpool_openvino.json"
    )
    assert done.returncode == 2 and "shape of the model's input" in done.stderr


def test_a_quantized_twins_profile_is_refused(perfgate, tmp_path):
    text = (ORT / "maxpool_cpu.json").read_text().replace('"Conv"', '"QLinearConv"')
    (tmp_path / "p.json").write_text(text)
    done = perfgate("inspect", ONNX / "maxpool.onnx", "--profile", tmp_path / "p.json")
    assert done.returncode == 2 and "no QLinearConv" in done.stderr


def test_a_fused_integer_product_is_named_after_its_own_node(tmp_path):
    graph = node("Mul", ["x", "x"], "square") + node("DynamicQuantizeLinear", ["square"], "bytes")
    graph += node("MatMulInteger", ["bytes", "bytes"], "y")
    graph += field(11, value("x", [4, 4])) + field(12, value("y", [4, 4]))
    (tmp_path / "net.onnx").write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 17)))
    facts = {"op_name": "DynamicQuantizeMatMul", "provider": "CPUExecutionProvider"}
    common = {"ph": "X", "pid": 1, "tid": 1}
    events = [
        {"cat": "Node", "name": "y_kernel_time", "ts": 11, "dur": 5, "args": facts, **common},
        {"cat": "Session", "name": "model_run", "ts": 10, "dur": 9, "args": {}, **common},
    ]
    (tmp_path / "profile.json").write_text(json.dumps(events))
    (fused,) = run_of(tmp_path / "net.onnx", tmp_path / "profile.json")["operators"]
    assert fused["node"] == 2


def test_an_etrecord_of_another_export_is_refused(perfgate):
    done = perfgate("inspect", PTE / "xnnpack.pte", "--etrecord", RECORD / "fallback.etrecord")
    assert done.returncode == 2 and "not the model's ETRecord" in done.stderr


def test_no_pickle_is_opened(tmp_path):
    """Each is replaced by one that would make a folder if it were loaded."""
    trap = f"cos\nmkdir\n(V{tmp_path}/sprung\ntR.".encode()
    with (
        zipfile.ZipFile(RECORD / "scale.etrecord") as source,
        zipfile.ZipFile(tmp_path / "record.bin", "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in reversed(source.namelist()):
            is_pickle = name.endswith(("_state_dict", "_constants", "_example_inputs"))
            target.writestr(name, trap if is_pickle else source.read(name))
    assert inspect(tmp_path / "record.bin")["operators"] == {"aten::mul": 1, "aten::clamp": 1}
    assert not (tmp_path / "sprung").exists()


def test_no_fixture_holds_an_absolute_path():
    for path in RECORD.iterdir():
        assert b'File \\"ci/' in path.read_bytes() and b'File \\"/' not in path.read_bytes()
