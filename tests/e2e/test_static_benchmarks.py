"""Benchmarks that run nothing."""

import json
import shutil

import pytest
from harness import run_config, write_config
from makers import FIXTURES

PTE, VELA = FIXTURES / "pte", FIXTURES / "vela"
WHOLE = {"path": PTE / "ethos.pte", "vela": sorted(VELA.glob("ethos_0_*"))}
SPLIT = {"path": PTE / "ethos_split.pte", "vela": sorted(VELA.glob("ethos_split_*"))}
STATIC = {"runtime": "static"}


def test_a_split_region_fails_with_no_device_or_runtime(measure, perfgate, tmp_path):
    gates = {"partitions": {"max_increase": 0}, "latency": {"budget": "1ms"}}
    run = measure(
        {**STATIC, "model": SPLIT, "against": {"model": WHOLE}},
        gates=gates,
        targets={"phones": {"type": "adb", "adb": "/bin/false"}},
        env={"PERFGATE_HOME": tmp_path},
    )
    assert (run.status, run.case["id"]) == (1, "subject/static/default"), run
    assert run.check("delegate_fallback")["next"].startswith("aten::topk splits the delegated part")
    assert run.check("partitions")["status"] == "fail"
    assert run.check("estimated_cycles")["evidence"]["change"] != 0
    (again,) = json.loads(perfgate("analyze", run.folder, "--json").stdout)["cases"]
    assert again["checks"] == run.case["checks"]


def test_a_baseline_stands_for_the_other_side(perfgate, tmp_path):
    benchmark = {"name": "net", **STATIC, "model": "net.pte"}
    config = write_config(tmp_path, [benchmark], baseline="baseline.json")
    shutil.copy(WHOLE["path"], tmp_path / "net.pte")
    assert perfgate("accept", run_config(config).folder).returncode == 0
    assert run_config(config).status == 0
    for name, advice in (("ethos_split", "aten::topk splits"), ("ethos_float", "a float model")):
        shutil.copy(PTE / f"{name}.pte", tmp_path / "net.pte")
        run = run_config(config)
        assert run.status == 1
        assert run.check("delegate_fallback")["next"].startswith(advice)


def test_a_delegate_may_be_demanded(measure):
    run = measure({**STATIC, "model": PTE / "xnnpack.pte", "delegate": "ethos-u"})
    assert run.status == 1
    assert "nothing was delegated to ethos-u" in run.check("delegate_fallback")["message"]


def test_a_file_that_cannot_be_judged_is_an_error(measure, perfgate, tmp_path):
    (tmp_path / "cut.pte").write_bytes(WHOLE["path"].read_bytes()[:900])
    failures = {
        "cut off": {"model": tmp_path / "cut.pte"},
        "the old version": {"model": WHOLE, "against": {"model": tmp_path / "cut.pte"}},
        "not a Vela report": {"model": {**WHOLE, "vela": FIXTURES / "qnn/profile.csv"}},
        "ethos_split_0": {"model": {**WHOLE, "vela": SPLIT["vela"]}},
        "estimated_cycles is set": {
            "model": WHOLE["path"],
            "gates": {"estimated_cycles": {"budget": 5}},
        },
    }
    run = measure(*({"name": words, **STATIC, **keys} for words, keys in failures.items()))
    assert run.status == perfgate("analyze", run.folder).returncode == 3
    for words in failures:
        assert words in run.cases[words]["error"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"threads": 2}, "runs nothing; remove threads"),
        ({"sustain": "1s"}, "runs nothing; remove sustain"),
        ({"against": {"runtime": "executorch"}}, "mixes runtime: static"),
        ({"runtime": "executorch", "model": WHOLE}, "'vela' is for the runtime static"),
        ({"model": {**WHOLE, "vela": "absent.csv"}}, "there is no file"),
    ],
)
def test_keys_that_do_not_fit_are_refused(measure, keys, words):
    run = measure({**STATIC, "model": WHOLE["path"], **keys})
    assert run.status == 2
    assert words in run.done.stderr
