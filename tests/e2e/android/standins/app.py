"""An app's process: it really sleeps, spins and allocates as its APK says."""

import hashlib
import itertools
import mmap
import signal
import threading
import time
from contextlib import nullcontext

from . import system, tracing

# Hashing a block of this size lets go of the interpreter's lock.
BLOCK = bytes(256 * 1024)


class Workers:
    """A pool whose threads all spin for as long as the caller does."""

    def __init__(self, count):
        self.count, self.busy = count, threading.Event()
        for _ in range(count - 1):
            threading.Thread(target=self.help, daemon=True).start()

    def help(self):
        while self.busy.wait():
            hashlib.sha256(BLOCK)

    def work(self, duration_s):
        end = time.monotonic() + duration_s
        if not self.count:
            time.sleep(duration_s)
            return
        self.busy.set()
        while time.monotonic() < end:
            hashlib.sha256(BLOCK)
        self.busy.clear()


def tracer_for(app):
    opted_in = app["debuggable"] or (app["profileable"] and system.api() >= 29)
    return tracing.Tracer(app["package"], opted_in)


def spike(size_mib):
    with mmap.mmap(-1, size_mib << 20, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE):
        # Recorders poll, and must get a turn on a busy machine.
        time.sleep(0.1)


def run_inferences(app):
    tracer, workers = tracer_for(app), Workers(app["threads"])
    by_tflite = tracer.section if system.get_property("debug.tflite.trace") == "1" else nullcontext
    slowdown = 1 if app["compiled"] in ("speed", "everything") else app["uncompiled_slowdown"]
    duration_s = app["inference_ms"] * slowdown / 1000
    delegated_s = duration_s * (1 - sum(share for *_, share in app["fallbacks"]))
    partition_s = delegated_s / (len(app["fallbacks"]) + 1)
    for tag, message in app["log_at_start"]:
        system.log("I", tag, message)
    for index in range(app["inferences"]) if app["inferences"] else itertools.count():
        if index == app["crash_at"]:
            raise RuntimeError("the model failed")
        start_ns = system.now_ns()
        with tracer.section(app["section"]), by_tflite("invoke@-1/0"), by_tflite("Invoke@0/0"):
            workers.work(partition_s)
            for operator, node, share in app["fallbacks"]:
                with by_tflite(f"{operator}@{node}/0"):
                    workers.work(duration_s * share)
                workers.work(partition_s)
            if app["spike_mib"] and index == app["spike_at"]:
                spike(app["spike_mib"])
        if line := app["log_each"].format(ms=(system.now_ns() - start_ns) / 1e6, index=index):
            system.log("I", app["tag"], line)
        time.sleep(app["pause_ms"] / 1000)
    if app["log_at_end"]:
        system.log("I", app["tag"], app["log_at_end"])


def run_benchmark(app, extras):
    from . import benchmark_model

    words = extras.get("args") or extras["--args"]
    said = f"Running TensorFlow Lite benchmark with args: {words}"
    system.log("I", "tflite_BenchmarkModelActivity", said)
    tracer = tracer_for(app)
    with tracer.section("TFLite Benchmark Model"):
        benchmark_model.run(words.split(), benchmark_model.PHONE_LIBRARY, tracer)


def run_activity(app, extras, report_created):
    if app["is_benchmark"]:
        run_benchmark(app, extras)
    report_created()
    if not app["is_benchmark"]:
        run_inferences(app)
    if not app["exits"]:
        signal.pause()


def run_test(app, report_passed):
    run_inferences(app)
    report_passed()
