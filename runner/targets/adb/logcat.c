#include "runner/targets/adb/logcat.h"

#include "base/memory.h"
#include "base/pattern.h"
#include "base/units.h"

#include <stdlib.h>

#define LONGEST_LOG (16 * MIB)

/* Messages of Android's other buffers may lie between a count and its own. */
enum { FARTHEST_LINE = 256 };

/* All lines of one message have the same heading. That of a line of another layout is empty. */
struct line {
    struct span whole, heading, thread, text;
};

typedef VECTOR(struct line) line_list;

static line_list split(struct span log)
{
    struct pattern *layout = pattern_builtin("^(\\S+ \\S+ +(\\d+ +\\d+) [A-Z] .*?:) ?(.*)");
    line_list lines = {0};
    for (struct span whole; span_take_line(&log, &whole);) {
        struct line *line = vector_push(&lines);
        *line = (struct line){.whole = whole};
        if (pattern_find(layout, whole))
            *line = (struct line){whole, pattern_group(layout, 1), pattern_group(layout, 2),
                                  pattern_group(layout, 3)};
    }
    pattern_free(layout);
    return lines;
}

/* The same thread's nearest line before (-1) or after (1), or NULL. */
static const struct line *neighbour(const line_list *lines, size_t index, int step)
{
    size_t room = step < 0 ? index : lines->count - 1 - index;
    const struct line *line = &lines->items[index];
    for (size_t i = 0; i < MIN(room, FARTHEST_LINE); i++) {
        line += step;
        if (span_equals(line->thread, lines->items[index].thread))
            return line;
    }
    return NULL;
}

static bool is_repeated(const struct line *last, const struct line *next, size_t length)
{
    const struct line *first = last + 1 - length;
    for (size_t i = 0; i < length; i++) {
        if (!span_equals(first[i].text, next[i].text))
            return false;
    }
    return true;
}

/* Messages of one millisecond share a heading too, so the copy after the count tells the length. */
static size_t message_length(const line_list *lines, const struct line *last,
                             const struct line *next)
{
    size_t longest = 1;
    for (size_t more = 1; next && more < FARTHEST_LINE; more++) {
        if (more > (size_t)(last - lines->items) ||
            more >= lines->count - (size_t)(next - lines->items) ||
            !span_equals((last - more)->heading, last->heading) ||
            !span_equals(next[more].heading, next->heading))
            break;
        longest = is_repeated(last, next, more + 1) ? more + 1 : longest;
    }
    return longest;
}

static void add_line(struct buffer *out, const struct line *line)
{
    buffer_add(out, line->whole.data, line->whole.length);
    buffer_add_char(out, '\n');
}

/* False if the message that it counts is not in the log. */
static bool restore(const line_list *lines, size_t index, int64_t count, struct buffer *out)
{
    const struct line *last = neighbour(lines, index, -1);
    if (!last || span_contains(last->heading, " chatty "))
        return false;
    size_t length = message_length(lines, last, neighbour(lines, index, 1));
    for (; count > 0 && out->length <= LONGEST_LOG; count--) {
        for (const struct line *line = last + 1 - length; line <= last; line++)
            add_line(out, line);
    }
    return true;
}

struct log_losses logcat_unfold(struct span log, const char *owner, struct buffer *out)
{
    struct log_losses losses = {0};
    if (!span_contains(log, " I chatty ")) {
        buffer_add(out, log.data, log.length);
        return losses;
    }
    struct pattern *counting = pattern_builtin("^uid=.* (identical|expire) (\\d{1,9}) lines?$");
    line_list lines = split(log);
    for (size_t i = 0; i < lines.count && !losses.was_cut; i++) {
        const struct line *line = &lines.items[i];
        int64_t count = 0;
        if (span_contains(line->heading, " I chatty ") && pattern_find(counting, line->text)) {
            struct span digits = pattern_group(counting, 2);
            span_take_integer(&digits, &count);
        }
        if (count == 0 || !span_is(pattern_group(counting, 1), "identical") ||
            !restore(&lines, i, count, out)) {
            add_line(out, line);
            losses.lines += count > 0 && span_contains(line->text, owner) ? count : 0;
        }
        losses.was_cut = out->length > LONGEST_LOG;
    }
    free(lines.items);
    pattern_free(counting);
    return losses;
}
