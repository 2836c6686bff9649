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

size_t shape_count(const struct shape *shape)
{
    size_t count = 1;
    for (size_t i = 0; i < shape->rank; i++)
        count *= (size_t)MAX(shape->sizes[i], 0);
    return count;
}

bool shapes_equal(const struct shape *one, const struct shape *other)
{
    return one->rank == other->rank &&
           memcmp(one->sizes, other->sizes, one->rank * sizeof *one->sizes) == 0;
}

const struct element_type *element_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(element_types); i++) {
        if (strcmp(element_types[i].name, name) == 0)
            return &element_types[i];
    }
    return NULL;
}

bool element_is_integral(const struct element_type *type)
{
    return type->kind != ELEMENT_FLOAT && type->kind != ELEMENT_BFLOAT;
}

struct range element_range(const struct element_type *type)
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

/* Every supported target is little-endian. */
union element {
    uint64_t bits;
    float narrow;
    double wide;
};

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_ONE_STEP = 1024 };

static double from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31), steps = (int)(bits % HALF_ONE_STEP);
    double size = exponent == 31
                      ? (steps ? __builtin_nan("") : INFINITY)
                      : ldexp(steps + (exponent ? HALF_ONE_STEP : 0), MAX(exponent, 1) - 25);
    return bits & HALF_SIGN ? -size : size;
}

static uint64_t to_half(float value)
{
    uint64_t bits = (union element){.narrow = value}.bits & UINT32_MAX,
             sign = bits >> 16 & HALF_SIGN;
    int exponent = MAX((int)(bits >> 23 & 0xff) - 127, -14);
    if (exponent > 15)
        return __builtin_isnan(value) ? HALF_NAN : sign | HALF_INFINITY;
    double steps = round(ldexp(sign ? -value : value, 10 - exponent));
    return sign | ((uint64_t)(exponent + 14) * HALF_ONE_STEP + (uint64_t)steps);
}

double element_load(const struct element_type *type, const void *element)
{
    union element value = {0};
    size_t spare_bits = 64 - 8 * type->size;
    memcpy(&value, element, type->size);
    switch (type->kind) {
    case ELEMENT_BFLOAT:
        return (union element){.bits = value.bits << 16}.narrow;
    case ELEMENT_FLOAT:
        return type->size == 2   ? from_half(value.bits)
               : type->size == 4 ? value.narrow
                                 : value.wide;
    case ELEMENT_SIGNED:
        return (double)((int64_t)(value.bits << spare_bits) >> spare_bits);
    default:
        return (double)value.bits;
    }
}

void element_store(const struct element_type *type, struct quantisation quantisation, double value,
                   void *element)
{
    union element stored = {0};
    if (element_is_integral(type)) {
        /* The ends of a 64-bit type are no doubles. */
        const double widest = 0x1p63 - 1024;
        struct range range = element_range(type);
        if (quantisation.scale > 0)
            value = value / quantisation.scale + (double)quantisation.zero_point;
        stored.bits =
            (uint64_t)(int64_t)fmin(fmax(round(value), range.low), fmin(range.high, widest));
    } else if (type->size == 8) {
        stored.wide = value;
    } else {
        stored.narrow = (float)value;
        if (type->size == 2)
            stored.bits = type->kind == ELEMENT_BFLOAT ? ((stored.bits & UINT32_MAX) + 0x7fff) >> 16
                                                       : to_half(stored.narrow);
    }
    memcpy(element, &stored, type->size);
}

static bool speaks_of(const struct setting *request, const char *name, size_t position)
{
    struct span key = span_of(request->values[REQUEST_NAME]);
    int64_t number;
    return span_is(key, name) ||
           (span_take_integer(&key, &number) && key.length == 0 && number == (int64_t)position);
}

const struct setting *input_setting(const char *key, const char *name, size_t position)
{
    const struct setting *setting;
    for (size_t at = 0; (setting = settings_next(key, &at));) {
        if (speaks_of(setting, name, position))
            return setting;
    }
    return NULL;
}

const struct setting *input_request(const char *name, size_t position)
{
    return input_setting("input", name, position);
}

static bool names_file(const struct setting *request)
{
    return request && *request->values[REQUEST_FILE];
}

bool input_is_named_as_length(const char *name)
{
    static const char *const endings[] = {"length", "lengths", "_len", "_lens"};
    bool is_named_so = false;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        is_named_so |= span_ends_with(span_of(name), endings[i]);
    return is_named_so;
}

bool input_has_values(const char *name, size_t position)
{
    return names_file(input_request(name, position)) || input_setting("values", name, position) ||
           input_setting("size_of", name, position);
}

