/* What all runtimes of language models share: the lengths of the prompt and of the context. */
#ifndef PERFGATE_RUNNER_RUNTIMES_LANGUAGE_H
#define PERFGATE_RUNNER_RUNTIMES_LANGUAGE_H

#include "runner/launch/workload.h"
#include "runner/runtimes/runtime.h"

#define LANGUAGE_KEYS "prompt_tokens depth context"

/* With the defaults filled in. */
int language_prompt_tokens(const json_t *side);
int language_depth(const json_t *side);
int language_context(const json_t *side);

/* That the context holds the depth, the prompt and one token more. */
bool language_check(const struct config *config, const json_t *side, struct error *error);

/* Both sides must do the same work, though they may allocate different contexts. */
bool language_sides_match(const json_t *new, const json_t *old);

/* Gives the probe the settings prompt_tokens, depth and context, and describes them. */
void language_configure(struct workload *workload);

#endif
