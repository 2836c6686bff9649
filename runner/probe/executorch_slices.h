/* One inference of an ETDump as slices, named as TFLite names them, with instructions for nodes. */
#ifndef PERFGATE_RUNNER_PROBE_EXECUTORCH_SLICES_H
#define PERFGATE_RUNNER_PROBE_EXECUTORCH_SLICES_H

#include "base/span.h"

/* The dump has a clock of its own, so `end_ns` says when its inference ended by ours. */
void executorch_report_slices(struct span dump, int64_t end_ns);

#endif
