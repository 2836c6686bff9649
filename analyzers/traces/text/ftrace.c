/* The columns of a line, and the notes between lines. */
#include "analyzers/traces/text/ftrace.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>

struct ftrace_text *ftrace_text_new(struct reading *reading)
{
    struct ftrace_text *text = xcalloc(1, sizeof *text);
    text->kernel.reading = reading;
    return text;
}

void ftrace_text_free(struct ftrace_text *text)
{
    struct reader_hooks *hooks = text->kernel.reading->hooks;
    if (hooks)
        hooks->text_end(hooks, text);
    reading_note_loss(text->kernel.reading, LOSS_KERNEL_BUFFER, text->pending_loss);
    free(text);
}

static inline void drop_trailing_spaces(struct span *text)
{
    while (text->length > 0 && text->data[text->length - 1] == ' ')
        text->length--;
}

static inline bool take_last(struct span *text, char character)
{
    bool found = text->length > 0 && text->data[text->length - 1] == character;
    text->length -= found;
    return found;
}

static inline bool take_last_number(struct span *text, uint32_t *value)
{
    size_t end = text->length;
    *value = 0;
    for (uint32_t place = 1; text->length > 0 && is_digit(text->data[text->length - 1]);
         place *= 10)
        *value += place * (uint32_t)(text->data[--text->length] - '0');
    return text->length < end;
}

/* "NAME-TID" or "NAME-TID (PID)", read from its end because a name may hold anything. */
static inline bool read_task(struct span text, struct ftrace_line *line)
{
    line->pid = 0;
    drop_trailing_spaces(&text);
    if (take_last(&text, ')')) {
        take_last_number(&text, &line->pid);
        while (take_last(&text, ' ') || take_last(&text, '-'))
            continue;
        if (!take_last(&text, '('))
            return false;
        drop_trailing_spaces(&text);
    }
    if (!take_last_number(&text, &line->tid) || !take_last(&text, '-'))
        return false;
    line->task = text;
    return true;
}

/* As two integers, since a double would lose nanoseconds after a day's uptime. */
static inline bool take_time(struct span *text, int64_t *time_ns)
{
    static const uint64_t scales[] = {0,     100000000, 10000000, 1000000, 100000,
                                      10000, 1000,      100,      10,      1};
    struct span rest = *text;
    uint64_t seconds, fraction;
    if (!take_digits(&rest, &seconds) || !(span_take(&rest, ".") || span_take(&rest, ",")))
        return false;
    size_t before = rest.length;
    if (!take_digits(&rest, &fraction) || before - rest.length >= COUNT_OF(scales))
        return false;
    *time_ns = (int64_t)(seconds * NS_PER_S + fraction * scales[before - rest.length]);
    if (!span_take(&rest, ":"))
        return false;
    *text = rest;
    return true;
}

/* From after the CPU: perhaps flags, then "TIME: EVENT: PAYLOAD". */
static inline bool read_rest(struct span text, struct ftrace_line *line)
{
    span_skip_spaces(&text);
    if (!take_time(&text, &line->time_ns)) {
        while (text.length > 0 && *text.data != ' ')
            span_skip(&text, 1);
        span_skip_spaces(&text);
        if (!take_time(&text, &line->time_ns))
            return false;
    }
    span_skip_spaces(&text);
    const char *colon = text.length ? memchr(text.data, ':', text.length) : NULL;
    line->event = (struct span){text.data, colon ? (size_t)(colon - text.data) : 0};
    span_skip(&text, colon ? line->event.length + 1 : 0);
    span_skip_spaces(&text);
    drop_trailing_spaces(&text);
    line->payload = text;
    return true;
}

/* The anchor is "[CPU]". A task's name may hold brackets too, so each one is tried. */
static inline bool read_columns(struct span text, struct ftrace_line *line)
{
    for (struct span rest = text; rest.length > 0;) {
        const char *bracket = memchr(rest.data, '[', rest.length);
        if (!bracket)
            break;
        span_skip(&rest, (size_t)(bracket - rest.data) + 1);
        uint64_t cpu;
        if (take_digits(&rest, &cpu) && span_take(&rest, "]") &&
            read_task((struct span){text.data, (size_t)(bracket - text.data)}, line) &&
            read_rest(rest, line)) {
            line->cpu = (uint16_t)MIN(cpu, MOST_CPUS);
            line->whole = text;
            return true;
        }
    }
    return false;
}

