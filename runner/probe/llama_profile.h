/*
 * What a traced launch of llama.cpp shows: each node as a slice (see formats/ggml_nodes.h), and in
 * its log the graph's splits and the build's instruction sets. No other launch calls these.
 */
#ifndef PERFGATE_RUNNER_PROBE_LLAMA_PROFILE_H
#define PERFGATE_RUNNER_PROBE_LLAMA_PROFILE_H

#include "runner/probe/llama_session.h"

/* Once ggml's backends are loaded, and before the context is made. */
void llama_profile_start(struct llama_session *session);

/* Takes each line of the library's log, of any level, without its newline. */
void llama_profile_log(struct llama_session *session, const char *line);

/* The context's `cb_eval`. Each node is then computed alone, which defeats fusion. */
bool llama_profile_watch(void *tensor, bool asks, void *session);

/* The back end's `explain`. */
void llama_profile_explain(void *session);

#endif
