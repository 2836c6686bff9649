/* Chooses the decompressors and transcoders that a stream needs, by its first bytes. */
#ifndef PERFGATE_ANALYZERS_INPUTS_WRAPPER_H
#define PERFGATE_ANALYZERS_INPUTS_WRAPPER_H

#include "analyzers/inputs/input.h"

enum { MOST_WRAPPERS = 4 };

/* Take off every layer that the stream's content shows, so that `input` gives what is inside. */
bool input_unwrap(struct input *input, struct error *error);

/* The same for a table, which loses the prose after its fence. */
bool input_unwrap_table(struct input *input, struct error *error);

#endif