bool inputs_check_names(const char *const *names, size_t count, struct error *error)
{
    const struct setting *request;
    for (size_t at = 0; (request = settings_next("input", &at));) {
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

uint64_t input_seed(size_t position)
{
    return (uint64_t)setting_number("seed") + ((uint64_t)position << 16);
}

static bool copy_file(const struct setting *request, struct tensor_values tensor,
                      struct error *error)
{
    const char *path = request->values[REQUEST_FILE], *file_type = request->values[REQUEST_TYPE];
    const struct element_type *from = element_type_named(file_type),
                              *to = element_type_named(tensor.type_name);
    bool quantises = from && to && tensor.quantisation.scale > 0 && !element_is_integral(from);
    if (*file_type && strcmp(file_type, tensor.type_name) != 0 && !quantises)
        return fail_input(error,
                          "'%s' holds %s, but the model takes %s; convert the array with astype()",
                          path, file_type, tensor.type_name);
    struct span content;
    if (!file_map(path, &content, error))
        return false;
    size_t offset = MIN(strtoull(request->values[REQUEST_OFFSET], NULL, 10), content.length),
           bytes = quantises ? tensor.bytes / to->size * from->size : tensor.bytes;
    bool fits = content.length - offset == bytes;
    if (!fits)
        fail_input(error,
                   "'%s' holds %zu bytes of data, but the model takes %zu of %s; "
                   "check the file and the input's shape",
                   path, content.length - offset, bytes, quantises ? file_type : tensor.type_name);
    else if (!quantises && bytes > 0)
        memcpy(tensor.data, content.data + offset, bytes);
    for (size_t i = 0; fits && quantises && i < tensor.bytes / to->size; i++)
        element_store(to, tensor.quantisation,
                      element_load(from, content.data + offset + i * from->size),
                      (char *)tensor.data + i * to->size);
    file_unmap(&content);
    return fits;
}

/* Wide integers are mostly indexes, tokens and masks, for which only 0 and 1 are always valid. */
static struct range default_range(const struct element_type *type)
{
    if (type->kind == ELEMENT_SIGNED && type->size <= 2)
        return (struct range){INT8_MIN, INT8_MAX};
    if (type->kind == ELEMENT_UNSIGNED && type->size <= 2)
        return (struct range){0, UINT8_MAX};
    return (struct range){0, 1};
}

static struct range requested_range(const struct setting *request, struct range range)
{
    struct span requested = span_of(request ? request->values[REQUEST_RANGE] : "");
    if (span_take_real(&requested, &range.low) && span_take(&requested, ","))
        span_take_real(&requested, &range.high);
    return range;
}

/* A range such as [0, 255], far beyond all that the input can mean, is of its stored values. */
static bool means_stored_values(struct range asked, const struct element_type *type,
                                struct quantisation quantisation)
{
    const double least_width = 16;
    const struct range stored = element_range(type);
    double width = asked.high - asked.low;
    return width > least_width && width > 2 * quantisation.scale * (stored.high - stored.low) &&
           asked.low >= stored.low && asked.high <= stored.high;
}

static bool check_range(struct range asked, const struct element_type *type, struct error *error)
{
    bool is_integral = element_is_integral(type);
    const struct range widest = element_range(type),
                       range =
                           is_integral ? (struct range){ceil(asked.low), floor(asked.high)} : asked;
    return (widest.low <= range.low && range.low <= range.high && range.high <= widest.high) ||
           fail_input(error, "the range [%g, %g] does not fit %s, which holds %sfrom %g to %g",
                      asked.low, asked.high, type->name, is_integral ? "integers " : "values ",
                      widest.low, widest.high);
}

static const struct element_type *type_to_generate(const char *name, struct error *error)
{
    const struct element_type *type = element_type_named(name);
    if (!type)
        fail_input(error, "values of its type cannot be generated; give this input a file, as in "
                          "inputs: {NAME: {file: values.bin}}");
    return type;
}

bool input_fill_tensor(const struct setting *request, uint64_t seed, struct tensor_values tensor,
                       struct error *error)
{
    if (names_file(request))
        return copy_file(request, tensor, error);
    const struct element_type *type = type_to_generate(tensor.type_name, error);
    if (!type)
        return false;
    bool is_quantised = tensor.quantisation.scale > 0;
    struct range range =
        requested_range(request, is_quantised ? (struct range){0, 1} : default_range(type));
    is_quantised = is_quantised && !means_stored_values(range, type, tensor.quantisation);
    if (!is_quantised && !check_range(range, type, error))
        return false;

    bool is_whole = element_is_integral(type) && !is_quantised;
    if (is_whole)
        range = (struct range){ceil(range.low), floor(range.high) + 1};
    struct random random = {seed};
    for (size_t at = 0; at + type->size <= tensor.bytes; at += type->size) {
        double value = range.low + random_unit(&random) * (range.high - range.low);
        element_store(type, is_quantised ? tensor.quantisation : (struct quantisation){0},
                      is_whole ? floor(value) : value, (char *)tensor.data + at);
    }
    return true;
}

bool input_fill_with(const char *numbers, struct tensor_values tensor, struct error *error)
{
    const struct element_type *type = type_to_generate(tensor.type_name, error);
    struct span rest = span_of(numbers);
    for (size_t at = 0; type && at + type->size <= tensor.bytes; at += type->size) {
        double value = 0;
        rest = rest.length > 0 ? rest : span_of(numbers);
        span_take_real(&rest, &value);
        span_take(&rest, ",");
        if (tensor.quantisation.scale == 0 &&
            !check_range((struct range){value, value}, type, error))
            return false;
        element_store(type, tensor.quantisation, value, (char *)tensor.data + at);
    }
    return type &&
           (rest.length == 0 || tensor.bytes == 0 ||
            fail_input(error,
                       "it holds %zu values, which is not a multiple of the count under 'values:'; "
                       "give one value for all, or one for each",
                       tensor.bytes / type->size));
}
