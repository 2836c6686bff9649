/* Judges the cases of one saved result against those of another. */
#ifndef PERFGATE_ANALYZERS_CASES_COMPARED_H
#define PERFGATE_ANALYZERS_CASES_COMPARED_H

#include "records/case.h"

struct comparing {
    const json_t *gates;           /* or NULL */
    const json_t *benchmark_gates; /* by a benchmark's name, its own in place of those; or NULL */
    struct optional limit;         /* for each metric that leads, whatever its gate says */
    double false_alarms;           /* for all the cases together */
    struct optional drift;         /* the deviation between two runs of one build */
};

/* Append a case for each id in either list. Two lists of one case each match whatever their ids. */
void compared_judge(case_list *cases, const case_list *old_cases, const case_list *new_cases,
                    const struct comparing *how);

#endif
