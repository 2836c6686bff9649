/* Tries each thing that a run does to a remote device, one step at a time. */
#ifndef PERFGATE_WORKFLOW_CHECKUP_H
#define PERFGATE_WORKFLOW_CHECKUP_H

#include "runner/config/plan.h"

struct checkup_options {
    int64_t recordings; /* in a row */
    double calibration_ns;
    bool is_offline; /* so that a missing runtime is not fetched */
    const char *apk; /* to be installed, or NULL */
};

/* A plan of checkup_benchmarks() has these cases for each device, in this order. */
enum { CHECKUP_PROGRAM, CHECKUP_MARKS, CHECKUP_MODEL, CHECKUP_NOISE, CHECKUP_APP };

/*
 * `model` is where checkup_model_write() has put one. With no options, only the first, and the last
 * only with an APK. NULL if that is none.
 */
json_t *checkup_benchmarks(const struct target *target, const struct checkup_options *options,
                           const char *model, struct error *error);

struct checkup {
    const struct plan *plan;
    const struct plan_case *cases; /* those of one device */
    const struct checkup_options *options;
    struct error no_runtime; /* why the device has none for the model, if so */
    char *folder;            /* gets the traces, the logs and every call over the link */
    json_t *steps;
};

/* Fetch the model's runtime if need be, or set `no_runtime`. No other thread may be running. */
void checkup_get_runtime(struct checkup *checkup);

/*
 * Appends {name, status, message} to `steps` for each step that the earlier ones leave a point in.
 * A status is "ok", "failed", or "warning" where only some kinds of case would suffer.
 */
void checkup_run(const struct checkup *checkup);

#endif
