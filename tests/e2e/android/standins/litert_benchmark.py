"""LiteRT 2's own benchmark_model, over the real LiteRT. Usage: ... HEADING LIBRARY ARGV...

It shares TFLite's loops and their lines, but has other flags and another wording for its results.
The heading is an argument so that it lies among the launcher's bytes, as it does in the original.
"""

import os
import sys

from . import benchmark_flags, benchmark_model, litert, system, tracing
from .benchmark_model import peak_mib, say
from .benchmark_tables import mean

SHARED_FLAGS = """num_runs min_secs max_secs run_delay run_frequency num_threads benchmark_name
    warmup_runs warmup_min_secs dry_run verbose report_peak_memory_footprint graph use_gpu
    memory_footprint_check_interval_ms signature_to_run_for require_full_delegation gpu_backend"""
FLAGS = {name: benchmark_flags.FLAGS[name] for name in SHARED_FLAGS.split()} | {
    "use_gpu": (False, None),
    "graph": ("", None),
    "use_cpu": (True, None),
    "use_npu": (False, None),
    "use_profiler": (False, None),
    "dispatch_library_path": ("", None),
    "compiler_plugin_library_path": ("", None),
}
GPU_PLUG_IN = "libLiteRtClGlAccelerator.so"


def log(message, severity="INFO"):
    system.log(severity[0], "litert", message)
    print(f"{severity}: [benchmark_litert_model.h:80] {message}", file=sys.stderr, flush=True)


class Benchmark(benchmark_model.Benchmark):
    def __init__(self, flags, library, tracer, heading):
        flags.enable_op_profiling = flags.use_profiler
        on_gpu = flags.use_gpu
        folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
        flags.use_gpu &= any(os.path.isfile(f"{folder}/{GPU_PLUG_IN}") for folder in folders)
        super().__init__(flags, library, tracer)
        self.heading, self.is_explicit = heading, False
        # With no accelerator, or one that takes nothing, it goes on with the CPU.
        if on_gpu and not flags.use_gpu:
            log("GPU accelerator could not be loaded and registered.", "WARNING")
        if flags.use_npu and flags.dispatch_library_path:
            log("NPU accelerator registered.")
        elif flags.use_npu:
            log("NPU accelerator could not be loaded and registered: NotFound.", "WARNING")

    def report(self, init_us, warm_up, timed, init_mib, overall_mib):
        log(f"\n========== {self.heading} ==========")
        log(f"Model initialization: {init_us / 1000:.2f} ms")
        log(f"Warmup (first):       {[*warm_up, 0][0] / 1000:.2f} ms")
        log(f"Warmup (avg):         {mean(warm_up) / 1000:.2f} ms ({len(warm_up)} runs)")
        log(f"Inference (avg):      {mean(timed) / 1000:.2f} ms ({len(timed)} runs)")
        log(f"Inference (min):      {min(timed, default=0) / 1000:.2f} ms")
        log(f"Inference (max):      {max(timed, default=0) / 1000:.2f} ms")
        log("\nMemory Usage:")
        log(f"Init footprint:       {init_mib:.2f} MB")
        log(f"Overall footprint:    {overall_mib:.2f} MB")
        if self.flags.report_peak_memory_footprint:
            log(f"Peak memory:          {peak_mib():.2f} MB")
        else:
            log("Peak memory usage not available. (peak_mem_mb <= 0)")
        log("======================================\n")
        if self.flags.use_profiler and timed:
            log(self.profile.text(""))


def main(arguments):
    heading, library, program, *words = arguments
    system.take_name(program, *words)
    say("STARTING!")
    library = benchmark_model.PHONE_LIBRARY if system.ON_PHONE else library
    try:
        flags = benchmark_model.take_flags(words, FLAGS)
        Benchmark(flags, library, tracing.Tracer(program), heading).run()
    except (benchmark_flags.BadFlag, litert.Failure) as failure:
        say(str(failure), "E")
        say("Benchmarking failed.", "E")
        return 1
    return 0
