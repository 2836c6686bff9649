#include "runner/launch_log.h"

#include "base/secrets.h"

#define KEPT_AT_EACH_END (128 * KIB)
#define LONGEST_LINE (16 * MIB)

enum { QUOTED_LINES = 5, LONGEST_QUOTED_LINE = 240 };

static void end_line(struct launch_log *log, int64_t now_ns)
{
    if (!log->times)
        log->times = printed_times_new(log->timing, log->unit_ns);
    printed_times_read_line(log->times, (struct span){log->line.data, log->line.length}, now_ns);
    buffer_set_length(&log->line, 0);
}

static void search(struct launch_log *log, struct span output, int64_t now_ns)
{
    for (size_t i = 0; i < output.length; i++) {
        if (output.data[i] == '\n' || output.data[i] == '\r')
            end_line(log, now_ns);
        else if (log->line.length < LONGEST_LINE)
            buffer_add_char(&log->line, output.data[i]);
        else
            log->passed_limit = "16 MiB in one line";
    }
}

bool launch_log_take_times(struct launch_log *log, int64_t now_ns, interval_list *all,
                           struct error *error)
{
    end_line(log, now_ns);
    if (log->passed_limit)
        fail_system(error, "its output passes the limit of %s, so times may be lost; print less",
                    log->passed_limit);
    bool taken = !log->passed_limit && printed_times_finish(log->times, all, error);
    printed_times_free(log->times);
    log->times = NULL;
    return taken;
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
    printed_times_free(log->times);
    buffer_release(&log->head);
    buffer_release(&log->tail);
    buffer_release(&log->line);
    *log = (struct launch_log){0};
}
