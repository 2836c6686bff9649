/* The header of one GGUF file, held to the rules by which ggml loads it. */
#include "analyzers/models/gguf_parts.h"
#include "formats/elements.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_KEYS = 16384, MOST_TENSORS = 32768, MOST_RANK = 4, MOST_TEXTS = 1 << 24 };
/* An array is kept if it may have a number for each layer, and a vocabulary is not. */
enum { LONGEST_KEPT_ARRAY = 512, MOST_KEPT_NUMBERS = 65536 };
enum { USUAL_ALIGNMENT = 32, BYTES_BETWEEN_TOUCHES = 1 << 18 };
#define MOST_ELEMENTS (UINT64_C(1) << 48)
#define GET_IT_AGAIN "; download or convert it again"

enum value_type { U8, I8, U16, I16, U32, I32, F32, BOOL, TEXT, ARRAY, U64, I64, F64, VALUE_TYPES };

static const uint8_t value_bytes[VALUE_TYPES] = {
    [U8] = 1,  [I8] = 1,   [U16] = 2, [I16] = 2, [U32] = 4, [I32] = 4,
    [F32] = 4, [BOOL] = 1, [U64] = 8, [I64] = 8, [F64] = 8};

struct reader {
    struct graph *graph;
    struct span content;
    size_t at, field_at, touched_at;
    char place[LONGEST_NAME + 64]; /* completes "in ..." */
    uint64_t texts, kept_numbers;
};

/* Where a tensor's data lies, from the start of all data. */
struct extent {
    json_t *tensor;
    const char *name;
    uint64_t offset, bytes;
    bool is_measured; /* its type is known, and so its bytes */
};

static bool is_sound(const struct reader *reader)
{
    return graph_is_sound(reader->graph);
}

/* About the field that was taken last. */
PRINTF_LIKE(2) static void refuse(struct reader *reader, const char *format, ...)
{
    struct buffer cause = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&cause, format, arguments);
    va_end(arguments);
    fail_input(&reader->graph->error,
               "the GGUF file is cut off or damaged at byte %zu, in %s: %s" GET_IT_AGAIN,
               reader->field_at, reader->place, buffer_text(&cause));
    buffer_release(&cause);
}

/* Empty after any failure. */
static struct span take(struct reader *reader, uint64_t count, size_t size)
{
    if (!is_sound(reader))
        return (struct span){0};
    reader->field_at = reader->at;
    if (count > (reader->content.length - reader->at) / size) {
        refuse(reader, "it runs past the file's end at byte %zu", reader->content.length);
        return (struct span){0};
    }
    if (reader->at - reader->touched_at > BYTES_BETWEEN_TOUCHES) {
        reader->touched_at = reader->at;
        graph_touch(reader->graph);
    }
    reader->at += count * size;
    return (struct span){reader->content.data + reader->field_at, count * size};
}

static uint64_t take_number(struct reader *reader, size_t size)
{
    struct span bytes = take(reader, 1, size);
    uint64_t number = 0;
    for (size_t i = bytes.length; i-- > 0;)
        number = number << 8 | (uint8_t)bytes.data[i];
    return number;
}

static uint64_t take_count(struct reader *reader, size_t size, uint64_t limit, const char *things)
{
    uint64_t count = take_number(reader, size);
    if (count > limit)
        refuse(reader, "it counts %" PRIu64 " %s, over the limit of %" PRIu64, count, things,
               limit);
    return count > limit ? 0 : count;
}

static struct span take_text(struct reader *reader)
{
    return take(reader, take_number(reader, sizeof(uint64_t)), 1);
}

/* The name of a key or a tensor that `known` lacks. It becomes the place of what follows. */
static json_t *take_new_name(struct reader *reader, const char *thing, uint64_t index,
                             const json_t *known)
{
    snprintf(reader->place, sizeof reader->place, "the name of %s %" PRIu64, thing, index + 1);
    uint64_t length = take_count(reader, sizeof(uint64_t), LONGEST_NAME, "bytes");
    json_t *name = json_printable(take(reader, length, 1));
    snprintf(reader->place, sizeof reader->place, "the %s '%.*s'", thing,
             (int)MIN(json_string_length(name), LONGEST_NAME), json_string_value(name));
    if (json_has(known, json_string_value(name)))
        refuse(reader, "the same name is used twice");
    return name;
}

static enum value_type take_value_type(struct reader *reader)
{
    uint64_t type = take_number(reader, sizeof(uint32_t));
    if (type >= VALUE_TYPES)
        refuse(reader, "no value has the type %" PRIu64, type);
    return type < VALUE_TYPES ? (enum value_type)type : U8;
}