bool ftrace_text_is_event(struct span line)
{
    struct ftrace_line columns;
    return !span_starts_with(line, "#") && read_columns(line, &columns);
}

/* More written than kept means that the ring overwrote its oldest events. */
static void read_comment(struct ftrace_text *text, struct span line)
{
    int64_t kept, written;
    if (span_take_through(&line, "entries-in-buffer/entries-written:") &&
        span_take_integer(&line, &kept) && span_take(&line, "/") &&
        span_take_integer(&line, &written) && kept >= 0) {
        text->events_stated += (uint64_t)kept;
        reading_note_loss(text->kernel.reading, LOSS_KERNEL_BUFFER, MAX(written, kept) - kept);
    }
}

/* The kernel writes "CPU:1 [LOST 12 EVENTS]", and trace-cmd "CPU:1 [12 EVENTS DROPPED]". */
static bool read_loss(struct ftrace_text *text, struct span line)
{
    uint64_t cpu;
    int64_t count = 1;
    if (!span_take(&line, "CPU:") || !take_digits(&line, &cpu) || !span_take(&line, " [") ||
        !span_contains(line, "EVENTS"))
        return false;
    span_take(&line, "LOST");
    span_take_integer(&line, &count);
    reading_note_loss(text->kernel.reading, LOSS_KERNEL_BUFFER, text->pending_loss);
    text->pending_loss = MAX(count, 1);
    text->pending_loss_cpu = (uint16_t)(cpu % MOST_CPUS);
    return true;
}

static inline bool read_event(struct ftrace_text *text, struct ftrace_line *line)
{
    text->events_seen++;
    text->table = TABLE_NONE;
    if (line->cpu == MOST_CPUS) {
        text->kernel.reading->passed_limits |= LIMIT_CPUS;
        return true;
    }
    if (text->pending_loss > 0)
        kernel_loss(&text->kernel, text->pending_loss_cpu, line->time_ns, text->pending_loss);
    line->lost_before = text->pending_loss;
    line->loss_cpu = text->pending_loss_cpu;
    text->pending_loss = 0;
    text->kernel.last_event_ns[line->cpu] = line->time_ns;
    /* "<...>" and "<123>" stand for a name that the kernel has forgotten. */
    span_skip_spaces(&line->task);
    kernel_note_thread(&text->kernel, line->tid, line->pid,
                       span_starts_with(line->task, "<") ? (struct span){0} : line->task);
    struct reader_hooks *hooks = text->kernel.reading->hooks;
    return hooks ? hooks->event_line(hooks, text, line) : ftrace_read_payload(&text->kernel, line);
}

/* Editors drop a file's last newline, and so does a cut, which may leave half a number. */
static bool ends_as_the_kernel_would(struct span payload)
{
    struct span word = {0};
    uint64_t number;
    if (span_is(payload, "E") || span_starts_with(payload, "E|"))
        return true;
    for (struct span next; span_take_word(&payload, &next);)
        word = next;
    if (span_take(&word, "size="))
        return span_ends_with(word, "B");
    if (span_take(&word, "next_prio=") || span_take(&word, "target_cpu="))
        return word.length == 3;
    return span_take(&word, "cpu_id=") && take_digits(&word, &number);
}

/* Tools chatter and markers may hold newlines, so only a broken event is damage. */
static bool pass_over(struct ftrace_text *text, struct span line)
{
    if (span_contains(line, ": sched_") || span_contains(line, ": tracing_mark_write:"))
        return false;
    text->kernel.reading->foreign_lines += text->events_seen > 0 && span_trim(line).length > 0;
    return true;
}

void ftrace_text_read_line(struct ftrace_text *text, struct line line)
{
    struct ftrace_line columns;
    bool understood;
    if (span_starts_with(line.text, "#") && !read_columns(line.text, &columns)) {
        read_comment(text, line.text);
        return;
    }
    if (read_columns(line.text, &columns))
        understood =
            (line.ended || ends_as_the_kernel_would(columns.payload)) && read_event(text, &columns);
    else if (read_loss(text, line.text) ||
             ftrace_read_process_table(&text->kernel, &text->table, line.text))
        return;
    else if (!line.ended)
        understood = span_trim(line.text).length == 0;
    else
        understood = pass_over(text, line.text);
    if (!understood && line.ended)
        reading_note_unreadable(text->kernel.reading);
    else if (!understood)
        reading_mark_cut(text->kernel.reading);
}
