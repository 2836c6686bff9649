/*
 * An entry point of a .tflite model, read from its file. The classic API hides which sizes are
 * dynamic, and sorts a signature's tensors by name. Here they have LiteRT's names and order.
 */
#ifndef PERFGATE_RUNNER_PROBE_TFLITE_SIGNATURE_H
#define PERFGATE_RUNNER_PROBE_TFLITE_SIGNATURE_H

#include "runner/probe/feed.h"

struct tflite_signature {
    char *key; /* NULL if the model has no signature */
    int subgraph;
    bool has_siblings;
    VECTOR(struct model_input) inputs; /* with their names and stated shapes */
    VECTOR(char *) output_names;
};

/* Fill {0} for the life of the process. With "" for `wanted`, it is the first. */
bool tflite_signature_read(struct tflite_signature *signature, const char *model,
                           const char *wanted, struct error *error);

#endif
