/*
 * A stand-in for llama.cpp 1.0, to be linked to the real build 9222: it has 1.0's parameters and
 * batches. It notes each call in the file that CALLS names, and then takes half a second over the
 * start of a cache. With SHIFTED set, its parameters have one more field, as those of a build yet
 * to come might.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(type, name) ((type)dlsym(RTLD_NEXT, name))

enum { MOST_TOKENS = 2048 };

struct older {
    _Alignas(8) char sizes[20];
    char settings[56];
    float defragmenting;
    char watcher_and_types[24], rest[40];
};

struct newer {
    _Alignas(8) char sizes[20];
    uint32_t most_outputs, most_outputs_of_a_sequence;
    char settings[56];
    _Alignas(8) char watcher_and_types[24];
    size_t expert_cache_size;
    float expert_cache_share;
    _Alignas(8) char rest[40];
    void *other_context;
};

struct plain_batch {
    int32_t count, *tokens;
    void *embeddings;
    int32_t *positions;
    void *sequence_counts, *sequences;
    int8_t *wants_logits;
};

struct batch {
    int32_t count, tokens[MOST_TOKENS], positions[MOST_TOKENS];
    int8_t wants_logits[MOST_TOKENS];
};

#define COPY(to, from, member) memcpy((to).member, (from).member, sizeof(to).member)
#define COPY_SHARED(to, from)                                                            \
    (COPY(to, from, sizes), COPY(to, from, settings), COPY(to, from, watcher_and_types), \
     COPY(to, from, rest))

const char *llama_version(void)
{
    return getenv("SHIFTED") ? "7.0.0" : "1.0.0";
}

struct newer llama_context_default_params(void)
{
    struct older older = REAL(struct older(*)(void), "llama_context_default_params")();
    struct newer newer = {.most_outputs_of_a_sequence = 1};
    COPY_SHARED(newer, older);
    if (getenv("SHIFTED"))
        memmove(newer.settings + 12, newer.settings + 8, sizeof newer.settings - 12);
    return newer;
}

void *llama_init_from_model(void *model, struct newer newer)
{
    struct older older = {.defragmenting = -1};
    COPY_SHARED(older, newer);
    return REAL(void *(*)(void *, struct older), "llama_init_from_model")(model, older);
}

struct batch *llama_batch_ext_init(void *context)
{
    return context ? calloc(1, sizeof(struct batch)) : NULL;
}

void llama_batch_ext_clear(struct batch *batch)
{
    batch->count = 0;
}

int32_t llama_batch_ext_add_token(struct batch *batch, int32_t sequence, int32_t token)
{
    if (sequence != 0 || batch->count == MOST_TOKENS)
        return -1;
    batch->tokens[batch->count] = token;
    batch->positions[batch->count] = 0;
    batch->wants_logits[batch->count] = 0;
    return batch->count++;
}

bool llama_batch_ext_set_pos(struct batch *batch, int32_t index, const int32_t *position)
{
    batch->positions[index] = *position;
    return true;
}

bool llama_batch_ext_set_output_logits(struct batch *batch, int32_t index, bool is_wanted)
{
    batch->wants_logits[index] = (int8_t)is_wanted;
    return true;
}

int32_t llama_process(void *context, int type, struct batch *batch)
{
    FILE *calls = getenv("CALLS") ? fopen(getenv("CALLS"), "ae") : NULL;
    if (calls) {
        fprintf(calls, "%d %d %d\n", batch->positions[0], batch->count, batch->tokens[0]);
        fclose(calls);
        if (batch->positions[0] == 0)
            usleep(500000);
    }
    struct plain_batch plain = {.count = batch->count,
                                .tokens = batch->tokens,
                                .positions = batch->positions,
                                .wants_logits = batch->wants_logits};
    return type == 1 ? REAL(int32_t(*)(void *, struct plain_batch), "llama_decode")(context, plain)
                     : -1;
}
