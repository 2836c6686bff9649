/* What TFLite, its delegates and llama.cpp say in a log about who runs which operators. */
#ifndef PERFGATE_ANALYZERS_LOGS_DELEGATION_H
#define PERFGATE_ANALYZERS_LOGS_DELEGATION_H

#include "base/json.h"

struct wordings;

/* Start from {.wordings = ...}, which is borrowed. */
struct delegation_reader {
    struct wordings *wordings;
    bool in_refusals;
};

/*
 * Add what one line states to `stated`, and return whether it stated anything. The keys:
 *   delegate          the family of the first delegate named, such as "gpu"
 *   second_delegate   and of the next; all below is of the first
 *   coverage          "complete", "partial" or "none"
 *   delegated_nodes, total_nodes, partitions
 *   all_partitions    with those of the CPU
 *   refused           {operator: the delegate's reason}
 *   refusal           a reason that holds for the whole model
 *   not_created       set by the reader of a whole run
 *   created           the family of a delegate that was made, whatever came of it
 *   is_applied        benchmark_model has said its last of the first delegate
 *   complaint         a delegate's first error, which it may have got over
 *   lacks_accelerator LiteRT could not load that of the NPU or the GPU, wanted or not
 *   flex_nodes, flex_out_of   TensorFlow's own operators, and all nodes (0 if unstated)
 *   gpu_api           such as "OpenCL"
 * From the readers of ONNX Runtime's and Vela's logs:
 *   fallback_nodes    how many run off the delegate
 *   fallback_types    {operator: count}, only if that lists them all
 *   naming_step       what to do to have them named
 *   cpu_is_usual      the runtime takes no delegate unless it is asked to
 * And from llama.cpp:
 *   token_splits, prompt_splits   the parts of a graph that each run on one backend
 *   cpu_features      {name: 1} of the build's code for the CPU, such as AVX2 or LLAMAFILE
 */
bool delegation_read_line(struct delegation_reader *reader, struct span line, json_t *stated);

/* Whether what was stated tells anything of where operators run. */
bool delegation_shows_placement(const json_t *stated);

/* Whether a delegate was made, other than XNNPACK, which needs no asking. */
bool delegation_shows_intent(const json_t *stated);

/* The same as delegation_read_line() for a whole log. */
json_t *delegation_read(struct span log);

#endif
