/* The cases of a config: each benchmark, on each target, with each value of its sweeps. */
#ifndef PERFGATE_RUNNER_CONFIG_PLAN_H
#define PERFGATE_RUNNER_CONFIG_PLAN_H

#include "base/pattern.h"
#include "runner/config/config.h"

enum { PLAN_MOST_CASES = 10000 };

enum side { SIDE_NEW, SIDE_OLD, SIDE_COUNT };

struct plan_case {
    char *id;                /* benchmark/target/settings */
    char *title;             /* the same, for reading */
    const json_t *benchmark; /* as written */
    const char *target_name;
    const json_t *target;
    /* Benchmark keys with one value each, `runtime` always among them. */
    json_t *sides[SIDE_COUNT];
    size_t side_count;
    json_t *gates;
    int64_t max_time_ns; /* 0 if not set */
};

/* Borrows from the config, which must outlive it. */
struct plan {
    const struct config *config;
    VECTOR(struct plan_case) cases;
};

/* Release the plan even on failure. */
bool plan_build(struct plan *plan, const struct config *config, struct error *error);
void plan_release(struct plan *plan);

/*
 * Keep the case whose id is the filter, or else those in whose id it is found as a regular
 * expression. Fails if that leaves none.
 */
bool plan_filter(struct plan *plan, const char *filter, struct error *error);

/* "new" or "old". */
const char *side_name(enum side side);

#endif
