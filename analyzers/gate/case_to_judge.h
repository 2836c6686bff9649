/* All that a verdict is drawn from. */
#ifndef PERFGATE_ANALYZERS_GATE_CASE_TO_JUDGE_H
#define PERFGATE_ANALYZERS_GATE_CASE_TO_JUDGE_H

#include "analyzers/detectors/detector.h"

struct case_to_judge {
    const json_t *gates;         /* or NULL */
    const metric_list *declared; /* or NULL */
    /* The second may be NULL, or the first again. Both stay the caller's to release. */
    struct observed_side *new_side, *old_side;
    const pair_list *pairs;          /* or NULL */
    const struct baseline *baseline; /* or NULL */
    const string_list *config_ids;   /* every case that may use the baseline; NULL if unknown */
    bool is_new;                     /* another side was given, and lacks this case */
    const char *old_differs;         /* how the environment of an old side differs, or NULL */
    double false_alarms;             /* the case's share of the run's; 0 for the whole default */
};

#endif