static json_t *take_scalar(struct reader *reader, enum value_type type)
{
    uint64_t bits = take_number(reader, value_bytes[type]);
    if (type == BOOL)
        return json_boolean(bits);
    if (type == F32 || type == F64) {
        json_t *real = json_real(element_value("float", value_bytes[type], &bits));
        return real ? real : json_null();
    }
    if (type == I8 || type == I16 || type == I32)
        return json_integer((json_int_t)element_value("int", value_bytes[type], &bits));
    return type == U64 && bits > INT64_MAX ? json_real((double)bits)
                                           : json_integer((json_int_t)bits);
}

static void skip_items(struct reader *reader, enum value_type type, uint64_t count, size_t depth)
{
    if (value_bytes[type]) {
        take(reader, count, value_bytes[type]);
        return;
    }
    if (count > MOST_TEXTS - reader->texts)
        refuse(reader, "its arrays hold more than the limit of %d texts", MOST_TEXTS);
    if (depth > MOST_NESTING)
        refuse(reader, "its arrays nest deeper than the limit of %d", MOST_NESTING);
    reader->texts += count;
    for (uint64_t i = 0; i < count && is_sound(reader); i++) {
        if (type == TEXT) {
            take_text(reader);
            continue;
        }
        enum value_type inner = take_value_type(reader);
        skip_items(reader, inner, take_number(reader, sizeof(uint64_t)), depth + 1);
    }
}

static json_t *take_array(struct reader *reader)
{
    enum value_type type = take_value_type(reader);
    uint64_t count = take_number(reader, sizeof(uint64_t));
    if (!value_bytes[type] || count > LONGEST_KEPT_ARRAY ||
        reader->kept_numbers + count > MOST_KEPT_NUMBERS) {
        skip_items(reader, type, count, 1);
        return json_pack("{s:I}", "items", (json_int_t)count);
    }
    reader->kept_numbers += count;
    json_t *numbers = json_array();
    for (uint64_t i = 0; i < count; i++)
        json_array_append_new(numbers, take_scalar(reader, type));
    return numbers;
}

static json_t *take_value(struct reader *reader)
{
    enum value_type type = take_value_type(reader);
    if (type != TEXT)
        return type == ARRAY ? take_array(reader) : take_scalar(reader, type);
    struct span text = take_text(reader);
    return text.length <= LONGEST_NAME ? json_printable(text)
                                       : json_pack("{s:I}", "bytes", (json_int_t)text.length);
}

static void take_version(struct reader *reader)
{
    struct error *error = &reader->graph->error;
    if (!span_is(take(reader, strlen(GGUF_MARK), 1), GGUF_MARK))
        refuse(reader, "it does not begin with " GGUF_MARK);
    uint32_t version = (uint32_t)take_number(reader, sizeof version),
             swapped = __builtin_bswap32(version);
    if (swapped == 2 || swapped == 3)
        fail_input(error, "this GGUF file is big-endian, which only a big-endian machine can run; "
                          "get the little-endian one, or make it with gguf-convert-endian");
    else if (version == 1)
        fail_input(error, "this is GGUF version 1, which llama.cpp no longer loads; convert the "
                          "model again");
    else if (version != 2 && version != 3)
        fail_input(error,
                   "this GGUF file has the unknown version %" PRIu32 ", and perfgate reads 2 and "
                   "3; check that it is whole, or update perfgate",
                   version);
    json_set_format(reader->graph->root, "version", "%" PRIu32, version);
}

static uint64_t take_metadata(struct reader *reader, uint64_t count, json_t *metadata)
{
    json_int_t alignment = USUAL_ALIGNMENT;
    for (uint64_t i = 0; i < count && is_sound(reader); i++) {
        json_t *key = take_new_name(reader, "key", i, metadata), *value = take_value(reader);
        if (strcmp(json_string_value(key), "general.alignment") == 0)
            alignment = json_integer_value(value);
        if (alignment <= 0 || alignment > UINT32_MAX || (alignment & (alignment - 1)))
            refuse(reader, "it is not a power of two");
        json_object_set_new(metadata, json_string_value(key), value);
        json_decref(key);
    }
    return is_sound(reader) ? (uint64_t)alignment : USUAL_ALIGNMENT;
}

/* "blk.3.ffn_down.weight" is the ffn_down of layer 3. */
static void set_kind(json_t *tensor, const char *name)
{
    struct span kind = span_of(name), rest = kind;
    int64_t layer;
    if (span_take(&rest, "blk.") && span_take_integer(&rest, &layer) && span_take(&rest, ".") &&
        layer >= 0 && layer < MOST_TENSORS) {
        kind = rest;
        json_set_whole(tensor, "layer", (double)layer);
    }
    if (span_ends_with(kind, ".weight"))
        kind.length -= strlen(".weight");
    graph_set_name(tensor, "kind", kind);
}

