/* What ONNX Runtime's log says, as one session starts, of the providers that run its nodes. */
#ifndef PERFGATE_ANALYZERS_LOGS_PROVIDERS_H
#define PERFGATE_ANALYZERS_LOGS_PROVIDERS_H

#include "base/json.h"

struct providers;

struct providers *providers_new(void);
void providers_free(struct providers *providers);

/* Whether the text has a line that says where nodes run. */
bool providers_show_in(struct span text);

/* Look at a line, and say whether it is about providers. The line must hold until the next call. */
bool providers_match(struct providers *providers, struct span line);

/* Whether that line comes too early in a session's start to be of the session so far. */
bool providers_start_again(const struct providers *providers);

/* Take in that line. */
void providers_apply(struct providers *providers);

/*
 * Write the session's placement into `stated`, with the keys of delegation.h, and forget it. Gives
 * how many different counts of nodes its provider logged, of which the last is the one stated.
 */
size_t providers_finish(struct providers *providers, json_t *stated);

#endif
