"""Fails the adb calls of a run one at a time, and checks what must hold whatever fails."""

import time

from .runs import fallbacks, on_phones

# Short, since a hang lasts this long. A call that merely misses it is one more fault to survive.
TARGET = {"call_timeout": "2s", "reconnects": 10}


def verify(run, reference):
    """Either an error, or the verdict and the evidence of a run with no fault."""
    case, usual_case = run.case, reference.case
    assert (run.status, case["verdict"]) in (
        (3, "error"),
        (reference.status, usual_case["verdict"]),
    ), run
    if case["verdict"] == "error":
        return
    assert case["inferences"] > 0, run
    for check, usual in zip(case["checks"], usual_case["checks"], strict=True):
        assert (check["status"] == "fail") == (usual["status"] == "fail"), run
        assert bool(check["evidence"]) == bool(usual["evidence"]), run
        if check["name"] == "delegate_fallback" and check["evidence"]:
            assert fallbacks(case) == fallbacks(usual_case), run


def settles(phone, before):
    """A hung-up process takes a moment to leave."""
    deadline = time.monotonic() + 20
    while phone.snapshot() != before and time.monotonic() < deadline:
        time.sleep(0.05)
    assert phone.snapshot() == before


def fail_in_turn(measure, lab, phone, benchmark, how, every=1, first=1, verdict="pass"):
    """Gives the verdict of each run. `verdict` is that of a run with no fault."""
    before = phone.snapshot()
    target = {**TARGET, "fixed_performance": phone.api >= 30}
    settings = {"target": target, "sampling": {"max_time": "1ms"}}
    reference = on_phones(measure, lab, benchmark, **settings)
    assert reference.case["verdict"] == verdict, reference
    verdicts = []
    for call in range(first, len(lab.calls()) + 1, every):
        lab.reset()
        lab.fail(how, call=call)
        run = on_phones(measure, lab, benchmark, **settings)
        print(f"{how} at call {call}: {run.case['verdict']} {run.case.get('error', '')}")
        verify(run, reference)
        settles(phone, before)
        verdicts += [run.case["verdict"]] * lab.faults_fired()
    return verdicts
