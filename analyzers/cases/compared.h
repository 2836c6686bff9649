/* Judges the cases of one saved result against those of another. */
#ifndef PERFGATE_ANALYZERS_CASES_COMPARED_H
#define PERFGATE_ANALYZERS_CASES_COMPARED_H

#include "base/json.h"

struct comparing {
    const json_t *gates; /* or NULL */
    double false_alarms; /* for all the cases together */
    double drift;        /* the deviation between two runs of one build; negative if unknown */
};

/* Append a case for each id in either list. Two lists of one case each match whatever their ids. */
void compared_judge(json_t *cases, const json_t *old_cases, const json_t *new_cases,
                    const struct comparing *how);

#endif
