"""Fails the adb calls of a run one at a time, and checks what must hold whatever fails."""

import time

from .runs import fallbacks, on_phones

# Short, since a hang lasts this long. A call that merely misses it is one more fault to survive.
TARGET = {"call_timeout": "2s", "reconnects": 10}


def verify(run, reference):
    """Either an error, or as much evidence as a run with no fault, and no regression."""
    assert run.status in (0, 3), run
    case = run.case
    if case["verdict"] == "error":
        return
    assert case["inferences"] > 0 and fallbacks(case) == fallbacks(reference.case), run
    for check, usual in zip(case["checks"], reference.case["checks"], strict=True):
        assert bool(check["evidence"]) == bool(usual["evidence"]), run


def settles(phone, before):
    """A hung-up process takes a moment to leave."""
    deadline = time.monotonic() + 20
    while phone.snapshot() != before and time.monotonic() < deadline:
        time.sleep(0.05)
    assert phone.snapshot() == before


def fail_in_turn(measure, lab, phone, benchmark, how, every=1, first=1):
    """Gives the verdict of each run."""
    before = phone.snapshot()
    target = {**TARGET, "fixed_performance": phone.api >= 30}
    settings = {"target": target, "sampling": {"max_time": "1ms"}}
    reference = on_phones(measure, lab, benchmark, **settings)
    assert reference.status == 0, reference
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
