/*
 * The values of a model's inputs, whatever its runtime. The config's requests arrive as settings:
 *   input NAME SHAPE FILE OFFSET TYPE RANGE
 * where NAME may be a position, SHAPE is like "1,224,224,3", TYPE is that of the data in FILE
 * where it states one, RANGE is "LOW,HIGH", and any but NAME may be empty.
 */
#ifndef PERFGATE_RUNNER_PROBE_INPUTS_H
#define PERFGATE_RUNNER_PROBE_INPUTS_H

#include "runner/probe/settings.h"

enum { MOST_DIMENSIONS = 8 };

enum element_kind { ELEMENT_FLOAT, ELEMENT_BFLOAT, ELEMENT_SIGNED, ELEMENT_UNSIGNED, ELEMENT_BOOL };

struct element_type {
    const char *name; /* as NumPy spells it */
    enum element_kind kind;
    size_t size;
};

struct shape {
    int32_t sizes[MOST_DIMENSIONS];
    size_t rank;
};

/* NULL for a type that cannot be generated. */
const struct element_type *element_type_named(const char *name);

/* The config's request for an input, or NULL. */
const struct setting *input_request(const setting_list *settings, const char *name,
                                    size_t position);

/* Fails if the config speaks of an input that is none of these. */
bool inputs_check_names(const setting_list *settings, const char *const *names, size_t count,
                        struct error *error);

/* False if no shape is asked for. */
bool input_requested_shape(const struct setting *request, struct shape *shape);

/* Another for each input, from the setting `seed`. */
uint64_t input_seed(const setting_list *settings, size_t position);

/* Fill a tensor from the file asked for, or from the seed, in a range that must fit its type. */
bool input_fill_tensor(const struct setting *request, const char *type_name, uint64_t seed,
                       void *data, size_t size, struct error *error);

#endif
