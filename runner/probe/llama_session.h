/* A model loaded by llama.cpp, shared by the files of its back end. */
#ifndef PERFGATE_RUNNER_PROBE_LLAMA_SESSION_H
#define PERFGATE_RUNNER_PROBE_LLAMA_SESSION_H

#include "runner/probe/llama_api.h"

struct llama_session {
    void *model, *vocabulary, *context, *memory;
    void *batch; /* only for llama_process */
    int32_t vocabulary_size, prompt_tokens, depth;
    uint64_t seed;
    bool is_inferring; /* false while it loads, and while it fills its cache to the depth */
    bool is_filled;
    int32_t oldest_position; /* in the cache, when it was last filled */
};

/* The same seed and stream give the same tokens in any build. */
void llama_draw_tokens(const struct llama_session *session, uint64_t stream, int32_t *tokens,
                       int32_t count);

/* Add tokens to the cache at that position, in batches, and wait for the last one's logits. */
bool llama_feed(const struct llama_session *session, int32_t *tokens, int32_t count,
                int32_t position, struct error *error);

/*
 * Leave exactly `depth` tokens in the cache. They are computed once, and kept in the file that the
 * setting `saved_cache` names, for later launches and for models that cannot rewind.
 */
bool llama_return_to_depth(struct llama_session *session, struct error *error);

#endif
