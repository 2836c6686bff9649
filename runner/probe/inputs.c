#include "runner/probe/inputs.h"

#include "base/file.h"
#include "base/random.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { REQUEST_NAME, REQUEST_SHAPE, REQUEST_FILE, REQUEST_OFFSET, REQUEST_TYPE, REQUEST_RANGE };

static const struct element_type element_types[] = {
    {"float16", ELEMENT_FLOAT, 2},   {"float32", ELEMENT_FLOAT, 4},
    {"float64", ELEMENT_FLOAT, 8},   {"bfloat16", ELEMENT_BFLOAT, 2},
    {"int8", ELEMENT_SIGNED, 1},     {"int16", ELEMENT_SIGNED, 2},
    {"int32", ELEMENT_SIGNED, 4},    {"int64", ELEMENT_SIGNED, 8},
    {"uint8", ELEMENT_UNSIGNED, 1},  {"uint16", ELEMENT_UNSIGNED, 2},
    {"uint32", ELEMENT_UNSIGNED, 4}, {"uint64", ELEMENT_UNSIGNED, 8},
    {"bool", ELEMENT_BOOL, 1},
};

const struct element_type *element_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(element_types); i++) {
        if (strcmp(element_types[i].name, name) == 0)
            return &element_types[i];
    }
    return NULL;
}

static bool speaks_of(const struct setting *request, const char *name, size_t position)
{
    struct span key = span_of(request->values[REQUEST_NAME]);
    int64_t number;
    return span_is(key, name) ||
           (span_take_integer(&key, &number) && key.length == 0 && number == (int64_t)position);
}

const struct setting *input_request(const setting_list *settings, const char *name, size_t position)
{
    const struct setting *request;
    for (size_t at = 0; (request = settings_next(settings, "input", &at));) {
        if (speaks_of(request, name, position))
            return request;
    }
    return NULL;
}

bool inputs_check_names(const setting_list *settings, const char *const *names, size_t count,
                        struct error *error)
{
    const struct setting *request;
    for (size_t at = 0; (request = settings_next(settings, "input", &at));) {
        size_t position = 0;
        while (position < count && !speaks_of(request, names[position], position))
            position++;
        if (position < count)
            continue;
        struct buffer known = {0};
        for (size_t i = 0; i < count; i++) {
            buffer_separate(&known, ", ");
            buffer_add_text(&known, names[i]);
        }
        fail_input(error, "the model has no input '%s'; its inputs are: %s",
                   request->values[REQUEST_NAME], buffer_text(&known));
        buffer_release(&known);
        return false;
    }
    return true;
}

bool input_requested_shape(const struct setting *request, struct shape *shape)
{
    *shape = (struct shape){0};
    struct span rest = span_of(request ? request->values[REQUEST_SHAPE] : "");
    for (int64_t size; shape->rank < MOST_DIMENSIONS && span_take_integer(&rest, &size);) {
        shape->sizes[shape->rank++] = (int32_t)size;
        span_take(&rest, ",");
    }
    return shape->rank > 0;
}

uint64_t input_seed(const setting_list *settings, size_t position)
{
    return strtoull(settings_text(settings, "seed"), NULL, 10) + ((uint64_t)position << 16);
}

static bool copy_file(const struct setting *request, const char *type_name, void *data, size_t size,
                      struct error *error)
{
    const char *path = request->values[REQUEST_FILE], *file_type = request->values[REQUEST_TYPE];
    if (*file_type && strcmp(file_type, type_name) != 0)
        return fail_input(error, "'%s' holds %s, but the model takes %s; convert the array", path,
                          file_type, type_name);
    struct span content;
    if (!file_map(path, &content, error))
        return false;
    size_t offset = MIN(strtoull(request->values[REQUEST_OFFSET], NULL, 10), content.length);
    bool fits = content.length - offset == size;
    if (!fits)
        fail_input(error,
                   "'%s' holds %zu bytes of data, but the model takes %zu of %s; "
                   "check the file and the input's shape",
                   path, content.length - offset, size, type_name);
    else if (size > 0)
        memcpy(data, content.data + offset, size);
    file_unmap(&content);
    return fits;
}