static uint64_t take_shape(struct reader *reader, json_t *shape)
{
    uint64_t rank = take_count(reader, sizeof(uint32_t), MOST_RANK, "dimensions"), elements = 1;
    for (uint64_t i = 0; i < rank; i++) {
        uint64_t size = take_number(reader, sizeof(uint64_t));
        if (size > MOST_ELEMENTS / MAX(elements, 1))
            refuse(reader, "it has more than the limit of 2^48 elements");
        elements *= size;
        json_array_append_new(shape, json_integer((json_int_t)size));
    }
    return elements;
}

static struct extent take_tensor(struct reader *reader, uint64_t index)
{
    json_t *tensors = json_object_get(reader->graph->root, "tensors"),
           *name = take_new_name(reader, "tensor", index, tensors);
    struct extent extent = {.tensor = json_member_object(tensors, json_string_value(name))};
    extent.name = json_object_iter_key(json_object_iter_at(tensors, json_string_value(name)));
    json_decref(name);
    set_kind(extent.tensor, extent.name);
    json_t *shape = json_member_array(extent.tensor, "shape");
    uint64_t elements = take_shape(reader, shape), code = take_number(reader, sizeof(uint32_t));
    json_set_whole(extent.tensor, "elements", (double)elements);

    const struct gguf_type *type = gguf_type_of(code);
    json_int_t row = json_array_size(shape) ? json_integer_value(json_array_get(shape, 0)) : 1;
    if (type && row % type->block_elements != 0)
        refuse(reader, "its rows of %lld elements do not fill %s's blocks of %" PRIu32, row,
               type->name, type->block_elements);
    if (type) {
        extent.is_measured = true;
        extent.bytes = elements / type->block_elements * type->block_bytes;
        json_set_text(extent.tensor, "type", type->name);
    } else {
        json_set_format(extent.tensor, "type", "type_%" PRIu64, code);
        graph_warn(reader->graph,
                   "the tensor type %" PRIu64
                   " is unknown to perfgate, so such tensors' sizes are taken from the file's "
                   "layout, and a file that is cut off in its last tensor may go unnoticed",
                   code);
    }
    extent.offset = take_number(reader, sizeof(uint64_t));
    return extent;
}

static uint64_t aligned(uint64_t offset, uint64_t alignment)
{
    return (offset + alignment - 1) & ~(alignment - 1);
}

/* Each tensor's data follows that of the one before, with nothing but padding between them. */
static void check_offset(struct reader *reader, struct extent *before, uint64_t offset,
                         uint64_t alignment)
{
    if (before && !before->is_measured && offset > before->offset && offset <= MOST_ELEMENTS)
        before->bytes = offset - before->offset;
    uint64_t expected = before ? aligned(before->offset + before->bytes, alignment) : 0;
    if (offset != expected)
        refuse(reader, "its data is said to begin at %" PRIu64 ", but should begin at %" PRIu64,
               offset, expected);
}

static void check_ends(struct reader *reader, struct extent *extents, size_t count, uint64_t start)
{
    struct extent *last = &extents[count - 1];
    uint64_t length = reader->content.length;
    if (!last->is_measured)
        last->bytes = MAX(length, start + last->offset + 1) - start - last->offset;
    for (size_t i = 0; i < count && is_sound(reader); i++) {
        if (start + extents[i].offset + extents[i].bytes > length)
            fail_input(&reader->graph->error,
                       "the GGUF file is cut off at byte %" PRIu64 " of %" PRIu64
                       ", before the end of the tensor '%s'" GET_IT_AGAIN,
                       length, start + last->offset + last->bytes, extents[i].name);
        json_set_whole(extents[i].tensor, "size_bytes", (double)extents[i].bytes);
    }
}

static void take_tensors(struct reader *reader, size_t count, uint64_t alignment)
{
    struct extent *extents = xcalloc(count + 1, sizeof *extents);
    for (size_t i = 0; i < count && is_sound(reader); i++) {
        extents[i] = take_tensor(reader, i);
        check_offset(reader, i > 0 ? &extents[i - 1] : NULL, extents[i].offset, alignment);
    }
    if (count > 0 && is_sound(reader))
        check_ends(reader, extents, count, aligned(reader->at, alignment));
    free(extents);
}

json_t *gguf_file_read(struct graph *graph, struct span content)
{
    struct reader reader = {.graph = graph, .content = content, .place = "its header"};
    json_t *metadata = json_object();
    take_version(&reader);
    size_t earlier = json_object_size(json_member_object(graph->root, "tensors"));
    uint64_t tensors = take_count(&reader, sizeof(uint64_t), MOST_TENSORS, "tensors");
    if (earlier + tensors > MOST_TENSORS)
        refuse(&reader, "all parts hold more than the limit of %d tensors", MOST_TENSORS);
    uint64_t keys = take_count(&reader, sizeof(uint64_t), MOST_KEYS, "keys");
    take_tensors(&reader, tensors, take_metadata(&reader, keys, metadata));
    return metadata;
}
