/* Sets of CPUs, as Linux lists them. */
#ifndef PERFGATE_BASE_CPUS_H
#define PERFGATE_BASE_CPUS_H

#include "base/buffer.h"

#include <sched.h>

/* Read a list such as "0-3,6". */
bool cpus_parse(const char *text, cpu_set_t *cpus, struct error *error);
void cpus_format(struct buffer *out, const cpu_set_t *cpus);

#endif
