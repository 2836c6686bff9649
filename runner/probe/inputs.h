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

/* A real value is `scale` times its distance from `zero_point`. {0} where it is stored as it is. */
struct quantisation {
    double scale;
    int64_t zero_point;
};

struct tensor_values {
    const char *type_name;
    struct quantisation quantisation;
    void *data;
    size_t bytes;
};

struct range {
    double low, high;
};

size_t shape_count(const struct shape *shape);
bool shapes_equal(const struct shape *one, const struct shape *other);

/* NULL for a type that cannot be generated. */
const struct element_type *element_type_named(const char *name);
bool element_is_integral(const struct element_type *type);
struct range element_range(const struct element_type *type);

double element_load(const struct element_type *type, const void *element);
/* Stores the nearest value that the type has. */
void element_store(const struct element_type *type, struct quantisation quantisation, double value,
                   void *element);

/* The setting with that key for an input, or NULL; and the same for the key `input`. */
const struct setting *input_setting(const char *key, const char *name, size_t position);
const struct setting *input_request(const char *name, size_t position);

/* Fails if the config speaks of an input that is none of these. */
bool inputs_check_names(const char *const *names, size_t count, struct error *error);

/* False if no shape is asked for. */
bool input_requested_shape(const struct setting *request, struct shape *shape);

/* Such as input_lengths or seq_len. */
bool input_is_named_as_length(const char *name);

/* Whether the config states the input's very values, and does not leave them to the seed. */
bool input_has_values(const char *name, size_t position);

/* Another for each input, from the setting `seed`. */
uint64_t input_seed(size_t position);

/*
 * Fill a tensor from the file asked for, or from the seed, in a range that must fit its type. A
 * quantised one gets the real values that a float one would.
 */
bool input_fill_tensor(const struct setting *request, uint64_t seed, struct tensor_values tensor,
                       struct error *error);

/* Fill it with numbers such as "0.5,1", over and over. */
bool input_fill_with(const char *numbers, struct tensor_values tensor, struct error *error);

#endif
