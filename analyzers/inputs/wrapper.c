#include "analyzers/inputs/wrapper.h"

#include "analyzers/inputs/layer.h"
#include "analyzers/inputs/unrecognised.h"
#include "base/encoding.h"
#include "base/memory.h"

/* atrace may chatter before its banner. */
enum { SHOWN_BYTES = 4096 };
enum { MOST_WRAPPERS = 4 };

static bool starts_zlib(struct span bytes)
{
    enum { DEFLATE_32K = 0x78, CHECK = 31, HAS_DICTIONARY = 0x20 };
    const unsigned char *header = (const unsigned char *)bytes.data;
    return bytes.length >= 2 && header[0] == DEFLATE_32K && !(header[1] & HAS_DICTIONARY) &&
           (header[0] << 8 | header[1]) % CHECK == 0;
}

/* `atrace -z` writes a banner and then zlib. A terminal on the way adds a CR before every LF. */
static struct source *open_atrace(struct input *input, struct span start)
{
    struct span rest = start;
    if (!span_take_through(&rest, "TRACE:"))
        return NULL;
    bool through_terminal = span_take(&rest, "\r");
    span_take(&rest, "\r");
    if (!span_take(&rest, "\n") || !starts_zlib(rest))
        return NULL;
    if (through_terminal)
        return source_without_terminal_returns(input);
    input_skip(input, start.length - rest.length);
    return source_of_deflate(input);
}

/* Where lines end in LF, a lone CR only redraws a progress bar, and so must stay. */
static bool ends_lines_with_cr(struct span start)
{
    return span_contains(start, "\r") && !span_contains(start, "\n") && looks_like_text(start);
}

static struct span start_of(struct input *input)
{
    struct span start = input_peek(input, SHOWN_BYTES);
    return (struct span){start.data, MIN(start.length, SHOWN_BYTES)};
}

static struct source *open_layer(struct input *input)
{
    struct span start = start_of(input);
    /* An ETDump starts with its length, which may look like zlib's header. */
    if (start.length >= 12 && memcmp(start.data + 8, "ED00", 4) == 0)
        return NULL;
    if (span_starts_with(start, "\x1f\x8b") || starts_zlib(start))
        return source_of_deflate(input);
    /* pzstd starts with a frame that is to be skipped. */
    if (span_starts_with(start, "\x28\xb5\x2f\xfd") || span_starts_with(start, "\x50\x2a\x4d\x18"))
        return source_of_zstd(input);
    const char *encoding = encoding_by_mark(start);
    if (encoding)
        return source_of_utf16(input, encoding);
    return ends_lines_with_cr(start) ? source_of_cr_lines(input) : open_atrace(input, start);
}

bool input_unwrap(struct input *input, bool is_table, struct error *error)
{
    for (int depth = 0;; depth++) {
        bool is_utf16 = encoding_by_mark(start_of(input)) != NULL;
        struct source *layer = open_layer(input);
        if (!layer)
            break;
        input_init(input, layer);
        if (is_utf16 && !looks_like_text(start_of(input)))
            return fail_input(
                error, NOT_A_TRACE
                "it looks like binary data that PowerShell's > rewrote as UTF-16, which cannot be "
                "undone; copy the file with 'adb pull', or redirect the output in cmd.exe");
        if (depth == MOST_WRAPPERS)
            return fail_input(error,
                              "the file is compressed more than %d times over; unpack it first",
                              MOST_WRAPPERS);
    }
    if (looks_like_text(start_of(input)) && quotation_shows_in(start_of(input)))
        input_init(input,
                   source_without_quotation(input, is_table ? PROSE_AFTER_TABLE
                                                            : quotation_prose_of(start_of(input))));
    if (span_starts_with(input_peek(input, strlen(UTF8_MARK)), UTF8_MARK))
        input_skip(input, strlen(UTF8_MARK));
    return true;
}
