#include "runner/probe/llama_session.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "runner/probe/reply.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEQUENCE = 0, TO_THE_END = -1, DEPTH_STREAM = 0 };

void llama_draw_tokens(const struct llama_session *session, uint64_t stream, int32_t *tokens,
                       int32_t count)
{
    struct random random = {session->seed << 32 ^ stream};
    for (int32_t i = 0; i < count; i++)
        tokens[i] = (int32_t)(random_next(&random) % (uint64_t)session->vocabulary_size);
}

static int32_t process(const struct llama_session *session, const int32_t *tokens, int32_t count,
                       int32_t position)
{
    enum { DECODE = 1, BAD_BATCH = -1 };
    llama.llama_batch_ext_clear(session->batch);
    for (int32_t i = 0; i < count; i++) {
        int32_t index = llama.llama_batch_ext_add_token(session->batch, SEQUENCE, tokens[i]);
        if (index < 0 ||
            !llama.llama_batch_ext_set_pos(session->batch, index, &(int32_t){position + i}) ||
            (i + 1 == count &&
             !llama.llama_batch_ext_set_output_logits(session->batch, index, true)))
            return BAD_BATCH;
    }
    return llama.llama_process(session->context, DECODE, session->batch);
}

bool llama_feed(const struct llama_session *session, int32_t *tokens, int32_t count,
                int32_t position, struct error *error)
{
    enum { NO_ROOM = 1 };
    int32_t most = (int32_t)llama.llama_n_batch(session->context), status = 0;
    for (int32_t done = 0; done < count && status == 0; done += most) {
        struct llama_batch batch = {.count = MIN(most, count - done)};
        batch.tokens = tokens + done;
        status = session->batch ? process(session, batch.tokens, batch.count, position + done)
                                : llama.llama_decode(session->context, batch);
    }
    llama.llama_synchronize(session->context);
    return status == 0 ||
           fail_system(error, "llama.cpp could not run the model (status %d); %s", status,
                       status == NO_ROOM
                           ? "its KV cache has no room, so raise context, or use a newer build"
                           : "see whether its llama-bench runs this model");
}

static bool cut_at(const struct llama_session *session, int32_t position)
{
    return llama.llama_memory_seq_rm(session->memory, SEQUENCE, position, TO_THE_END);
}

static int32_t oldest_position(const struct llama_session *session)
{
    return llama.llama_memory_seq_pos_min(session->memory, SEQUENCE);
}

static bool is_at_depth(const struct llama_session *session)
{
    return llama.llama_memory_seq_pos_max(session->memory, SEQUENCE) == session->depth - 1;
}

/* A recurrent state refuses the cut. A sliding window takes it, but may have lost its start. */
static bool rewind_cache(const struct llama_session *session)
{
    return cut_at(session, session->depth) && is_at_depth(session) &&
           oldest_position(session) <= session->oldest_position;
}

static bool restore(const struct llama_session *session, const char *path)
{
    return file_exists(path) && cut_at(session, 0) &&
           llama.llama_state_seq_load_file(session->context, path, SEQUENCE, &(int32_t){0}, 0,
                                           &(size_t){0}) > 0 &&
           is_at_depth(session);
}

/* In steps of about a prompt, so that the launch which computes it peaks no higher than the rest.
 */
static bool compute(const struct llama_session *session, struct error *error)
{
    enum { LEAST_STEP = 64 };
    int32_t step = MAX(session->prompt_tokens, LEAST_STEP);
    int32_t *tokens = xcalloc((size_t)session->depth, sizeof *tokens);
    llama_draw_tokens(session, DEPTH_STREAM, tokens, session->depth);
    cut_at(session, 0);
    bool fed = true;
    for (int32_t done = 0; fed && done < session->depth; done += step)
        fed = llama_feed(session, tokens + done, MIN(step, session->depth - done), done, error);
    free(tokens);
    return fed && (is_at_depth(session) ||
                   fail_system(error, "llama.cpp did not fill its KV cache with the number of "
                                      "tokens that depth asks for; try another build"));
}

/* A failure costs only time. On a full disk the last write fails unseen, and a cut file aborts. */
static bool save(const struct llama_session *session, const char *path)
{
    char *folder = path_parent(path), *partial = xprintf("%s.partial", path);
    size_t size =
        folder_create(folder, &(struct error){0})
            ? llama.llama_state_seq_save_file(session->context, partial, SEQUENCE, &(int32_t){0}, 0)
            : 0;
    struct stat file;
    bool saved = size > 0 && stat(partial, &file) == 0 && (size_t)file.st_size == size &&
                 rename(partial, path) == 0;
    unlink(partial);
    free(partial);
    free(folder);
    return saved;
}

bool llama_return_to_depth(struct llama_session *session, struct error *error)
{
    if (session->is_filled && rewind_cache(session))
        return true;
    const char *path = setting_text("saved_cache");
    if (!restore(session, path)) {
        int64_t start_ns = clock_now_ns();
        if (!compute(session, error))
            return false;
        if (*path && save(session, path) && !session->is_filled)
            reply_line("fact one_off_ns %" PRId64, clock_now_ns() - start_ns);
    }
    session->is_filled = true;
    session->oldest_position = oldest_position(session);
    return true;
}
