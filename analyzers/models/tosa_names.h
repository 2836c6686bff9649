/* The names behind TOSA's numbers, which changed with version 1.0. */
#ifndef PERFGATE_ANALYZERS_MODELS_TOSA_NAMES_H
#define PERFGATE_ANALYZERS_MODELS_TOSA_NAMES_H

#include <stdint.h>

/* NULL for a code newer than this table. */
const char *tosa_operator_name(int major_version, uint64_t code);

const char *tosa_type_name(int major_version, uint64_t code);

#endif
