"""What is said of samples, alone and across a run: notes, gates, waivers and groups."""

import json

import pytest
from harness import run_config, write_config
from made_up import case, judge, launch, pairs, steady, words

SLOWER = pairs(1.1)


@pytest.mark.parametrize(
    ("launches", "note"),
    [
        (steady(10), None),
        (
            [launch(*(20 - n / 10 for n in range(100)))] * 5,
            "5 of 5 launches were still getting faster",
        ),
        ([launch(*(10 + n / 10 for n in range(100)))] * 5, "still getting slower"),
        (
            [launch(*[10, 10.1, 15] * 30)] * 5,
            "inferences fall into two groups, near 10.1 ms and near 15.0",
        ),
        ([launch(*[10 + n / 5] * 9) for n in range(12)], "latency drifted by +15"),
    ],
    ids=["steady", "falling", "rising", "two modes", "drift"],
)
def test_a_series_that_one_median_does_not_describe_gets_a_note(tmp_path, launches, note):
    notes = judge(tmp_path, case(launches=launches)).case.get("notes", [])
    assert len(notes) == bool(note)
    assert not note or note in words(tmp_path)


def test_a_gain_that_no_trace_explains_says_what_differs(tmp_path):
    judge(tmp_path, case(pairs=pairs(0.58), new={"threads": 4}, old={"threads": 1}))
    assert "the cause is unknown" in words(tmp_path)
    assert "changed since the old version: the number of threads" in words(tmp_path)


def test_outputs_that_the_run_did_not_record_are_not_blamed_on_the_runtime(tmp_path):
    made = case(pairs=pairs(1), new={"gives": {"outputs": True}}, gates={"outputs": {}})
    check = judge(tmp_path, made).check("outputs")
    assert "this run did not record any" in check["message"] and "measure again" in check["next"]


def test_an_improvement_is_reported(tmp_path):
    faster, same = judge(
        tmp_path, case(pairs=pairs(0.9)), case("b/host/default", pairs=pairs(1))
    ).cases
    assert faster["checks"][0]["evidence"]["improved"] and faster["checks"][0]["message"].endswith(
        "faster"
    )
    assert "improved" not in same["checks"][0]["evidence"]


@pytest.mark.parametrize(
    ("gate", "settings", "metric"),
    [
        ("tail_latency", {}, "p90_latency_ns"),
        ("tail_latency", {"percentile": "p99"}, "p99_latency_ns"),
        ("first_inference", {}, "first_inference_ns"),
        ("init", {}, "init_ns"),
    ],
)
def test_other_metrics_fail_only_when_their_gate_is_set(tmp_path, gate, settings, metric):
    worse = pairs(1, **{metric: 1.5})
    assert judge(tmp_path, case(pairs=worse)).status == 0
    run = judge(tmp_path, case(pairs=worse, gates={gate: settings}))
    assert (run.status, run.check("latency")["status"]) == (1, "pass")
    assert run.check(gate)["evidence"]["change"] == pytest.approx(0.5, abs=0.01)


def test_a_case_of_a_large_run_needs_more_evidence(tmp_path):
    twelve = pairs(1.1, count=12)
    assert judge(tmp_path, case(pairs=twelve)).status == 1
    run = judge(tmp_path, case(pairs=twelve, false_alarms=0.01 / 240))
    assert run.case["verdict"] == "inconclusive"
    assert "it takes at least 17 to prove a change" in words(tmp_path)


