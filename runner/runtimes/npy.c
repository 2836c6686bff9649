#include "runner/runtimes/npy.h"

#include <stdio.h>

#define MAGIC "\x93NUMPY"

bool npy_recognise(struct span content)
{
    return span_starts_with(content, MAGIC);
}

/* The text after 'key': in the header, which is a Python dictionary. */
static struct span value_of(struct span dictionary, const char *key)
{
    if (!span_take_through(&dictionary, key) || !span_take_through(&dictionary, ":"))
        return (struct span){0};
    span_skip_spaces(&dictionary);
    return dictionary;
}

static bool read_type(struct span value, struct npy_header *header)
{
    static const char *const kinds[][2] = {{"f", "float"}, {"i", "int"}, {"u", "uint"}};
    header->is_big_endian = span_take(&value, "'>");
    if (!header->is_big_endian && !span_take(&value, "'<") && !span_take(&value, "'|"))
        return false;
    if (span_take(&value, "b1"))
        snprintf(header->type, sizeof header->type, "bool");
    for (size_t i = 0; i < COUNT_OF(kinds) && !*header->type; i++) {
        int64_t size;
        if (span_take(&value, kinds[i][0]) && span_take_integer(&value, &size) && size > 0 &&
            size <= 8)
            snprintf(header->type, sizeof header->type, "%s%d", kinds[i][1], (int)size * 8);
    }
    return element_type_named(header->type) != NULL;
}

static bool read_shape(struct span value, struct shape *shape)
{
    if (!span_take(&value, "("))
        return false;
    for (int64_t size; span_take_integer(&value, &size); span_take(&value, ",")) {
        if (shape->rank == MOST_DIMENSIONS || size < 0 || size > INT32_MAX)
            return false;
        shape->sizes[shape->rank++] = (int32_t)size;
    }
    return span_starts_with(span_trim(value), ")");
}

bool npy_read_any_header(struct span content, struct npy_header *header, struct error *error)
{
    *header = (struct npy_header){0};
    const size_t version_at = strlen(MAGIC), length_at = version_at + 2;
    const unsigned char *bytes = (const unsigned char *)content.data;
    size_t length = 0, start = content.length + 1;
    if (content.length >= length_at + 4) {
        start = length_at + (bytes[version_at] == 1 ? 2 : 4);
        for (size_t at = start; at-- > length_at;)
            length = length << 8 | bytes[at];
    }
    if (start > content.length || length > content.length - start)
        return fail_input(error, "the .npy header is cut off; save the array again");

    struct span dictionary = {content.data + start, length};
    header->data_offset = start + length;
    header->is_fortran_ordered =
        !span_starts_with(value_of(dictionary, "'fortran_order'"), "False");
    if (!read_type(value_of(dictionary, "'descr'"), header))
        return fail_input(error,
                          "the array holds text, objects or another type that a model cannot take; "
                          "convert it to numbers, as with astype(numpy.float32)");
    return read_shape(value_of(dictionary, "'shape'"), &header->shape) ||
           fail_input(error, "the array is too large or has over %d dimensions; check its shape",
                      MOST_DIMENSIONS);
}

bool npy_read_header(struct span content, struct npy_header *header, struct error *error)
{
    if (!npy_read_any_header(content, header, error))
        return false;
    if (header->is_big_endian)
        return fail_input(error,
                          "the array is not little-endian; convert it, as with astype('<f4')");
    if (header->is_fortran_ordered)
        return fail_input(
            error, "the array is in Fortran order; save numpy.ascontiguousarray(ARRAY) instead");
    return shape_count(&header->shape) > 0 ||
           fail_input(error, "the array is empty; check its shape");
}
