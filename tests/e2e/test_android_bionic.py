"""The shipped probes on real Bionic with LiteRT for Android: x86_64 natively, Arm64 under qemu."""

import os
import shutil
from urllib.parse import unquote

import pytest
from android import bionic, probe
from android.faults import settles
from android.runs import evidence, fallbacks, on_phones, status
from harness import wait_until

pytest_plugins = ["android.fixtures"]
TMP = "/data/local/tmp"
GATES = {
    "thread_oversubscription": {"max_wait_share": "20%"},
    "allocation_spike": {"max_spike": "16MiB"},
}


class Subject:
    """A phone, and the probe that it is to run."""

    def __init__(self, lab, abi, scratch):
        self.phone, self.litert = bionic.add_phone(lab, abi), bionic.litert(abi)
        is_emulated = abi == "arm64-v8a"
        self.probe = bionic.emulation(self.phone, scratch) if is_emulated else bionic.probe(abi)
        self.target = {"probe": {abi: self.probe}} if is_emulated else {}

    def place(self, *files):
        for path in (self.probe, *files):
            shutil.copy(path, self.phone.path(TMP))


@pytest.fixture(params=bionic.PROCESSORS)
def subject(request, tmp_path):
    bionic.folder()
    return Subject(request.getfixturevalue("lab"), request.param, tmp_path)


@pytest.mark.real_timing
def test_it_finds_each_fault(subject, lab, measure, model):
    before = subject.phone.snapshot()
    threads = min(8 * len(os.sched_getaffinity(0)), 256)
    benchmarks = {
        "fallback": {"model": model("fallback"), "gates": {"delegate_fallback": {"allow": []}}},
        "crowded": {"model": model("wide"), "threads": threads, "gates": GATES},
        "spiky": {"model": model("spiky"), "gates": GATES},
        "slower": {
            "model": model("layers_50"),
            "against": {"model": model("any_batch")},
            "sampling": {"max_time": "120s"},
            "trace": False,
        },
    }
    named = [{"name": name, "library": subject.litert, **keys} for name, keys in benchmarks.items()]
    run = on_phones(measure, lab, *named, target=subject.target)
    cases = run.cases
    assert status(cases["fallback"], "delegate_fallback") == "fail", run
    assert fallbacks(cases["fallback"]) == ["CUMSUM", "CUMSUM"]
    assert status(cases["crowded"], "thread_oversubscription") == "fail", run
    assert status(cases["spiky"], "allocation_spike") == "fail", run
    assert evidence(cases["spiky"], "allocation_spike")["operator"] == "FILL"
    assert status(cases["slower"], "latency") == "fail", run
    assert run.status == 1, run
    # After a hang-up, mksh waits a second if its child was stopped, as a probe with threads is.
    wait_until(lambda: not subject.phone.processes())
    settles(subject.phone, before)


def test_sigterm_reaches_its_handler(subject):
    """With another C library's struct sigaction, the signal would kill the probe."""
    subject.place()
    words = ("sh", "-c", f"touch {TMP}/running; exec sleep 200")
    orders = [f"set protocol {probe.protocol_version()}", "set folder /"]
    orders += [f"set argument {word.replace(' ', '%20')}" for word in words]
    orders += ["load command", "run 1 0 1", ""]
    subject.phone.path(f"{TMP}/orders").write_text("\n".join(orders))
    done = subject.phone.shell(
        f"cd {TMP}; ./perfgate-probe <orders & while [ ! -e running ] && kill -0 $!;"
        " do sleep 0.1; done; kill -TERM $!; wait $!; echo ended $?"
    )
    assert unquote(done.stdout).endswith("error 'sh' was stopped\nended 1\n"), done
    assert "sleep" not in subject.phone.processes()


def test_its_timer_pauses_an_inference(subject, model):
    subject.place(subject.litert, model("wide"))
    orders = probe.orders(f"{TMP}/libLiteRt.so", f"{TMP}/wide.tflite", 1, measures_delay=1)
    orders += b"slices 100 1000000 1\n"
    done = subject.phone.shell(f"{TMP}/perfgate-probe", input=orders)
    assert probe.verbs(done.stdout)[-2:] == ["done", "paused"], done
