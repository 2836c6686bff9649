/* How much a loaded workload is asked to run. */
#ifndef PERFGATE_RUNNER_LAUNCH_RUN_ORDER_H
#define PERFGATE_RUNNER_LAUNCH_RUN_ORDER_H

#include <stdint.h>

/* At least `least` runs and `time_ns`, but at most `most` runs. */
struct run_order {
    int64_t least, time_ns, most;
};

#endif
