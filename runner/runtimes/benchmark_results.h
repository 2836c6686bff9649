/* What one launch of benchmark_model printed, in TFLite's wording or in LiteRT 2's. */
#ifndef PERFGATE_RUNNER_RUNTIMES_BENCHMARK_RESULTS_H
#define PERFGATE_RUNNER_RUNTIMES_BENCHMARK_RESULTS_H

#include "runner/launch/launch.h"

#define LITERT_RESULTS_HEADING "BENCHMARK RESULTS"

/*
 * A pattern. The APK throws its status away, so only its words tell how it went. Sound runs log
 * other failures, such as that to load OpenCL.
 */
#define BENCHMARK_FAILURE_LINE                                                                    \
    "Benchmarking failed|Unconsumed cmdline flags|Disallowed CPU fallback|Failed to (?:apply .* " \
    "delegate|(?:load|mmap) model|(?:initialize the|construct) interpreter|allocate "             \
    "tensors|parse flag)"

/* It gives no single times, so its median, or in old versions its mean, stands for the launch. */
bool benchmark_results_read(struct launch *launch, struct span output, struct error *error);

#endif