struct range {
    double low, high;
};

/* Wide integers are mostly indexes, tokens and masks, for which only 0 and 1 are always valid. */
static struct range default_range(const struct element_type *type)
{
    if (type->kind == ELEMENT_SIGNED && type->size <= 2)
        return (struct range){INT8_MIN, INT8_MAX};
    if (type->kind == ELEMENT_UNSIGNED && type->size <= 2)
        return (struct range){0, UINT8_MAX};
    return (struct range){0, 1};
}

static bool is_integral(const struct element_type *type)
{
    return type->kind != ELEMENT_FLOAT && type->kind != ELEMENT_BFLOAT;
}

static struct range widest_range(const struct element_type *type)
{
    const double values = ldexp(1, 8 * (int)type->size), largest_half = 65504;
    switch (type->kind) {
    case ELEMENT_BOOL:
        return (struct range){0, 1};
    case ELEMENT_UNSIGNED:
        return (struct range){0, values - 1};
    case ELEMENT_SIGNED:
        return (struct range){-values / 2, values / 2 - 1};
    default:
        return type->kind == ELEMENT_FLOAT && type->size == 2
                   ? (struct range){-largest_half, largest_half}
                   : (struct range){-FLT_MAX, FLT_MAX};
    }
}

static bool choose_range(const struct setting *request, const struct element_type *type,
                         struct range *range, struct error *error)
{
    *range = default_range(type);
    struct span requested = span_of(request ? request->values[REQUEST_RANGE] : "");
    if (span_take_real(&requested, &range->low) && span_take(&requested, ","))
        span_take_real(&requested, &range->high);
    const struct range asked = *range, widest = widest_range(type);
    if (is_integral(type))
        *range = (struct range){ceil(asked.low), floor(asked.high)};
    return (widest.low <= range->low && range->low <= range->high && range->high <= widest.high) ||
           fail_input(error, "the range [%g, %g] does not fit %s, which holds %sfrom %g to %g",
                      asked.low, asked.high, type->name,
                      is_integral(type) ? "integers " : "values ", widest.low, widest.high);
}

/* Truncates, and flushes what would be subnormal to zero. */
static uint64_t half_from_float_bits(uint32_t bits)
{
    int exponent = (int)(bits >> 23 & 0xff) - 127 + 15;
    uint32_t sign = bits >> 16 & 0x8000;
    if (exponent <= 0)
        return sign;
    return sign | (uint32_t)MIN(exponent, 30) << 10 | (bits >> 13 & 0x3ff);
}

static uint64_t draw_bits(const struct element_type *type, struct range range, double unit)
{
    if (is_integral(type))
        return (uint64_t)(int64_t)floor(range.low + unit * (range.high - range.low + 1));

    double wide = range.low + unit * (range.high - range.low);
    float narrow = (float)wide;
    uint64_t wide_bits;
    uint32_t narrow_bits;
    memcpy(&wide_bits, &wide, sizeof wide);
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    if (type->kind == ELEMENT_BFLOAT)
        return narrow_bits >> 16;
    if (type->size == 2)
        return half_from_float_bits(narrow_bits);
    return type->size == 4 ? narrow_bits : wide_bits;
}

bool input_fill_tensor(const struct setting *request, const char *type_name, uint64_t seed,
                       void *data, size_t size, struct error *error)
{
    if (request && *request->values[REQUEST_FILE])
        return copy_file(request, type_name, data, size, error);
    const struct element_type *type = element_type_named(type_name);
    if (!type)
        return fail_input(error, "values of its type cannot be generated; give it a file");

    struct range range;
    if (!choose_range(request, type, &range, error))
        return false;

    struct random random = {seed};
    for (size_t at = 0; at + type->size <= size; at += type->size) {
        /* Every supported target is little-endian. */
        uint64_t bits = draw_bits(type, range, random_unit(&random));
        memcpy((char *)data + at, &bits, type->size);
    }
    return true;
}
