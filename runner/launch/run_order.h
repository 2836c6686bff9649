/* How much a loaded workload is asked to run. */
#ifndef PERFGATE_RUNNER_LAUNCH_RUN_ORDER_H
#define PERFGATE_RUNNER_LAUNCH_RUN_ORDER_H

#include <stdbool.h>
#include <stdint.h>

/* At least `least` runs and `time_ns`, but at most `most` runs. */
struct run_order {
    int64_t least, time_ns, most;
};

/* That many runs, with a pause after each slice; see runner/probe/slicing.h. */
struct slice_order {
    int64_t count, length_ns;
    bool by_cpu_time;
};

/* Of one order's inferences together, as the probe measured them. All 0 if it could not. */
struct run_usage {
    int64_t elapsed_ns;
    int64_t delay_ns;  /* the part for which other work held them up */
    int64_t doubt_ns;  /* how much more that may have been */
    int64_t on_cpu_ns; /* for which the busiest thread ran or waited to */
    bool has_slept;
    int cpu;         /* on which it ended */
    bool is_crowded; /* it has more busy threads than CPUs */
};

#endif
