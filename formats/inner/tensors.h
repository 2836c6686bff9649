/*
 * The tensors between a model's inputs and its outputs, as the probe tells perfgate of them.
 *
 * A sketch stands for a tensor of any size: each value is added to one of its numbers, with a sign
 * that depends only on the value's place. That keeps lengths and distances, to about a twentieth.
 */
#ifndef PERFGATE_FORMATS_INNER_TENSORS_H
#define PERFGATE_FORMATS_INNER_TENSORS_H

#include "base/buffer.h"
#include "base/memory.h"
#include "base/span.h"

enum { SKETCH_SIZE = 1024, MOST_INNER_TENSORS = 20000 };
#define NO_TENSOR SIZE_MAX

typedef VECTOR(size_t) tensor_indexes;

struct inner_tensor {
    char *name;
    char *node, *type;    /* of the node that computes it */
    tensor_indexes reads; /* the earlier tensors that it is computed from */
    bool is_output;
    size_t count;  /* of its values */
    float *sketch; /* NULL if it was not seen */
};

/* In the order in which they are computed. Those that no input affects are left out. */
typedef VECTOR(struct inner_tensor) inner_tensors;

/* It has a copy of each text, and takes over `reads`. */
struct inner_tensor *inner_add(inner_tensors *tensors, struct span name, struct span node,
                               struct span type, tensor_indexes reads);
void inner_release(inner_tensors *tensors);

/* Add its next value to its sketch. */
void inner_sketch(struct inner_tensor *tensor, double value);

/* A model with more outputs: every `parts`th of its tensors, starting from `part`. */
struct opened_model {
    size_t part, parts;
    struct buffer content;
    inner_tensors tensors;
    tensor_indexes outputs; /* for each output of `content`, its tensor or NO_TENSOR */
};

/* Set the first two members beforehand. False if the model cannot be followed. */
bool inner_open_onnx(struct span model, struct opened_model *opened);
bool inner_open_tflite(struct span model, const char *signature, struct opened_model *opened);
void opened_model_release(struct opened_model *opened);

#endif
