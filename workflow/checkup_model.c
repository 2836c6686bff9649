/*
 * A FlatBuffer's offsets point forward, so each part is written after its parent, and then linked
 * from it. The order of a table's fields is that of TFLite's schema.fbs.
 */
#include "workflow/checkup_model.h"

#include "base/file.h"

enum { SIDE = 56, CHANNELS = 32, FILTER = 3, OPERATORS = 7, FALLBACK_AT = OPERATORS / 2 };
enum { WEIGHT_COUNT = CHANNELS * FILTER * FILTER * CHANNELS };
/* The tensors. Each constant has the buffer after its own number, since the first means none. */
enum { WEIGHTS, BIAS, AXIS, IMAGE, TENSORS = IMAGE + 1 + OPERATORS };

enum { SCHEMA_VERSION = 3, FLOAT32 = 0, INT32 = 2, CONV_2D = 3, CUMSUM = 128 };
enum { LARGEST_SMALL_CODE = 127, CONV_2D_OPTIONS = 1, SAME_PADDING = 0 };
enum { WORD = 4, DATA_ALIGNMENT = 16 };
/* In place of a field's value: one that is left out, and an offset that is yet to be linked. */
enum { ABSENT = -1, LATER = 0 };

#define WORDS(...) \
    (const int32_t[]){__VA_ARGS__}, sizeof((const int32_t[]){__VA_ARGS__}) / sizeof(int32_t)

static void put(struct buffer *out, size_t at, size_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        out->data[at + i] = (char)(value >> (8 * i) & 0xff);
}

static void add(struct buffer *out, size_t value, size_t size)
{
    buffer_add(out, "\0\0\0", size);
    put(out, out->length - size, value, size);
}

/* Start a part, so that what follows its first word is aligned. */
static void link_from(struct buffer *out, size_t offset_at, size_t alignment)
{
    while ((out->length + WORD) % alignment != 0)
        add(out, 0, 1);
    put(out, offset_at, out->length - offset_at, WORD);
}

static size_t word_at(size_t first, size_t index)
{
    return first + WORD * index;
}

/* Every field takes a word, which a narrower one reads the start of. Gives the first's place. */
static size_t add_table(struct buffer *out, size_t from, const int32_t *fields, size_t count)
{
    size_t layout = out->length;
    add(out, 2 * (count + 2), 2);
    add(out, word_at(WORD, count), 2);
    for (size_t i = 0; i < count; i++)
        add(out, fields[i] == ABSENT ? 0 : word_at(WORD, i), 2);
    link_from(out, from, WORD);
    add(out, out->length - layout, WORD);
    for (size_t i = 0; i < count; i++)
        add(out, (uint32_t)fields[i], WORD);
    return out->length - WORD * count;
}

/* With no values, a vector of offsets to be linked. Gives the first's place. */
static size_t add_vector(struct buffer *out, size_t from, const int32_t *values, size_t count)
{
    link_from(out, from, WORD);
    add(out, count, WORD);
    for (size_t i = 0; i < count; i++)
        add(out, values ? (uint32_t)values[i] : LATER, WORD);
    return out->length - WORD * count;
}

static void add_buffer(struct buffer *out, size_t from, uint32_t word, size_t count)
{
    link_from(out, add_table(out, from, WORDS(LATER)), DATA_ALIGNMENT);
    add(out, WORD * count, WORD);
    for (size_t i = 0; i < count; i++)
        add(out, word, WORD);
}

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Averaging keeps every value clear of the slow denormal numbers. */
static void add_buffers(struct buffer *out, size_t from)
{
    size_t buffers = add_vector(out, from, NULL, 1 + IMAGE);
    add_table(out, buffers, WORDS(ABSENT));
    add_buffer(out, word_at(buffers, 1 + WEIGHTS), bits_of((float)CHANNELS / WEIGHT_COUNT),
               WEIGHT_COUNT);
    add_buffer(out, word_at(buffers, 1 + BIAS), bits_of(0.1F), CHANNELS);
    add_buffer(out, word_at(buffers, 1 + AXIS), 1, 1);
}

