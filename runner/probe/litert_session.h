/* A model compiled by LiteRT, shared by the files of its back end. */
#ifndef PERFGATE_RUNNER_PROBE_LITERT_SESSION_H
#define PERFGATE_RUNNER_PROBE_LITERT_SESSION_H

#include "runner/probe/feed.h"
#include "runner/probe/litert_api.h"

struct litert_session {
    bool on_gpu, on_npu;
    void *environment, *model, *compiled, *profiler, *signature;
    size_t signature_index;
    size_t input_count, output_count;
    void **inputs, **outputs;
    struct litert_layout *output_layouts;
    struct model_input *described;
    struct buffer output_copy;
};

/* Give the inputs their shapes and values, and make room for the outputs. */
bool litert_make_buffers(struct litert_session *session, struct error *error);

/* {0} for a tensor that is not quantised as a whole. */
struct quantisation litert_quantisation_of(void *tensor);

/* The back end's `explain`: reply with the profiler's events as slices, and clear them. */
void litert_report_profile(void *state);

#endif
