/* The names behind the numbers in a .tflite file. */
#ifndef PERFGATE_ANALYZERS_MODELS_TFLITE_NAMES_H
#define PERFGATE_ANALYZERS_MODELS_TFLITE_NAMES_H

#include <stdint.h>

/* NULL for a code newer than this table. */
const char *tflite_operator_name(uint64_t code);

const char *tflite_type_name(uint64_t code);

#endif
