#include "runner/runtimes/language.h"

/* Enough for a runtime's kernels for batches, and a second or two on a laptop's core. */
enum { USUAL_PROMPT_TOKENS = 64, CONTEXT_STEP = 256, LEAST_USUAL_CONTEXT = 512 };

int language_prompt_tokens(const json_t *side)
{
    return json_int_or(side, "prompt_tokens", USUAL_PROMPT_TOKENS);
}

int language_depth(const json_t *side)
{
    return json_int_or(side, "depth", 0);
}

static int tokens_needed(const json_t *side)
{
    return language_depth(side) + language_prompt_tokens(side) + 1;
}

int language_context(const json_t *side)
{
    int steps = (tokens_needed(side) + CONTEXT_STEP - 1) / CONTEXT_STEP;
    return json_int_or(side, "context", MAX(steps * CONTEXT_STEP, LEAST_USUAL_CONTEXT));
}

bool language_check(const struct config *config, const json_t *side, struct error *error)
{
    return language_context(side) >= tokens_needed(side) ||
           config_fail(config, json_object_get(side, "context"), error,
                       "a context of %d tokens cannot hold a depth of %d, a prompt of %d and the "
                       "answer's first token; raise context to %d, or leave it out",
                       language_context(side), language_depth(side), language_prompt_tokens(side),
                       tokens_needed(side));
}

bool language_sides_match(const json_t *new, const json_t *old)
{
    return runtime_of(new)->runs_language_models == runtime_of(old)->runs_language_models &&
           language_prompt_tokens(new) == language_prompt_tokens(old) &&
           language_depth(new) == language_depth(old);
}

static void set_length(struct workload *workload, const char *key, int tokens)
{
    workload_set_number(workload, key, tokens);
    json_set_whole(json_member_object(workload->description, "language"), key, tokens);
}

void language_configure(struct workload *workload)
{
    set_length(workload, "prompt_tokens", language_prompt_tokens(workload->side));
    set_length(workload, "depth", language_depth(workload->side));
    set_length(workload, "context", language_context(workload->side));
}
