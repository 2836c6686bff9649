/* The work around a prompt that an app does before its first token: tokenising and sampling. */
#ifndef PERFGATE_RUNNER_PROBE_LLAMA_ANSWER_H
#define PERFGATE_RUNNER_PROBE_LLAMA_ANSWER_H

#include "base/buffer.h"
#include "runner/probe/llama_session.h"

/* {0} is that of a model with no vocabulary, which does nothing. */
struct llama_answer {
    struct buffer text; /* of about as many tokens as the prompt */
    int32_t *tokens, capacity;
    void *sampler;
};

/* Does nothing the second time. */
void llama_answer_prepare(struct llama_answer *answer, const struct llama_session *session);

/* After a prompt. */
bool llama_answer_give(const struct llama_answer *answer, const struct llama_session *session,
                       struct error *error);

#endif
