"""TFLite's benchmark program over the real LiteRT. Usage: benchmark_model LIBRARY ARGV...

There is no accelerator, so XNNPACK does the work of each, under that delegate's name.
"""

import itertools
import json
import os
import resource
import sys
import time
from collections import namedtuple
from contextlib import contextmanager

from . import litert, system, tracing
from .benchmark_flags import FLAGS, BadFlag, Flags
from .benchmark_tables import Profile, mean, statistics

PHONE_LIBRARY = "/rig/libLiteRt.so"
SEVERITIES = {"V": "VERBOSE", "I": "INFO", "W": "WARN", "E": "ERROR"}
Delegate = namedtuple("Delegate", "title kernel has_slice")
XNNPACK = Delegate("XNNPACK", "TfLiteXNNPackDelegate", False)
DELEGATES = {
    "external_delegate_path": Delegate("EXTERNAL", "ExternalDelegate", True),
    "use_gpu": Delegate("GPU", "TfLiteGpuDelegateV2", False),
    "use_hexagon": Delegate("Hexagon", "TfLiteHexagonDelegate", True),
    "use_nnapi": Delegate("NNAPI", "TfLiteNnapiDelegate", True),
    "use_xnnpack": XNNPACK,
}


def say(message, priority="I", by_runtime=False):
    system.log(priority, "tflite", message)
    stream = sys.stderr if by_runtime or priority == "E" else sys.stdout
    print(f"{SEVERITIES[priority]}: {message}", file=stream, flush=True)


@contextmanager
def silence():
    """The CompiledModel API greets with lines that the original does not print."""
    kept = os.dup(2)
    with open(os.devnull, "w") as nothing:
        os.dup2(nothing.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)


def survey(library, path):
    """The steps of one inference, run in a child so that it leaves no mark on this process."""
    heard, tell = os.pipe()
    if not (child := os.fork()):
        try:
            system.take_name("survey")
            with silence():
                model = litert.Model(library, path, 1, delegated=True, profiled=True)
                model.invoke()
            with open(tell, "w") as pipe:
                json.dump(model.steps(), pipe)
        finally:
            os._exit(0)
    os.close(tell)
    with open(heard) as pipe:
        steps = [litert.Step(*step) for step in json.loads(pipe.read() or "[]")]
    os.waitpid(child, 0)
    return steps


def runs_of(steps):
    """(is delegated, steps) for each partition."""
    return [(kind, list(run)) for kind, run in itertools.groupby(steps, lambda s: s.is_kernel)]


def peak_mib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


