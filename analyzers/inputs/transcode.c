/* Undoes what shells and terminals do to a stream: PowerShell's UTF-16, and CRs at the ends of
 * lines. */
#include "analyzers/inputs/wrapper.h"

#include "base/memory.h"
#include "base/text.h"

#define LITTLE_ENDIAN_MARK "\xff\xfe"
#define BIG_ENDIAN_MARK "\xfe\xff"

struct utf16 {
    struct layer layer;
    const char *mark;
    struct buffer ready;
};

/* Whole characters from the stream, behind a byte order mark, converted. */
static void convert_some(struct utf16 *utf16)
{
    enum { UNIT = 2, SURROGATE_BITS = 0xfc, FIRST_SURROGATE = 0xd8 };
    struct span ahead = input_peek(&utf16->layer.inner, 2 * UNIT);
    size_t length = ahead.length - ahead.length % UNIT;
    size_t high_byte = utf16->mark[0] == '\xff';
    if (length > UNIT &&
        ((unsigned char)ahead.data[length - UNIT + high_byte] & SURROGATE_BITS) == FIRST_SURROGATE)
        length -= UNIT;
    buffer_add(&utf16->ready, utf16->mark, UNIT);
    buffer_add(&utf16->ready, ahead.data, length);
    text_normalise_encoding(&utf16->ready);
    input_skip(&utf16->layer.inner, length);
}

static ssize_t read_utf16(struct source *source, char *bytes, size_t room, struct error *error)
{
    struct utf16 *utf16 = (struct utf16 *)source;
    if (utf16->ready.length == 0)
        convert_some(utf16);
    size_t count = MIN(room, utf16->ready.length);
    memcpy(bytes, buffer_text(&utf16->ready), count);
    buffer_drop_front(&utf16->ready, count);
    return layer_give(&utf16->layer, count, error);
}

static void free_utf16(struct source *source)
{
    buffer_release(&((struct utf16 *)source)->ready);
    layer_free(source);
}

bool starts_as_utf16(struct span start)
{
    enum { TELLING_BYTES = 32 };
    if (span_starts_with(start, LITTLE_ENDIAN_MARK) || span_starts_with(start, BIG_ENDIAN_MARK))
        return true;
    if (start.length < TELLING_BYTES)
        return false;
    size_t low = *start.data == '\0';
    for (size_t i = 0; i < TELLING_BYTES; i += 2) {
        char character = start.data[i + low];
        if (start.data[i + !low] != '\0' ||
            !(is_space(character) || (character > ' ' && character <= '~')))
            return false;
    }
    return true;
}

/* A mark comes out as UTF-8's, which input_unwrap() takes off. */
struct source *source_of_utf16(struct input *inner)
{
    struct utf16 *utf16 =
        layer_new(sizeof *utf16, inner, (struct source){.read = read_utf16, .free = free_utf16});
    char first = *input_peek(&utf16->layer.inner, 1).data;
    utf16->mark = first == '\0' || first == *BIG_ENDIAN_MARK ? BIG_ENDIAN_MARK : LITTLE_ENDIAN_MARK;
    return &utf16->layer.source;
}

static ssize_t read_without_returns(struct source *source, char *bytes, size_t room,
                                    struct error *error)
{
    struct layer *layer = (struct layer *)source;
    size_t count = 0;
    for (struct span ahead; count < room && (ahead = input_peek(&layer->inner, 2)).length > 0;) {
        size_t dropped = span_starts_with(ahead, "\r\n");
        bytes[count++] = ahead.data[dropped];
        input_skip(&layer->inner, dropped + 1);
    }
    return layer_give(layer, count, error);
}

struct source *source_without_terminal_returns(struct input *inner)
{
    return layer_new(sizeof(struct layer), inner,
                     (struct source){.read = read_without_returns, .free = layer_free});
}

static ssize_t read_cr_lines(struct source *source, char *bytes, size_t room, struct error *error)
{
    ssize_t count = read_without_returns(source, bytes, room, error);
    for (ssize_t i = 0; i < count; i++)
        bytes[i] = bytes[i] == '\r' ? '\n' : bytes[i];
    return count;
}

struct source *source_of_cr_lines(struct input *inner)
{
    return layer_new(sizeof(struct layer), inner,
                     (struct source){.read = read_cr_lines, .free = layer_free});
}
