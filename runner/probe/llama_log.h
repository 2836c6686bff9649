/* What llama.cpp tells only in its log. Warnings and errors are passed on to standard error. */
#ifndef PERFGATE_RUNNER_PROBE_LLAMA_LOG_H
#define PERFGATE_RUNNER_PROBE_LLAMA_LOG_H

#include "base/buffer.h"

struct llama_log {
    /* The caller sets these three. */
    bool is_traced;
    double available_bytes; /* before the model was loaded */
    double weight_bytes;    /* in the host's memory */

    struct buffer line; /* so far, and only if traced */
    double cache_bytes, host_cache_bytes;
    bool states_cache, uses_device;
};

/* A llama_logger, whose data is the struct. It ends the probe at a cache that would not fit. */
void llama_log_take(int level, const char *text, void *data);

/* That the weights, and as much of the cache as is known, fit. */
bool llama_log_check_room(const struct llama_log *log, struct error *error);

#endif
