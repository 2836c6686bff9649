/* Which stretches of a trace show what was asked for. */
#ifndef PERFGATE_ANALYZERS_TRIM_SELECTION_H
#define PERFGATE_ANALYZERS_TRIM_SELECTION_H

#include "analyzers/timeline/summary.h"
#include "analyzers/trim/stretches.h"

enum { USUAL_SLOWEST = 5, MOST_SLOWEST = 200 };

struct selection_request {
    enum { SELECT_SLOWEST, SELECT_FINDING, SELECT_RANGE } kind;
    size_t count;
    const char *check;
    int64_t from_ns, to_ns; /* after the trace's first event */
};

struct selection {
    stretch_list stretches; /* tidy */
    struct buffer what;     /* such as "the 5 slowest inferences" */
};

/* Fails unless it names a check. */
bool selection_check_finding(const char *check, struct error *error);

/* No stretch starts or ends inside an inference, if that can be helped. Release even on failure. */
bool selection_init(struct selection *selection, const struct trace_summary *trace,
                    const struct selection_request *request, struct error *error);
void selection_release(struct selection *selection);

#endif
