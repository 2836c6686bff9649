/* What the probe needs from a runtime. It loads one workload, and ends by exiting. */
#ifndef PERFGATE_RUNNER_PROBE_BACKEND_H
#define PERFGATE_RUNNER_PROBE_BACKEND_H

#include "base/error.h"
#include "runner/probe/delay.h"
#include "runner/probe/inputs.h"

struct output {
    const char *name; /* NULL where outputs go by position */
    bool is_tensor;   /* of at most MOST_DIMENSIONS; else it has no shape */
    struct shape shape;

    bool has_values; /* and so all of these. The data holds until the back end's next call. */
    const struct element_type *type; /* NULL for plain bytes */
    const void *data;
    size_t bytes;
    struct quantisation quantisation;
};

struct backend {
    const char *name;
    /* Get ready to infer. Returns the state, or NULL on failure. */
    void *(*load)(struct error *error);
    /*
     * Only for a language model. Untimed, before each inference: bring its cache to the depth, and
     * make that inference one token or one prompt. With the setting `first_tokens`, go on with a
     * text instead; see outputs.h.
     */
    bool (*prepare)(void *state, enum phase phase, struct error *error);
    /* Optional. After a prompt: tokenise its text and sample a token, all in the calling thread. */
    bool (*answer_prompt)(void *state, struct error *error);
    /* One inference, up to the moment when its outputs can be read. Only this is timed. */
    bool (*infer)(void *state, struct error *error);
    /* Optional. In a traced launch, reply with the parts of the inference that just ran. */
    void (*explain)(void *state);
    /* Optional. Fill {0} for one output of the inference that just ran. False past the last. */
    bool (*describe_output)(void *state, size_t index, struct output *output);
    /* Optional, and never while timing. Add its values, if those cost a copy. */
    void (*copy_output)(void *state, size_t index, struct output *output);

    /* Optional. Given the setting `profile`, write the runtime's own there after the one `run`. */
    bool (*save_profile)(void *state, const char *path, struct error *error);
    /* Optional. Of the inference that just ran, where that was not in the probe's own threads. */
    struct delay (*delay)(const void *state);
    /* Optional. The workload's peak resident memory, where that is not the probe's own. */
    int64_t (*peak_bytes)(const void *state);
};

/* NULL if there is none of that name. */
const struct backend *backend_named(const char *name);

#endif
