"""benchmark_model's flags."""

# The default, which also gives the type, and the label under which a given value is logged.
FLAGS = {
    "num_runs": (50, "Min num runs"),
    "min_secs": (1.0, "Min runs duration (seconds)"),
    "max_secs": (150.0, "Max runs duration (seconds)"),
    "run_delay": (-1.0, "Inter-run delay (seconds)"),
    "run_frequency": (-1.0, "Number of prorated runs per second"),
    "num_threads": (-1, "Num threads"),
    "benchmark_name": ("", "Benchmark name"),
    "warmup_runs": (1, "Min warmup runs"),
    "warmup_min_secs": (0.5, "Min warmup runs duration (seconds)"),
    "dry_run": (False, "Run w/o invoking kernels"),
    "verbose": (False, None),
    "report_peak_memory_footprint": (False, "Report the peak memory footprint"),
    "memory_footprint_check_interval_ms": (50, "Memory footprint check interval (ms)"),
    "graph": ("", "Graph"),
    "signature_to_run_for": ("", "Signature to run"),
    "input_layer": ("", "Input layers"),
    "input_layer_shape": ("", "Input shapes"),
    "input_layer_value_range": ("", "Input value ranges"),
    "input_layer_value_files": ("", "Input value files"),
    "allow_fp16": (False, "Allow fp16"),
    "require_full_delegation": (False, "Require full delegation"),
    "enable_op_profiling": (False, "Enable op profiling"),
    "max_profiling_buffer_entries": (1024, "Max initial profiling buffer entries"),
    "allow_dynamic_profiling_buffer_increase": (False, None),
    "op_profiling_output_mode": ("stdout", "Op profiling output mode."),
    "op_profiling_output_file": ("", "Op profiling output file."),
    "profiling_output_csv_file": ("", "CSV File to export profiling data to"),
    "max_delegated_partitions": (0, "Max number of delegated partitions"),
    "use_gpu": (False, "Use gpu"),
    "gpu_backend": ("", "GPU backend"),
    "gpu_precision_loss_allowed": (True, "Allow lower precision in gpu"),
    "use_hexagon": (False, "Use Hexagon"),
    "hexagon_lib_path": ("/data/local/tmp", "Hexagon lib path"),
    "use_nnapi": (False, "Use NNAPI"),
    "nnapi_accelerator_name": ("", "NNAPI accelerator name"),
    "use_xnnpack": (False, "Use xnnpack"),
    "external_delegate_path": ("", "External delegate path"),
    "external_delegate_options": ("", "External delegate options"),
}
TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class BadFlag(Exception):
    pass


class Flags:
    """Each flag is an attribute. `given` has those on the command line."""

    def __init__(self, words, known):
        self.known, self.given, self.unconsumed = known, {}, []
        for word in words:
            name, equals, text = word.removeprefix("--").partition("=")
            if not (word.startswith("--") and equals and name in known):
                self.unconsumed.append(word)
                continue
            kind = type(known[name][0])
            try:
                self.given[name] = TRUTHS[text] if kind is bool else kind(text)
            except (KeyError, ValueError) as error:
                raise BadFlag(f"Failed to parse flag '{name}' against argv '{word}'") from error
        defaults = {name: default for name, (default, _) in (FLAGS | known).items()}
        vars(self).update(defaults, **self.given)

    def lines(self):
        yield f"Log parameter values verbosely: [{self.verbose:d}]"
        for name, (_, label) in self.known.items():
            value = getattr(self, name)
            if label and (name in self.given or self.verbose):
                yield f"{label}: [{value if isinstance(value, str) else format(value, 'g')}]"
        if "num_threads" in self.given:
            yield f"#threads used for CPU inference: [{self.num_threads}]"
