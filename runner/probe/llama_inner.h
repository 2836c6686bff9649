/* The tensors inside a language model, for inner.h. */
#ifndef PERFGATE_RUNNER_PROBE_LLAMA_INNER_H
#define PERFGATE_RUNNER_PROBE_LLAMA_INNER_H

#include <stdbool.h>

/* The context's `cb_eval`. It keeps the tensors of the last graph, which gives the logits. */
bool llama_inner_watch(void *tensor, bool asks, void *session);

#endif
