#include "base/quotation.h"

#include "base/encoding.h"
#include "base/memory.h"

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
    start.length = MIN(start.length, 64 * KIB);
    if (span_starts_with(start, "<!"))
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

bool quotation_start_line(struct quotation *quotation, struct span *rest, struct error *error)
{
    struct span line = {rest->data, MIN(rest->length, LONGEST_QUOTE_MARKS)}, text = {0};
    span_take(&line, UTF8_MARK);
    take_quote_marks(&line);
    span_skip(rest, (size_t)(line.data - rest->data));
    bool fences = is_fence(line);
    quotation->in_fence ^= fences;
    quotation->has_fence |= fences;
    span_take_line(&line, &text);
    text = span_trim(text);
    quotation->drops_line = fences || is_prose(quotation, text);
    /* That prose may have been the header of these rows. */
    if (quotation->prose == PROSE_AFTER_TABLE && quotation->has_dropped_prose &&
        !quotation->drops_line && text.length > 0)
        return fail_input(error, "the table in the Markdown code fence is followed by text, and "
                                 "then by what may be more rows; delete everything but the table");
    quotation->has_dropped_prose |= quotation->drops_line && !fences;
    return true;
}

bool quotation_remove(struct span text, struct buffer *out, struct error *error)
{
    struct quotation quotation = {
        .prose = span_starts_with(fenced_in(text), "{") ? PROSE_DROPPED : PROSE_AFTER_TABLE};
    while (text.length > 0 && quotation_start_line(&quotation, &text, error)) {
        const char *end = memchr(text.data, '\n', text.length);
        size_t length = end ? (size_t)(end - text.data) + 1 : text.length,
               kept = quotation.drops_line ? end != NULL : length;
        buffer_add(out, text.data + length - kept, kept);
        span_skip(&text, length);
    }
    return !error->kind;
}
