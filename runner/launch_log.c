#include "runner/launch_log.h"

#include "base/secrets.h"

#include <stdio.h>
#include <stdlib.h>

#define KEPT_AT_EACH_END (128 * KIB)
#define LONGEST_LINE (64 * KIB)
#define LONGEST_TIME_NS 1e15

enum { MOST_MATCHES = 100000, QUOTED_LINES = 5, LONGEST_QUOTED_LINE = 240 };

static void note_unreadable(struct launch_log *log, struct span number)
{
    if (!*log->unreadable)
        snprintf(log->unreadable, sizeof log->unreadable, "'%.*s'", SPAN_ARGS(number));
}

/*
 * A pattern for "1.5" passes over "1,5", or takes a part of it for the time. So a line with a comma
 * between digits is also searched with a point in its place.
 */
static void look_for_commas(struct launch_log *log, struct span line)
{
    struct buffer pointed = {0};
    for (size_t i = 1; i + 1 < line.length; i++) {
        if (line.data[i] != ',' || !is_digit(line.data[i - 1]) || !is_digit(line.data[i + 1]))
            continue;
        if (pointed.length == 0)
            buffer_add(&pointed, line.data, line.length);
        pointed.data[i] = '.';
    }
    const struct span subject = {pointed.data, pointed.length};
    for (size_t offset = 0;
         subject.length > 0 && pattern_find_next(log->timing, subject, &offset);) {
        const struct span group = pattern_group(log->timing, 1);
        const struct span written = {group.data ? line.data + (group.data - subject.data) : "",
                                     group.length};
        if (span_contains(written, ","))
            note_unreadable(log, written);
    }
    buffer_release(&pointed);
}

static void note_match(struct launch_log *log, int64_t now_ns)
{
    const struct span group = pattern_group(log->timing, 1);
    struct span rest = span_trim(group);
    double value;
    if (!span_take_real(&rest, &value) || rest.length > 0 || value < 0 ||
        value * log->unit_ns > LONGEST_TIME_NS) {
        note_unreadable(log, group);
    } else if (log->matches.count < MOST_MATCHES) {
        int64_t duration_ns = (int64_t)(value * log->unit_ns + 0.5);
        *vector_push(&log->matches) = (struct interval){now_ns - duration_ns, duration_ns};
    }
}

void launch_log_end_line(struct launch_log *log, int64_t now_ns)
{
    struct span line = {log->line.data, log->line.length};
    for (size_t offset = 0; line.length > 0 && pattern_find_next(log->timing, line, &offset);)
        note_match(log, now_ns);
    look_for_commas(log, line);
    buffer_set_length(&log->line, 0);
}

static void search(struct launch_log *log, struct span output, int64_t now_ns)
{
    for (size_t i = 0; i < output.length; i++) {
        if (output.data[i] == '\n' || output.data[i] == '\r')
            launch_log_end_line(log, now_ns);
        else if (log->line.length < LONGEST_LINE)
            buffer_add_char(&log->line, output.data[i]);
    }
}

void launch_log_add(struct launch_log *log, struct span output, int64_t now_ns)
{
    if (log->timing)
        search(log, output, now_ns);
    size_t for_head = MIN(output.length, KEPT_AT_EACH_END - log->head.length);
    buffer_add(&log->head, output.data, for_head);
    span_skip(&output, for_head);
    buffer_add(&log->tail, output.data, output.length);
    if (log->tail.length > 2 * KEPT_AT_EACH_END) {
        buffer_drop_front(&log->tail, log->tail.length - KEPT_AT_EACH_END);
        log->has_gap = true;
    }
}

void launch_log_text(const struct launch_log *log, struct buffer *out)
{
    buffer_add(out, log->head.data, log->head.length);
    if (log->has_gap)
        buffer_add_text(out, "\n[perfgate left out the middle of this output]\n");
    buffer_add(out, log->tail.data, log->tail.length);
    secrets_redact(out);
}

/* LiteRT prints these at every start, healthy or not. */
static bool is_chatter(struct span line)
{
    static const char *const starts[] = {"INFO:",
                                         "I0000 ",
                                         "WARNING: [npu_registry",
                                         "WARNING: [gpu_registry",
                                         "WARNING: Logging before",
                                         "=== Source Location",
                                         "third_party/"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (span_starts_with(line, starts[i]))
            return true;
    }
    return line.length == 0;
}

static bool is_among(struct span line, const struct span *lines, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (lines[i].length == line.length && memcmp(lines[i].data, line.data, line.length) == 0)
            return true;
    }
    return false;
}

void launch_log_last_words(const struct launch_log *log, struct buffer *out)
{
    struct buffer text = {0};
    launch_log_text(log, &text);
    struct span rest = {text.data, text.length}, line, last[QUOTED_LINES];
    size_t count = 0;
    while (span_take_line(&rest, &line)) {
        line = span_trim(line);
        line.length = MIN(line.length, LONGEST_QUOTED_LINE);
        if (!is_chatter(line) && !is_among(line, last, MIN(count, QUOTED_LINES)))
            last[count++ % QUOTED_LINES] = line;
    }
    for (size_t i = count - MIN(count, QUOTED_LINES); i < count; i++)
        buffer_printf(out, "\n%.*s", SPAN_ARGS(last[i % QUOTED_LINES]));
    buffer_release(&text);
}

void launch_log_release(struct launch_log *log)
{
    free(log->matches.items);
    buffer_release(&log->head);
    buffer_release(&log->tail);
    buffer_release(&log->line);
    *log = (struct launch_log){0};
}
