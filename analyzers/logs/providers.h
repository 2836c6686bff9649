/* What ONNX Runtime's log says, as one session starts, of the providers that run its nodes. */
#ifndef PERFGATE_ANALYZERS_LOGS_PROVIDERS_H
#define PERFGATE_ANALYZERS_LOGS_PROVIDERS_H

#include "analyzers/logs/wordings.h"
#include "base/json.h"

/* A session's start logs these in this order. */
enum session_stage { BEGINNING, CLAIMING, PLACING, WARNING, STARTED };

/* {0} is one that has logged nothing. */
struct session {
    enum session_stage stage;
    json_t *stated;  /* borrowed from the latest providers_apply() */
    json_t *placed;  /* {provider: {count, listed, types {}}} */
    json_t *listing; /* the one of those whose nodes follow, or NULL */
    size_t counts;
    bool leaves_some;
};

struct provider_line {
    const struct pattern *match; /* NULL if the line is not about providers */
    size_t rule;
    bool starts_again; /* it comes too early in a session's start to be of the session so far */
};

/* Whether the text has a line that says where nodes run. */
bool providers_show_in(struct span text);

struct provider_line providers_match(const struct session *session, struct wordings *wordings,
                                     struct span text);

/* Add what the line says to `stated`, with the keys of delegation.h. */
void providers_apply(struct session *session, struct provider_line line, json_t *stated);

/*
 * Complete the session's placement, and forget the session. Gives how many different counts of
 * nodes its provider logged, of which the last is the one stated.
 */
size_t providers_finish(struct session *session, json_t *stated);

#endif
