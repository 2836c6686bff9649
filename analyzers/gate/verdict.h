/* Runs every detector on a case, and turns their checks into verdicts. */
#ifndef PERFGATE_ANALYZERS_GATE_VERDICT_H
#define PERFGATE_ANALYZERS_GATE_VERDICT_H

#include "analyzers/detectors/detector.h"

enum { RESULT_FORMAT_VERSION = 1 };

/* Add `findings` and `facts` to a side that has its `workload` and `metrics`. */
void verdict_observe(json_t *side, const struct evidence *evidence);

struct case_to_judge {
    const json_t *gates;
    json_t *new_side, *old_side; /* observed; the second may be NULL */
    const json_t *pairs;
    const json_t *baseline;   /* the whole file, or NULL */
    const json_t *config_ids; /* every case that may use the baseline; NULL if unknown */
    bool is_new;              /* another side was given, and lacks this case */
    const char *old_differs;  /* how the environment of an old side differs, or NULL */
    double false_alarms;      /* the case's share of the run's; 0 for the whole default */
};

/*
 * Complete a result's case, which has its `id` and `environment`. A side with the text
 * `lost_evidence`, or with a damaged trace, makes it an error unless a check fails.
 */
void verdict_judge(json_t *result_case, const struct case_to_judge *input);

/* Give a judged case its verdict again, after a change to its checks. */
void verdict_decide(json_t *result_case);

/* Complete a case that could not be measured. */
void verdict_error(json_t *result_case, const char *message);

/* A result with no cases yet. Add them to `cases`, and then finish it. */
json_t *result_new(void);
void result_finish(json_t *result);

#endif