class Benchmark:
    def __init__(self, flags, library, tracer):
        self.flags, self.library, self.tracer = flags, library, tracer
        asked = [delegate for flag, delegate in DELEGATES.items() if getattr(flags, flag)]
        self.is_explicit = bool(asked)
        self.delegate = asked[0] if asked else None if "use_xnnpack" in flags.given else XNNPACK
        # Profiling takes the place of the ATrace profiler.
        self.traced = system.get_property("debug.tflite.trace") == "1"
        self.traced &= not flags.enable_op_profiling
        self.csv_path = flags.profiling_output_csv_file
        self.as_csv = bool(self.csv_path) or flags.op_profiling_output_mode == "csv"
        self.profile = Profile(self.as_csv)

    def apply_delegate(self):
        delegate, steps = self.delegate, survey(self.library, self.flags.graph)
        if delegate.title == "EXTERNAL" and not os.path.isfile(self.flags.external_delegate_path):
            raise litert.Failure("Failed to apply EXTERNAL delegate.")
        if delegate is XNNPACK:
            say("Created TensorFlow Lite XNNPACK delegate for CPU.", by_runtime=True)
        elif delegate.title in ("GPU", "NNAPI"):
            say(f"Created TensorFlow Lite delegate for {delegate.title}.", by_runtime=True)
        if self.is_explicit:
            say(f"{delegate.title} delegate created.")
        left = {step.node: step.name for step in steps if not step.is_kernel}
        total, partitions = len(self.outputs), runs_of(steps)
        kernels = sum(is_delegated for is_delegated, _ in partitions)
        taken = total - len(left) if kernels else 0
        if delegate.title == "GPU":
            say("Failed to load OpenCL library with dlopen: not found. Trying ICD loader.")
        if delegate.title == "GPU" and left:
            lines = ["Following operations are not supported by GPU delegate:"]
            lines += [f"{name}: Operation is not supported." for name in sorted(set(left.values()))]
            rest = f"the remaining {len(left)}" if taken else f"all {total}"
            lines += [f"{taken or 'No'} operations will run on the GPU, and {rest} operations"]
            say("\n".join(lines) + " will run on the CPU.", "E", by_runtime=True)
        if taken and system.ON_PHONE:
            nodes = f"{taken} out of {total} node(s) with delegate ({delegate.kernel}) node"
            said = f"Replacing {nodes}, yielding {len(partitions)} partitions for subgraph 0."
            say(said, "V", by_runtime=True)
        if self.is_explicit:
            self.report_coverage(kernels, left)

    def report_coverage(self, kernels, left):
        title = self.delegate.title
        if self.flags.require_full_delegation and left:
            raise litert.Failure("Disallowed CPU fallback detected.")
        applied = f"Explicitly applied {title} delegate, and the model graph will be"
        if not kernels:
            idle = "the model graph will not be executed by the delegate"
            say(f"Though {title} delegate is explicitly applied, {idle}.")
        elif left:
            say(f"{applied} partially executed by the delegate w/ {kernels} delegate kernels.")
        else:
            say(f"{applied} completely executed by the delegate.")

    def initialize(self):
        """Gives the microseconds that it took."""
        flags = self.flags
        if not flags.graph:
            raise litert.Failure("Please specify the name of your TF Lite input file with --graph")
        if not os.path.isfile(flags.graph):
            raise litert.Failure(f"Failed to load model {flags.graph}")
        self.outputs = litert.operator_outputs(flags.graph)
        say(f"Loaded model {flags.graph}")
        if self.delegate:
            self.apply_delegate()
        profiled = self.traced or flags.enable_op_profiling
        start_ns = system.now_ns()
        with silence():
            self.model = litert.Model(
                self.library, flags.graph, flags.num_threads, bool(self.delegate), profiled
            )
        end_ns = system.now_ns()
        if self.traced:
            name = "ModifyGraphWithDelegate" if self.delegate else "AllocateTensors"
            self.tracer.slice(f"{name}@0/0", start_ns, end_ns)
        return (end_ns - start_ns) // 1000

    def visible_steps(self, start_ns):
        """A delegate other than XNNPACK shows each partition as one node past the graph's own."""
        nodes = itertools.count(len(self.outputs))
        for is_delegated, steps in runs_of(self.model.steps()):
            if is_delegated and self.delegate is not XNNPACK:
                time_us = sum(step.duration_us for step in steps)
                yield litert.Step(self.delegate.kernel, next(nodes), start_ns, time_us, False)
            else:
                yield from steps
                start_ns = steps[-1].start_ns + steps[-1].duration_us * 1000

    def mark(self, start_ns, end_ns):
        marks = [(f"B|{os.getpid()}|{name}", start_ns) for name in ("invoke@-1/0", "Invoke@0/0")]
        for step in self.visible_steps(start_ns):
            if not step.is_kernel and (step.node < len(self.outputs) or self.delegate.has_slice):
                marks.append((f"B|{os.getpid()}|{step.name}@{step.node}/0", step.start_ns))
                marks.append((f"E|{os.getpid()}", step.start_ns + step.duration_us * 1000))
        latest_ns = start_ns
        for text, time_ns in [*marks, *[(f"E|{os.getpid()}", end_ns)] * 2]:
            # Rounding to microseconds must not change their order.
            latest_ns = max(latest_ns, min(time_ns, end_ns))
            tracing.mark(text, latest_ns)

    def row_of(self, step):
        if step.is_kernel:
            return step.name, f"Delegate/{step.name}:{step.node}", step.duration_us
        output = self.outputs[min(step.node, len(self.outputs) - 1)]
        return step.name, f"[{output}]:{step.node}", step.duration_us

    def repeat(self, least_runs, least_s, is_profiled):
        flags, times_us, began = self.flags, [], time.monotonic()
        say(
            f"Running benchmark for at least {least_runs} iterations and at least {least_s:g} "
            f"seconds but terminate if exceeding {flags.max_secs:g} seconds."
        )
        elapsed_s = 0
        while (len(times_us) < least_runs or elapsed_s < least_s) and elapsed_s <= flags.max_secs:
            start_ns, end_ns = self.model.invoke()
            times_us.append((end_ns - start_ns) // 1000)
            if self.traced and self.tracer.is_on():
                self.mark(start_ns, end_ns)
            if is_profiled:
                self.profile.add_run(list(map(self.row_of, self.visible_steps(start_ns))))
            due = began + len(times_us) / flags.run_frequency if flags.run_frequency > 0 else None
            if (pause_s := due - time.monotonic() if due else flags.run_delay) > 0:
                time.sleep(pause_s)
            elapsed_s = time.monotonic() - began
        say(statistics(times_us) + "\n")
        return times_us

    def report_profile(self, init_us):
        setup = Profile(self.as_csv)
        setup.add_run([("AllocateTensors", "AllocateTensors/0", init_us)])
        texts = [setup.text("Profiling Info for Benchmark Initialization:")]
        texts += [self.profile.text("Operator-wise Profiling Info for Regular Benchmark Runs:")]
        if path := self.csv_path or self.flags.op_profiling_output_file:
            with open(path, "w") as file:
                file.write("\n".join(texts))
        else:
            for text in texts:
                say(text)

    def run(self):
        flags, start_mib = self.flags, peak_mib()
        if flags.op_profiling_output_mode not in ("stdout", "csv"):
            raise litert.Failure("this stand-in writes profiles only as stdout or csv")
        init_us = self.initialize()
        init_mib = peak_mib() - start_mib
        say(f"The input model file size (MB): {os.path.getsize(flags.graph) / 1e6:g}")
        say(f"Initialized session in {init_us / 1000:g}ms.")
        if flags.dry_run:
            flags.warmup_runs, flags.warmup_min_secs, flags.num_runs, flags.min_secs = 0, -1, 0, -1
        warm_up = self.repeat(flags.warmup_runs, flags.warmup_min_secs, is_profiled=False)
        timed = self.repeat(flags.num_runs, flags.min_secs, flags.enable_op_profiling)
        self.report(init_us, warm_up, timed, init_mib, peak_mib() - start_mib)

    def report(self, init_us, warm_up, timed, init_mib, overall_mib):
        flags = self.flags
        say(
            f"Inference timings in us: Init: {init_us}, First inference: {[*warm_up, 0][0]}, "
            f"Warmup (avg): {mean(warm_up):g}, Inference (avg): {mean(timed):g}"
        )
        say(
            "Note: as the benchmark tool itself affects memory footprint, the following is only "
            "APPROXIMATE to the actual memory footprint of the model at runtime. Take the "
            "information at your discretion."
        )
        growth = f"init={init_mib:g} overall={overall_mib:g}"
        say(f"Memory footprint delta from the start of the tool (MB): {growth}")
        if flags.report_peak_memory_footprint:
            say(f"Overall peak memory footprint (MB) via periodic monitoring: {peak_mib():g}")
        if flags.enable_op_profiling and timed:
            self.report_profile(init_us)


def take_flags(words, known):
    if system.ON_PHONE:
        system.note("benchmark_model", json.dumps(words))
    flags = Flags(words, known)
    if flags.unconsumed:
        say(f"Unconsumed cmdline flags: {' '.join(flags.unconsumed)}", "W")
    for line in flags.lines():
        say(line)
    return flags


def run(words, library, tracer):
    """True if it succeeded."""
    try:
        flags = take_flags(words, FLAGS)
        Benchmark(flags, library, tracer).run()
    except (BadFlag, litert.Failure) as failure:
        say(str(failure), "E")
        return False
    return True


def main(arguments):
    library, program, *words = arguments
    system.take_name(program, *words)
    say("STARTING!")
    if run(words, PHONE_LIBRARY if system.ON_PHONE else library, tracing.Tracer(program)):
        return 0
    say("Benchmarking failed.", "E")
    return 1
