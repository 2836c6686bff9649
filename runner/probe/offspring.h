/* The processes that descend from this one. Those that lose their parent become its children. */
#ifndef PERFGATE_RUNNER_PROBE_OFFSPRING_H
#define PERFGATE_RUNNER_PROBE_OFFSPRING_H

#include "base/buffer.h"

#include <stdint.h>

/*
 * Split in two, and return in the child. Whichever of them dies, even by SIGKILL, the other ends
 * all that is left. The parent then ends as the child did. The child must heed interrupted().
 */
bool offspring_guard(struct error *error);

/* Append the names of a few. */
void offspring_name(struct buffer *names);

/* The greater of `peak_bytes` and what they hold together now, with shared pages counted once. */
int64_t offspring_raise_peak(int64_t peak_bytes);

void offspring_end(void);

#endif
