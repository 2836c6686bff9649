/* Sets of CPUs, and how many of them a process may really use. */
#ifndef PERFGATE_BASE_CPUS_H
#define PERFGATE_BASE_CPUS_H

#include "base/buffer.h"

#include <sched.h>

/* Read a list such as "0-3,6". */
bool cpus_parse(const char *text, cpu_set_t *cpus, struct error *error);
void cpus_format(struct buffer *out, const cpu_set_t *cpus);

/*
 * This process's tightest cgroup quota (v1 or v2, parents included) in CPUs, or 0 for none.
 * `root` is put before /proc and /sys; pass "" for the real ones.
 */
double cpus_quota(const char *root);

#endif
