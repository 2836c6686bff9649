#include "analyzers/inputs/transcode.h"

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

static void free_utf16(struct source *source)
{
    buffer_release(&((struct utf16 *)source)->ready);
    layer_free(source);
}

struct source *source_of_utf16(struct input *inner, const char *encoding)
{
    struct utf16 *utf16 =
        layer_new(sizeof *utf16, inner, (struct source){.read = read_utf16, .free = free_utf16});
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