static void add_tensor(struct buffer *out, size_t from, int32_t number)
{
    enum { SHAPE = 0, NAME = 3 };
    size_t tensor = add_table(
        out, from,
        WORDS(LATER, number == AXIS ? INT32 : FLOAT32, number < IMAGE ? 1 + number : 0, LATER));
    if (number == WEIGHTS)
        add_vector(out, word_at(tensor, SHAPE), WORDS(CHANNELS, FILTER, FILTER, CHANNELS));
    else if (number < IMAGE)
        add_vector(out, word_at(tensor, SHAPE), WORDS(number == BIAS ? CHANNELS : 1));
    else
        add_vector(out, word_at(tensor, SHAPE), WORDS(1, SIDE, SIDE, CHANNELS));
    link_from(out, word_at(tensor, NAME), WORD);
    add(out, 1, WORD);
    add(out, 'a' + (size_t)number, WORD);
}

static void add_operator(struct buffer *out, size_t from, int32_t number)
{
    enum { INPUTS = 1, OUTPUTS = 2, OPTIONS = 4 };
    bool is_fallback = number == FALLBACK_AT;
    size_t node = is_fallback
                      ? add_table(out, from, WORDS(1, LATER, LATER))
                      : add_table(out, from, WORDS(0, LATER, LATER, CONV_2D_OPTIONS, LATER));
    add_vector(out, word_at(node, OUTPUTS), WORDS(IMAGE + number + 1));
    if (is_fallback) {
        add_vector(out, word_at(node, INPUTS), WORDS(IMAGE + number, AXIS));
        return;
    }
    add_vector(out, word_at(node, INPUTS), WORDS(IMAGE + number, WEIGHTS, BIAS));
    add_table(out, word_at(node, OPTIONS), WORDS(SAME_PADDING, 1, 1));
}

static void add_graph(struct buffer *out, size_t from)
{
    enum { GRAPH_TENSORS, GRAPH_INPUTS, GRAPH_OUTPUTS, GRAPH_OPERATORS };
    size_t graph = add_table(out, from, WORDS(LATER, LATER, LATER, LATER));
    size_t tensors = add_vector(out, word_at(graph, GRAPH_TENSORS), NULL, TENSORS);
    for (int32_t i = 0; i < TENSORS; i++)
        add_tensor(out, word_at(tensors, (size_t)i), i);
    add_vector(out, word_at(graph, GRAPH_INPUTS), WORDS(IMAGE));
    add_vector(out, word_at(graph, GRAPH_OUTPUTS), WORDS(TENSORS - 1));
    size_t operators = add_vector(out, word_at(graph, GRAPH_OPERATORS), NULL, OPERATORS);
    for (int32_t i = 0; i < OPERATORS; i++)
        add_operator(out, word_at(operators, (size_t)i), i);
}

bool checkup_model_write(const char *path, struct error *error)
{
    enum { MODEL_CODES = 1, MODEL_GRAPHS = 2, MODEL_BUFFERS = 4 };
    struct buffer out = {0};
    add(&out, LATER, WORD);
    buffer_add_text(&out, "TFL3");
    size_t model = add_table(&out, 0, WORDS(SCHEMA_VERSION, LATER, LATER, ABSENT, LATER));
    size_t codes = add_vector(&out, word_at(model, MODEL_CODES), NULL, 2);
    add_table(&out, word_at(codes, 0), WORDS(CONV_2D, ABSENT, ABSENT, CONV_2D));
    add_table(&out, word_at(codes, 1), WORDS(LARGEST_SMALL_CODE, ABSENT, ABSENT, CUMSUM));
    add_graph(&out, add_vector(&out, word_at(model, MODEL_GRAPHS), NULL, 1));
    add_buffers(&out, word_at(model, MODEL_BUFFERS));
    bool written = file_write(path, buffer_span(&out), error);
    buffer_release(&out);
    return written;
}
