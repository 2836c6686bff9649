/* The shapes of a .tflite file's inputs, for a program that would guess a dynamic one. */
#ifndef PERFGATE_RUNNER_RUNTIMES_TFLITE_SHAPES_H
#define PERFGATE_RUNNER_RUNTIMES_TFLITE_SHAPES_H

#include "base/error.h"

/* Fails if an input has a dynamic dimension other than the first. The message ends with `remedy`.
 */
bool tflite_shapes_check(const char *model, const char *remedy, struct error *error);

#endif
