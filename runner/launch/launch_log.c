#include "runner/launch/launch_log.h"

#include "base/secrets.h"

#include <stdlib.h>

#define KEPT_AT_EACH_END (128 * KIB)
#define EVIDENCE_AT_EACH_END (8 * MIB)
/* Watching takes time, which a program that waits for its pipe would be charged with. */
#define MOST_UNWATCHED (32 * MIB)
#define LONGEST_LINE (16 * MIB)

enum { QUOTED_LINES = 5, LONGEST_QUOTED_LINE = 240 };

static void end_line(struct launch_log *log, int64_t now_ns)
{
    for (size_t i = 0; i < log->patterns.count; i++) {
        if (i == log->searches.count)
            *vector_push(&log->searches) = printed_values_new(&log->patterns, i);
        printed_values_read_line(log->searches.items[i], buffer_span(&log->line), now_ns);
    }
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

static void end_searches(struct launch_log *log)
{
    while (log->searches.count > 0)
        printed_values_free(log->searches.items[--log->searches.count]);
}

bool launch_log_take_values(struct launch_log *log, int64_t now_ns, printed_list *found,
                            struct error *error)
{
    end_line(log, now_ns);
    bool taken =
        !log->passed_limit ||
        fail_system(
            error,
            "the benchmark's output passes the limit of %s, so %s may be lost; make it print less",
            log->passed_limit, log->timing ? "times" : "values");
    for (size_t i = 0; taken && i < log->searches.count; i++)
        taken = printed_values_finish(log->searches.items[i], &found[i], error);
    end_searches(log);
    return taken;
}

/* With no times to show that it went on after a failure, any plain line has to do. */
static bool shows_progress(const struct launch_log *log, const struct log_line *line)
{
    struct span text = line->message;
    if (log->timing)
        return pattern_find(log->timing, text);
    return line->is_runtimes && text.length > 0 && !is_space(*text.data) &&
           !span_contains(text, "Error") && !span_contains(text, "ERROR") &&
           !span_contains(text, "xception");
}

static void watch(struct launch_log *log, size_t length)
{
    if (!log->trouble) {
        log->layouts = log_layouts_new();
        log->trouble = log_trouble_new();
        log_trouble_expect(log->trouble, log->delegate ? log->delegate : "");
    }
    struct span rest = {log->unwatched.data, length};
    for (struct span text; span_take_line(&rest, &text);) {
        const struct log_line line = log_line_read(log->layouts, text);
        log_trouble_read(log->trouble, &line, shows_progress(log, &line));
    }
    buffer_drop_front(&log->unwatched, length);
}

bool launch_log_check(struct launch_log *log, struct error *error)
{
    if (log->unwatched.length > 0)
        watch(log, log->unwatched.length);
    if (!log->trouble)
        return true;
    const struct troubles found = log_trouble_so_far(log->trouble);
    if (*found.crash)
        fail_system(
            error,
            "the benchmark's output shows a crash, so its times do not count; fix this crash:\n%s",
            found.crash);
    else if (*found.failure)
        fail_system(error,
                    "the benchmark's output shows a failure that it did not recover from, so its "
                    "times do not count; fix this failure:\n%s",
                    found.failure);
    else if (found.absent_delegate_was_set)
        fail_system(error,
                    "the %s delegate was asked for and could not be created, so the times are the "
                    "CPU's; install what that delegate needs, or choose another delegate:\n%s",
                    found.absent_delegate, found.absence);
    bool is_sound = !*found.crash && !*found.failure && !found.absent_delegate_was_set;
    log_trouble_next_run(log->trouble);
    log_trouble_expect(log->trouble, log->delegate ? log->delegate : "");
    return is_sound;
}

static void hold_for_watching(struct launch_log *log, struct span output)
{
    struct buffer *held = &log->unwatched;
    buffer_add(held, output.data, output.length);
    if (held->length <= MOST_UNWATCHED)
        return;
    const char *last = memrchr(held->data, '\n', held->length);
    watch(log, last ? (size_t)(last - held->data) + 1 : held->length);
}

void launch_log_add(struct launch_log *log, struct span output, int64_t now_ns)
{
    if (log->patterns.count > 0)
        search(log, output, now_ns);
    if (log->is_watched)
        hold_for_watching(log, output);
    size_t kept = log->is_evidence ? EVIDENCE_AT_EACH_END : KEPT_AT_EACH_END;
    size_t for_head = MIN(output.length, kept - log->head.length);
    buffer_add(&log->head, output.data, for_head);
    span_skip(&output, for_head);
    buffer_add(&log->tail, output.data, output.length);
    if (log->tail.length > 2 * kept) {
        buffer_drop_front(&log->tail, log->tail.length - kept);
        log->has_gap = true;
    }
}

void launch_log_text(const struct launch_log *log, struct buffer *out)
{
    struct span head = buffer_span(&log->head), tail = buffer_span(&log->tail);
    /* The gap takes whole words, since half of a secret would not be known for one. */
    while (log->has_gap && head.length > 0 && !is_space(head.data[head.length - 1]))
        head.length--;
    while (log->has_gap && tail.length > 0 && !is_space(*tail.data))
        span_skip(&tail, 1);
    buffer_add(out, head.data, head.length);
    if (log->has_gap)
        buffer_add_text(out, "\n" LOG_GAP_MARK "\n");
    buffer_add(out, tail.data, tail.length);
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
        if (span_equals(lines[i], line))
            return true;
    }
    return false;
}

void launch_log_last_words(const struct launch_log *log, struct buffer *out)
{
    struct buffer text = {0};
    launch_log_text(log, &text);
    struct span rest = buffer_span(&text), line, last[QUOTED_LINES];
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
    end_searches(log);
    free(log->searches.items);
    buffer_release(&log->head);
    buffer_release(&log->tail);
    buffer_release(&log->line);
    buffer_release(&log->unwatched);
    log_layouts_free(log->layouts);
    log_trouble_free(log->trouble);
    *log = (struct launch_log){.timing = log->timing,
                               .patterns = log->patterns,
                               .delegate = log->delegate,
                               .is_watched = log->is_watched,
                               .is_evidence = log->is_evidence};
}
