/* Runs a build so that none of its processes outlives it, or outlives perfgate. */
#ifndef PERFGATE_RUNNER_GIT_BUILD_GUARD_H
#define PERFGATE_RUNNER_GIT_BUILD_GUARD_H

#include "base/json.h"
#include "base/lock.h"

#include <stdint.h>

struct guarded_build {
    const json_t *command; /* a program and its arguments, or one line for the shell */
    const json_t *env;     /* or NULL */
    const char *folder;
    int64_t timeout_ns;
    const struct lock *lock; /* stays held until the last process is gone */
};

/*
 * `output` gets the end of what it printed. `failure` says how it ended, as in "it exited with
 * status 2". No other thread may be running.
 */
bool build_guard_run(const struct guarded_build *build, struct buffer *output,
                     struct error *failure);

#endif
