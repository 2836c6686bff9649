/* Judges a model by its file alone: nothing runs, and no device is needed. */
#ifndef PERFGATE_ANALYZERS_CASES_STATIC_CASE_H
#define PERFGATE_ANALYZERS_CASES_STATIC_CASE_H

#include "base/json.h"

/* All but the graph may be NULL. For Vela's cycles, give each graph to estimates_attach() first. */
struct static_case {
    const json_t *graph, *old_graph; /* see models/model.h; `source` names each in the result */
    const json_t *gates;             /* those that need a run are passed over */
    const json_t *baseline;          /* the whole file; used where there is no old graph */
    const json_t *config_ids;        /* see verdict.h */
    const char *delegate;            /* that must run it; else the graph's own, or the old one's */
};

/* A copy of the gates, which may be NULL, with those that need a run turned off. */
json_t *static_case_gates(const json_t *given);

/* Complete a result's case, which has its `id`. `perfgate accept` takes it like any other. */
void static_case_judge(json_t *result_case, const struct static_case *input);

/* Append such a case to a result, under the id "SOURCE/static/default". */
void static_case_add(json_t *result, const struct static_case *input);

#endif
