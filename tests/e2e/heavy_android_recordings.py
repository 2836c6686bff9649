"""Perfetto, started and stopped 200 times in a row on a phone whose `tr` is as Android's.

RECORDINGS in the environment gives another count.
"""

import os

import harness
import pytest
from android.faults import settles
from android.runs import NAP, evidence, on_phones

pytest_plugins = ["android.fixtures"]
COUNT = int(os.environ.get("RECORDINGS", "200"))


# The first is watched until it records, and the second has --background-wait.
@pytest.mark.parametrize("api", [30, 34])
def test_recordings_in_a_row(lab, measure, monkeypatch, api):
    monkeypatch.setattr(harness, "LONGEST_RUN_S", 60 + 20 * COUNT)
    phone = lab.add(api=api, recorder_start_s=0, recorder_finish_s=0.05)
    before = phone.snapshot()
    naps = [{**NAP, "name": f"nap-{number}"} for number in range(COUNT)]
    run = on_phones(measure, lab, *naps, target={"reconnects": 0}, sampling={"max_time": "1ms"})
    assert run.result["counts"]["pass"] == COUNT, run
    assert all(evidence(case, "thread_oversubscription") for case in run.result["cases"])
    assert len(phone.history("perfetto")) == COUNT
    settles(phone, before)


def test_a_perfetto_that_never_ends_is_not_taken_for_the_link(lab, measure):
    phone = lab.add(recorder_finish_s=600)
    before = phone.snapshot()
    run = on_phones(measure, lab, NAP, target={"call_timeout": "9s", "reconnects": 0})
    assert "Perfetto had not ended after 6 s" in run.done.stdout, run
    settles(phone, before)
