#include "runner/probe/llama_log.h"

#include "base/memory.h"
#include "base/span.h"
#include "runner/probe/llama_profile.h"
#include "runner/probe/reply.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEVEL_INFO = 2, LEVEL_WARNING, LEVEL_ERROR };

bool llama_log_check_room(const struct llama_log *log, struct error *error)
{
    if (log->weight_bytes + log->host_cache_bytes <= log->available_bytes)
        return true;
    if (log->host_cache_bytes == 0)
        return fail_system(error,
                           "the model needs %.1f MiB, and only %.1f MiB of memory is left; free "
                           "some, raise the container's limit, or use a smaller quantisation",
                           log->weight_bytes / MIB, log->available_bytes / MIB);
    return fail_system(error,
                       "the model needs %.1f MiB and its KV cache at least %.1f MiB, and only %.1f "
                       "MiB of memory is left; lower context, set cache_type: q8_0, or free some",
                       log->weight_bytes / MIB, log->host_cache_bytes / MIB,
                       log->available_bytes / MIB);
}

/* Such as "llama_kv_cache:  CPU KV buffer size =  11.25 MiB". A recurrent model has "RS". */
static void read_cache_size(struct llama_log *log, struct span line)
{
    struct span rest = line;
    double mib;
    if (!(span_take_through(&rest, " KV buffer size =") ||
          span_take_through(&rest, " RS buffer size =") ||
          span_take_through(&rest, " state buffer size =")) ||
        !span_take_real(&rest, &mib) || !span_take(&rest, " MiB"))
        return;
    log->states_cache = true;
    log->cache_bytes += round(mib * MIB);
    log->host_cache_bytes += span_contains(line, " CPU") ? mib * MIB : 0;

    /* The buffer is cleared right after this line, and only then takes memory. */
    struct error error = {0};
    if (!llama_log_check_room(log, &error)) {
        reply_error(error.message);
        _Exit(1);
    }
}

static void hand_over_lines(struct llama_log *log, const char *text)
{
    /* Any of the library's threads may log. */
    flockfile(stderr);
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        buffer_add(&log->line, text, (size_t)(end - text));
        llama_profile_log(buffer_text(&log->line));
        buffer_set_length(&log->line, 0);
    }
    buffer_add_text(&log->line, text);
    funlockfile(stderr);
}

void llama_log_take(int level, const char *text, void *data)
{
    struct llama_log *log = data;
    if (log->is_traced)
        hand_over_lines(log, text);
    if (level == LEVEL_WARNING || level == LEVEL_ERROR)
        fputs(text, stderr);
    if (level == LEVEL_INFO) {
        log->uses_device |= span_contains(span_of(text), ": using device ");
        read_cache_size(log, span_of(text));
    }
}
