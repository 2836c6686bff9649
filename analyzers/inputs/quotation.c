#include "analyzers/inputs/quotation.h"

#include "analyzers/inputs/layer.h"
#include "analyzers/inputs/unrecognised.h"
#include "base/encoding.h"
#include "base/memory.h"

enum { LONGEST_MARKS = 256 };

struct quotation {
    struct layer layer;
    enum prose prose;
    bool in_fence, has_fence, has_dropped_prose;
    bool has_rows_after_prose; /* which may have been their header */
    bool in_line, drops_line;
};

static bool take_quote_marks(struct span *line)
{
    size_t length = line->length;
    while (span_take(line, ">") || span_take(line, " >") || span_take(line, "  >"))
        span_take(line, " ");
    return line->length < length;
}

/* Such as "```" or "```json". Text after the marks of any other kind is not given up. */
static bool is_fence(struct span rest)
{
    struct span line = {0};
    span_take_line(&rest, &line);
    line = span_trim(line);
    if (!span_take(&line, "```") && !span_take(&line, "~~~"))
        return false;
    while (span_take(&line, "`") || span_take(&line, "~") || span_take(&line, " "))
        continue;
    while (line.length > 0 && *line.data >= 'a' && *line.data <= 'z')
        span_skip(&line, 1);
    return line.length == 0;
}

bool quotation_shows_in(struct span start)
{
    span_take(&start, UTF8_MARK);
    if (span_starts_with(start, "<!") || !looks_like_text(start))
        return false;
    for (struct span line; span_take_line(&start, &line);) {
        if (take_quote_marks(&line) || is_fence(line))
            return true;
    }
    return false;
}

/* What follows the first fence; nothing if there is none. */
static struct span fenced_in(struct span start)
{
    span_take(&start, UTF8_MARK);
    for (struct span line; span_take_line(&start, &line);) {
        take_quote_marks(&line);
        if (is_fence(line))
            break;
    }
    take_quote_marks(&start);
    span_skip_spaces(&start);
    return start;
}

enum prose quotation_prose_of(struct span start)
{
    struct span fenced = fenced_in(start);
    return (span_starts_with(fenced, "[") || span_starts_with(fenced, "{")) &&
                   span_contains(fenced, "\"ph\"")
               ? PROSE_DROPPED
               : PROSE_KEPT;
}

/* It has a number right after a separator, or is a number with at most its unit. */
static bool may_be_row(struct span line)
{
    size_t spaces = 0;
    for (size_t i = 1; i < line.length; i++) {
        char before = line.data[i - 1];
        if (is_digit(line.data[i]) && before && strchr(",;\t|\"", before))
            return true;
        spaces += line.data[i] == ' ';
    }
    return line.length > 0 && is_digit(*line.data) && spaces <= 1;
}

static bool is_prose(const struct quotation *quotation, struct span line)
{
    if (quotation->in_fence || quotation->prose == PROSE_KEPT)
        return false;
    return quotation->prose == PROSE_DROPPED ||
           (quotation->has_fence && line.length > 0 && !may_be_row(line));
}

static void start_line(struct quotation *quotation)
{
    struct span ahead = input_peek(&quotation->layer.inner, LONGEST_MARKS);
    ahead.length = MIN(ahead.length, LONGEST_MARKS);
    struct span line = ahead;
    span_take(&line, UTF8_MARK);
    take_quote_marks(&line);
    bool fences = is_fence(line);
    input_skip(&quotation->layer.inner, ahead.length - line.length);
    quotation->in_fence ^= fences;
    quotation->has_fence |= fences;
    struct span text = {0};
    span_take_line(&line, &text);
    text = span_trim(text);
    quotation->drops_line = fences || is_prose(quotation, text);
    quotation->has_rows_after_prose |= quotation->prose == PROSE_AFTER_TABLE &&
                                       quotation->has_dropped_prose && !quotation->drops_line &&
                                       text.length > 0;
    quotation->has_dropped_prose |= quotation->drops_line && !fences;
    quotation->in_line = true;
}

static ssize_t read_unquoted(struct source *source, char *bytes, size_t room, struct error *error)
{
    struct quotation *quotation = (struct quotation *)source;
    size_t count = 0;
    while (count < room) {
        if (!quotation->in_line)
            start_line(quotation);
        if (quotation->has_rows_after_prose) {
            fail_input(error, "the table in the Markdown code fence is followed by text, and then "
                              "by what may be more rows; delete everything but the table");
            return -1;
        }
        struct span ahead = input_peek(&quotation->layer.inner, 1);
        if (ahead.length == 0)
            break;
        size_t most = MIN(ahead.length, room - count);
        const char *end = memchr(ahead.data, '\n', most);
        size_t length = end ? (size_t)(end - ahead.data) + 1 : most,
               kept = quotation->drops_line ? end != NULL : length;
        memcpy(bytes + count, ahead.data + length - kept, kept);
        count += kept;
        input_skip(&quotation->layer.inner, length);
        quotation->in_line = !end;
    }
    return layer_give(&quotation->layer, count, error);
}

struct source *source_without_quotation(struct input *inner, enum prose prose)
{
    struct quotation *quotation = layer_new(
        sizeof *quotation, inner, (struct source){.read = read_unquoted, .free = layer_free});
    quotation->prose = prose;
    return &quotation->layer.source;
}

bool quotation_remove(struct span text, struct buffer *out, struct error *error)
{
    bool is_json = span_starts_with(fenced_in(text), "{");
    struct input input;
    input_init(&input, source_of_memory(text));
    input_init(&input,
               source_without_quotation(&input, is_json ? PROSE_DROPPED : PROSE_AFTER_TABLE));
    for (struct span part; (part = input_peek(&input, 1)).length > 0;
         input_skip(&input, part.length))
        buffer_add(out, part.data, part.length);
    if (input.error.kind)
        *error = input.error;
    input_release(&input);
    return !error->kind;
}
