/*
 * Only the timed passes are profiled, so that filling the cache stays out. ONNX Runtime then writes
 * a file for each pass, with a clock of its own. Here they are joined as one session's profile.
 */
#ifndef PERFGATE_RUNNER_PROBE_GENAI_PROFILE_H
#define PERFGATE_RUNNER_PROBE_GENAI_PROFILE_H

#include "base/buffer.h"

#include <stdint.h>

/* {0} is that of a launch that is not profiled. */
struct genai_profile {
    char *folder, *prefix; /* of the runtime's files */
    struct buffer events;
    int64_t end_us;
};

/* `path` is where the whole will be saved. */
bool genai_profile_init(struct genai_profile *profile, const char *path, struct error *error);

/* Take all that the runtime has written since the last call as one inference. */
bool genai_profile_collect(struct genai_profile *profile, struct error *error);

bool genai_profile_save(struct genai_profile *profile, const char *path, struct error *error);

#endif
