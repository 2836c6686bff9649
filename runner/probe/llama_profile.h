/*
 * What a traced launch of llama.cpp shows: each node as a slice (see formats/ggml_nodes.h), and in
 * its log the graph's splits and the build's instruction sets.
 */
#ifndef PERFGATE_RUNNER_PROBE_LLAMA_PROFILE_H
#define PERFGATE_RUNNER_PROBE_LLAMA_PROFILE_H

#include "runner/probe/llama_session.h"

enum { GGML_NAME_SIZE = 64 };

/* Only its start, which holds only if the library finds the name in the same place. */
struct ggml_tensor {
    int type;
    void *buffer;
    int64_t sizes[4];
    size_t strides[4];
    int32_t operation, parameters[16], flags;
    const struct ggml_tensor *sources[10], *viewed;
    size_t view_offset;
    void *data;
    char name[GGML_NAME_SIZE];
};

/* Whether a node of that type computes nothing. */
bool llama_is_view(const char *type);

/* Write GGML_NAME_SIZE bytes at most. Call it for each node in turn, since layers are inferred. */
void llama_label_node(const struct ggml_tensor *tensor, const char *type, char *label);

/* Once ggml's backends are loaded, and before the context is made. */
void llama_profile_start(void);

/* Takes each line of the library's log, of any level, without its newline. */
void llama_profile_log(const char *line);

/* The context's `cb_eval`. Each node is then computed alone, which defeats fusion. */
bool llama_profile_watch(void *tensor, bool asks, void *session);

/* The back end's `explain`. */
void llama_profile_explain(void *session);

#endif
