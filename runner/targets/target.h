/* A place where probes run. */
#ifndef PERFGATE_RUNNER_TARGETS_TARGET_H
#define PERFGATE_RUNNER_TARGETS_TARGET_H

#include "base/child.h"
#include "base/json.h"

struct target {
    const char *type;
    /* Add the facts that must match for stored timings to be comparable. */
    void (*describe)(json_t *environment);
    /* Start a probe, which then waits for orders. */
    bool (*start_probe)(struct child *probe, enum child_errors errors, struct error *error);
};

extern const struct target local_target;

/* The target that a config's entry names; with no entry, the local host. */
const struct target *target_of(const json_t *entry);

#endif
