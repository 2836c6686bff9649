/* The events of a classic TFLite's telemetry profiler as slices, named as in litert_profile.c. */
#ifndef PERFGATE_RUNNER_PROBE_TFLITE_PROFILE_H
#define PERFGATE_RUNNER_PROBE_TFLITE_PROFILE_H

#include "runner/probe/tflite_plan.h"

/* The telemetry profiler, for the options of the process's one interpreter. */
void *tflite_profile_listener(void);

/*
 * Reply with the events so far, and clear them. `external` may be NULL. Its partitions get one name
 * that readers know, whatever its maker calls them.
 */
void tflite_profile_report(const struct tflite_plan *plan, const struct tflite_delegate *external);

#endif
