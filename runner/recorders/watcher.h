/*
 * Follows a probe and all that it starts, on the machine where they run, without root: each
 * thread's running and waiting, and memory. It needs only libc.
 */
#ifndef PERFGATE_RUNNER_RECORDERS_WATCHER_H
#define PERFGATE_RUNNER_RECORDERS_WATCHER_H

#include "base/buffer.h"

#include <stdint.h>
#include <sys/types.h>

struct watcher;

struct watched {
    const char *scheduling_from;
    int64_t fresh_mebibyte_ns; /* 0 if unknown */
};

/* Before the probe's first order. `probe_reports` says that it takes its own memory peaks. */
struct watcher *watcher_start(pid_t probe, bool probe_reports);

/* Returns how soon it wants the next call. */
int64_t watcher_tick(struct watcher *watcher);

/* While the probe still lives: append a Perfetto trace. */
struct watched watcher_finish(struct watcher *watcher, struct buffer *trace);

void watcher_free(struct watcher *watcher); /* takes NULL */

#endif
