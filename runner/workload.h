/* One side of a case, ready to launch: its files found, and the probe's settings written. */
#ifndef PERFGATE_RUNNER_WORKLOAD_H
#define PERFGATE_RUNNER_WORKLOAD_H

#include "base/pattern.h"
#include "runner/config/plan.h"

struct workload {
    const json_t *side; /* borrowed from the plan */
    const struct runtime *runtime;
    const char *folder; /* the config's */
    char *model;        /* a local path, or NULL */
    char *library;
    int64_t timeout_ns;
    struct buffer orders;   /* `set` lines */
    struct buffer identity; /* whatever, if changed, makes this another workload */
    json_t *description;    /* for the run folder */
    struct pattern *timing; /* finds inferences in the output, or NULL */
    double timing_unit_ns;
    /* A second delegate takes what the first leaves, and does not say which nodes those are. */
    bool hides_stranded_nodes;
};

/* Find the mistakes that need no launch to see, such as a missing file. */
bool workload_check_files(const struct config *config, const json_t *side, struct error *error);
bool workload_check_runtime(const struct config *config, const struct plan_case *planned,
                            enum side side, struct error *error);

/* May download the model. Release the workload even on failure. */
bool workload_prepare(struct workload *workload, const json_t *side, const char *folder,
                      struct error *error);
void workload_release(struct workload *workload);

/* Add a `set` order. */
void workload_set(struct workload *workload, const char *key, const char *value);
void workload_set_number(struct workload *workload, const char *key, double value);

#endif
