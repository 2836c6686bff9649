/*
 * The times that a workload prints, found by the user's pattern. A pattern is written for the
 * spelling that its author saw, so every other number on a line is looked at too: a time that the
 * pattern would cut or pass over is an error.
 */
#ifndef PERFGATE_RUNNER_LAUNCH_PRINTED_TIMES_H
#define PERFGATE_RUNNER_LAUNCH_PRINTED_TIMES_H

#include "base/memory.h"
#include "base/pattern.h"

struct interval {
    int64_t start_ns, duration_ns;
};

typedef VECTOR(struct interval) interval_list;

struct printed_times;

/* The pattern is borrowed. Its first group is a time in units of `unit_ns`. */
struct printed_times *printed_times_new(struct pattern *timing, double unit_ns);
void printed_times_free(struct printed_times *times);

void printed_times_read_line(struct printed_times *times, struct span line, int64_t now_ns);

/*
 * After the last line, replace `all` with the times, each of which ends when its line arrived.
 * Fails unless every one was read whole.
 */
bool printed_times_finish(struct printed_times *times, interval_list *all, struct error *error);

#endif
