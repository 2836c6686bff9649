/*
 * How the probe names the slice of one of ggml's nodes: "MUL_MAT ffn_up-3 @ggml/Vulkan0".
 *
 * After the type comes a label, which ends in the layer if the node is in one. A node that works
 * through a matrix of weights has that tensor's name, here blk.3.ffn_up.weight. Last is the backend
 * that ran it, or nothing if that is unknown. Nodes that are alike in all three count as one.
 */
#ifndef PERFGATE_FORMATS_GGML_NODES_H
#define PERFGATE_FORMATS_GGML_NODES_H

#include "base/span.h"

#define GGML_NODE_MARK " @ggml/"
/* Starts the line of the probe's log that holds llama_print_system_info(). */
#define GGML_SYSTEM_MARK "system_info: "

/* Takes "-3" off the end of a label, and gives the 3. False if it names no layer. */
static inline bool ggml_take_layer(struct span *label, int *layer)
{
    enum { MOST_DIGITS = 4 };
    size_t start = label->length;
    while (start > 0 && is_digit(label->data[start - 1]))
        start--;
    struct span digits = {label->data + start, label->length - start};
    int64_t number;
    if (start < 2 || label->data[start - 1] != '-' || digits.length > MOST_DIGITS ||
        !span_take_integer(&digits, &number))
        return false;
    label->length = start - 1;
    *layer = (int)number;
    return true;
}

static inline bool ggml_reads_matrix(const char *type)
{
    return span_starts_with(span_of(type), "MUL_MAT") || strcmp(type, "GET_ROWS") == 0;
}

#endif
