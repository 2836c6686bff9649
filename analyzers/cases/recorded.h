/* Judges recordings that perfgate did not make: traces, logs and profiles. */
#ifndef PERFGATE_ANALYZERS_CASES_RECORDED_H
#define PERFGATE_ANALYZERS_CASES_RECORDED_H

#include "analyzers/profiles/ticks.h"
#include "records/baseline.h"
#include "records/result.h"

/* Any of these may be NULL. */
struct recorded_context {
    const json_t *graph, *gates;
    const struct baseline *baseline;
    const char *process; /* as the user named it */
    struct ticks ticks;
    recording_list *old;   /* the launches of the other side */
    struct optional drift; /* the deviation between two runs of one build */
    double false_alarms;   /* for all the cases together; 0 for the usual */
};

/*
 * Append a case for each workload; see launches.h. A log that says only what was delegated joins
 * the one trace beside it. Fails where the user must choose a process, or gave the wrong model.
 * A compiler's estimates are passed over, since they belong to a static case.
 */
bool recorded_judge(struct result *result, recording_list *recordings,
                    const struct recorded_context *context, struct error *error);

/* Fails, listing the candidates, where the user must choose a process. `named` may be NULL. */
bool recorded_check_process(const struct trace_summary *trace, const char *named,
                            struct error *error);

#endif
