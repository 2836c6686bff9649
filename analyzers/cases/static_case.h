/* Judges a model by its file alone: nothing runs, and no device is needed. */
#ifndef PERFGATE_ANALYZERS_CASES_STATIC_CASE_H
#define PERFGATE_ANALYZERS_CASES_STATIC_CASE_H

#include "records/baseline.h"
#include "records/result.h"

/* All but the graph may be NULL. For Vela's cycles, give each graph to estimates_attach() first. */
struct static_case {
    const json_t *graph, *old_graph; /* see models/model.h; `source` names each in the result */
    const json_t *gates;             /* those that need a run are passed over */
    const struct baseline *baseline; /* used where there is no old graph */
    const string_list *config_ids;   /* see gate/verdict.h */
    const char *delegate;            /* that must run it; else the graph's own, or the old one's */
};

/* A copy of the gates, which may be NULL, with those that need a run turned off. */
json_t *static_case_gates(const json_t *given);

/* Complete a case that has its entry. `perfgate accept` takes it like any other. */
void static_case_judge(struct case_result *judged, const struct static_case *input);

/* Append such a case to a result, under the id "SOURCE/static/default". */
void static_case_add(struct result *result, const struct static_case *input);

#endif
