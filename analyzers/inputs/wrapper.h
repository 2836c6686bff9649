/* Chooses the decompressors and transcoders that a stream needs, by its first bytes. */
#ifndef PERFGATE_ANALYZERS_INPUTS_WRAPPER_H
#define PERFGATE_ANALYZERS_INPUTS_WRAPPER_H

#include "analyzers/inputs/input.h"

/*
 * Take off every layer that the stream's content shows, so that `input` gives what is inside. A
 * table also loses the prose after its fence.
 */
bool input_unwrap(struct input *input, bool is_table, struct error *error);

#endif