def test_false_alarms_are_shared_among_a_plans_cases(measure):
    same = {"command": ["true"], "against": {"env": {"A": "1"}}, "trace": False}
    run = measure({**same, "name": "a"}, {**same, "name": "b"}, false_alarms="2%")
    rates = [
        c["evidence"].get("error_rate", 0) for case in run.result["cases"] for c in case["checks"]
    ]
    assert sum(rates) == pytest.approx(0.02)


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ({}, 0, "waived until 2999-01-31: a larger model, agreed in review"),
        ({"expires": "2020-02-29"}, 1, "this check expired on 2020-02-29"),
        ({"up_to": "5%"}, 1, "covers only a change of up to 5%"),
        ({"case": "^other"}, 1, "fix the regression"),
        ({"check": "peak_memory"}, 1, "fix the regression"),
    ],
)
def test_a_waiver_holds_for_its_case_check_size_and_time(tmp_path, change, status, said):
    waiver = {
        "case": "^model/",
        "check": "latency",
        "reason": "a larger model, agreed in review",
        "expires": "2999-01-31",
    }
    config = tmp_path / "perfgate.yaml"
    config.write_text(json.dumps({"waivers": [{**waiver, **change}]}))
    assert judge(tmp_path, case(pairs=SLOWER), flags=["--config", config]).status == status
    assert said in words(tmp_path, "--config", config)


def test_a_waiver_reaches_a_run_and_needs_a_reason_and_a_date(measure):
    over = {"command": ["true"], "trace": False, "gates": {"latency": {"budget": "1ns"}}}
    waiver = {"case": "subject", "check": "latency", "reason": "why", "expires": "2999-01-31"}
    run = measure(over, waivers=[waiver])
    assert (run.status, run.check("latency")["waiver"]["reason"]) == (0, "why")
    for key in ("reason", "expires"):
        refused = measure(over, waivers=[{k: v for k, v in waiver.items() if k != key}])
        assert refused.status == 2 and key in refused.done.stderr
    assert measure(over, waivers=[{**waiver, "expires": "01/02/2999"}]).status == 2


def test_failures_are_grouped_by_model_and_by_device(tmp_path):
    def verdict(model, phone):
        return (
            SLOWER if model == 1 or phone == 2 or (model, phone) in ((0, 0), (3, 4)) else pairs(1)
        )

    judge(
        tmp_path,
        *(case(f"m{m}/p{p}/default", pairs=verdict(m, p)) for m in range(6) for p in range(5)),
    )
    groups = json.loads((tmp_path / "result.json").read_text())["groups"]
    assert [(group["kind"], len(group["cases"])) for group in groups] == [
        ("device", 6),
        ("benchmark", 4),
        ("cause", 2),
    ]
    assert "suspect the device p2, where 6 of 6 benchmarks" in words(tmp_path)
    assert "suspect the model m1, which did not pass on 4 of 4 devices" in words(tmp_path)


@pytest.mark.parametrize(
    ("benchmark", "status"),
    [
        ({"gates": {"latency": {"budget": "1min"}}}, 0),
        ({"gates": {"latency": {"budget": "1ns"}}}, 1),
        ({"gates": {"latency": {"max_regression": "3%"}}}, 125),
        ({"command": ["false"]}, 125),
        ({"model": "missing.tflite"}, 125),
    ],
    ids=["good", "bad", "inconclusive", "broken", "missing file"],
)
def test_bisect_gives_gits_exit_codes(measure, benchmark, status):
    assert (
        measure({"command": ["true"], "trace": False, **benchmark}, flags=["--bisect"]).status
        == status
    )


def test_a_device_is_not_blamed_for_what_no_other_device_ran(tmp_path):
    failing = [case(f"m{number}/host/default", pairs=SLOWER) for number in range(4)]
    judge(tmp_path, *failing, case("other/pixel/default", pairs=pairs(1)))
    assert "4 cases: the latency check fails" in words(tmp_path)
    assert "suspect" not in words(tmp_path)


def test_a_new_waiver_holds_for_a_case_that_is_not_measured_again(tmp_path):
    over = [{"name": "a", "command": ["true"], "gates": {"latency": {"budget": "1ns"}}}]
    waiver = {"case": "^a/", "check": "latency", "reason": "why", "expires": "2999-01-31"}
    assert run_config(write_config(tmp_path, over)).status == 1
    resumed = run_config(write_config(tmp_path, over, waivers=[waiver]), "--resume")
    assert resumed.status == 0 and "(kept)" in resumed.done.stderr
