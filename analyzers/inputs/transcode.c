/* Undoes what shells, terminals and Markdown do to text. */
#include "analyzers/inputs/layer.h"
#include "base/encoding.h"
#include "base/memory.h"

#include <errno.h>

struct utf16 {
    struct layer layer;
    const char *encoding;
    struct buffer ready;
};

static bool convert_some(struct utf16 *utf16, struct error *error)
{
    enum { LONGEST_CHARACTER_BYTES = 4 };
    struct span ahead = input_peek(&utf16->layer.inner, LONGEST_CHARACTER_BYTES), rest = ahead;
    if (!encoding_convert(utf16->encoding, &rest, &utf16->ready))
        return fail_system(error, "cannot convert it from %s: %s; save it as UTF-8",
                           utf16->encoding, strerror(errno));
    input_skip(&utf16->layer.inner, ahead.length - rest.length);
    return true;
}

static ssize_t read_utf16(struct source *source, char *bytes, size_t room, struct error *error)
{
    struct utf16 *utf16 = (struct utf16 *)source;
    if (utf16->ready.length == 0 && !convert_some(utf16, error))
        return -1;
    size_t count = MIN(room, utf16->ready.length);
    memcpy(bytes, buffer_text(&utf16->ready), count);
    buffer_drop_front(&utf16->ready, count);
    return layer_give(&utf16->layer, count, error);
}

static void release_utf16(struct source *source)
{
    buffer_release(&((struct utf16 *)source)->ready);
    layer_release(source);
}

struct source *source_of_utf16(struct input *inner, const char *encoding)
{
    struct utf16 *utf16 = layer_new(sizeof *utf16, inner,
                                    (struct source){.read = read_utf16, .release = release_utf16});
    utf16->encoding = encoding;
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
                     (struct source){.read = read_without_returns, .release = layer_release});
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
                     (struct source){.read = read_cr_lines, .release = layer_release});
}

struct unquoted {
    struct layer layer;
    struct quotation quotation;
    bool in_line;
};

static ssize_t read_unquoted(struct source *source, char *bytes, size_t room, struct error *error)
{
    struct unquoted *unquoted = (struct unquoted *)source;
    struct input *inner = &unquoted->layer.inner;
    size_t count = 0;
    for (struct span ahead;
         count < room && (ahead = input_peek(inner, LONGEST_QUOTE_MARKS)).length > 0;) {
        struct span rest = ahead;
        if (!unquoted->in_line && !quotation_start_line(&unquoted->quotation, &rest, error))
            return -1;
        size_t most = MIN(rest.length, room - count);
        const char *end = memchr(rest.data, '\n', most);
        size_t length = end ? (size_t)(end - rest.data) + 1 : most,
               kept = unquoted->quotation.drops_line ? end != NULL : length;
        memcpy(bytes + count, rest.data + length - kept, kept);
        count += kept;
        input_skip(inner, ahead.length - rest.length + length);
        unquoted->in_line = !end;
    }
    return layer_give(&unquoted->layer, count, error);
}

struct source *source_without_quotation(struct input *inner, enum prose prose)
{
    struct unquoted *unquoted = layer_new(
        sizeof *unquoted, inner, (struct source){.read = read_unquoted, .release = layer_release});
    unquoted->quotation.prose = prose;
    return &unquoted->layer.source;
}
