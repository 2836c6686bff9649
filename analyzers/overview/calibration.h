/* What pairs of one and the same workload say about a target's noise. */
#ifndef PERFGATE_ANALYZERS_OVERVIEW_CALIBRATION_H
#define PERFGATE_ANALYZERS_OVERVIEW_CALIBRATION_H

#include "records/case.h"

/* How a gate with this limit would fare. */
struct trial_gate {
    struct as_stored stored;
    double limit;
    size_t replays, false_alarms;
    /* To pass no change, and to fail one of twice the limit; 0 where it would never decide. */
    double pass_ns, catch_ns;
};

/* For contrast: one launch against an earlier one, failing when 5% worse. */
struct flat_rule {
    struct as_stored stored;
    size_t comparisons, false_alarms;
};

struct metric_calibration {
    struct as_stored stored;
    const struct metric *metric;
    char *name;
    double noise, launch_noise; /* deviations: within a pair, and between launches */
    struct flat_rule flat_rule;
    VECTOR(struct trial_gate) gates;
};

struct calibration {
    struct as_stored stored;
    char *id, *title;
    char *error; /* if not NULL, all below is empty */
    size_t pairs;
    double pair_ns;
    VECTOR(struct metric_calibration) metrics; /* those that lead */
};

/* In JSON, the first metric's keys also stand among the case's own. */
extern const struct record_type calibration_record;

/* From a judged case and its pairs. */
struct calibration calibration_of(const struct case_result *judged, const pair_list *pairs);

#endif
