"""Fails the adb or ssh calls of a run one at a time, and checks what must hold whatever fails."""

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


def settles(device, before):
    """A hung-up process takes a moment to leave."""
    deadline = time.monotonic() + 20
    while device.snapshot() != before and time.monotonic() < deadline:
        time.sleep(0.05)
    assert device.snapshot() == before


def spoil_in_turn(run_once, rig, device, spoil, places, verdict):
    """Gives the verdict of each run that met its fault. `verdict` is that of a run with none.

    After that run, `places()` gives the numbers with each of which `spoil` prepares another.
    """
    before = device.snapshot()
    reference = run_once()
    assert reference.case["verdict"] == verdict, reference
    verdicts = []
    for place in places():
        rig.reset()
        spoil(place)
        run = run_once()
        print(f"spoilt at {place}: {run.case['verdict']} {run.case.get('error', '')}")
        verify(run, reference)
        settles(device, before)
        verdicts += [run.case["verdict"]] * rig.faults_fired()
    return verdicts


def fail_in_turn(measure, lab, phone, benchmark, how, every=1, first=1, verdict="pass"):
    target = {**TARGET, "fixed_performance": phone.api >= 30}
    return spoil_in_turn(
        lambda: on_phones(measure, lab, benchmark, target=target, sampling={"max_time": "1ms"}),
        lab,
        phone,
        lambda call: lab.fail(how, call=call),
        lambda: range(first, len(lab.calls()) + 1, every),
        verdict,
    )
