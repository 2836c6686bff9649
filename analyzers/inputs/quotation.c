#include "analyzers/inputs/quotation.h"

#include "analyzers/inputs/layer.h"
#include "analyzers/inputs/unrecognised.h"
#include "base/encoding.h"
#include "base/memory.h"

enum { LONGEST_MARKS = 256 };

struct quotation {
    struct layer layer;
    bool drops_prose, in_fence;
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

static bool fences_a_trace_in_json(struct span start)
{
    for (struct span line; span_take_line(&start, &line);) {
        take_quote_marks(&line);
        if (!is_fence(line))
            continue;
        take_quote_marks(&start);
        span_skip_spaces(&start);
        return (span_starts_with(start, "[") || span_starts_with(start, "{")) &&
               span_contains(start, "\"ph\"");
    }
    return false;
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
    quotation->drops_line = fences || (quotation->drops_prose && !quotation->in_fence);
    quotation->in_line = true;
}

static ssize_t read_unquoted(struct source *source, char *bytes, size_t room, struct error *error)
{
    struct quotation *quotation = (struct quotation *)source;
    size_t count = 0;
    while (count < room) {
        if (!quotation->in_line)
            start_line(quotation);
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

struct source *source_without_quotation(struct input *inner, struct span start)
{
    bool drops_prose = fences_a_trace_in_json(start);
    struct quotation *quotation = layer_new(
        sizeof *quotation, inner, (struct source){.read = read_unquoted, .free = layer_free});
    quotation->drops_prose = drops_prose;
    return &quotation->layer.source;
}
