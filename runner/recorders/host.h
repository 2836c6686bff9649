/*
 * Records a launch on this machine as a Perfetto trace, without root. It joins what the probe
 * reports with each thread's running and waiting, and with memory.
 */
#ifndef PERFGATE_RUNNER_RECORDERS_HOST_H
#define PERFGATE_RUNNER_RECORDERS_HOST_H

#include "runner/launch.h"

struct host_recorder;

/* `probe_reports` says that the probe sends inferences, their slices and memory peaks itself. */
struct host_recorder *host_recorder_new(bool probe_reports);
void host_recorder_free(struct host_recorder *recorder);

struct launch_observer host_recorder_observer(struct host_recorder *recorder);

/* Call before the probe gets its first order. */
void host_recorder_attach(struct host_recorder *recorder, pid_t probe);

void host_recorder_add_loading(struct host_recorder *recorder, struct interval loading);

/*
 * Add a command's inferences, placed by when it printed them. If they cannot have happened there,
 * as when they are all printed at the end, the whole run counts as one.
 */
void host_recorder_add_reported(struct host_recorder *recorder, const interval_list *inferences,
                                struct interval run);

size_t host_recorder_slice_count(const struct host_recorder *recorder);

/* "perf_event_open" or "schedstat". */
const char *host_recorder_source(const struct host_recorder *recorder);

/* Call while the probe still lives. */
bool host_recorder_write(struct host_recorder *recorder, const char *path, struct error *error);

#endif
