#include "analyzers/traces/text/payloads.h"

#include "base/memory.h"

/* Take all up to a key such as " pid=", and the key. A thread's name may hold spaces. */
static inline bool take_until_key(struct span *text, const char *key, struct span *before)
{
    size_t length = strlen(key);
    for (size_t from = length - 1; from < text->length;) {
        const char *sign = memchr(text->data + from, '=', text->length - from);
        if (!sign)
            break;
        from = (size_t)(sign - text->data) + 1;
        if (memcmp(text->data + from - length, key, length) == 0) {
            *before = (struct span){text->data, from - length};
            span_skip(text, from);
            return true;
        }
    }
    return false;
}

static inline bool take_number_at(struct span *text, const char *key, uint64_t *value)
{
    struct span before;
    return take_until_key(text, key, &before) && take_digits(text, value);
}

static bool number_at(struct span text, const char *key, uint64_t *value)
{
    return take_number_at(&text, key, value);
}

/* trace-cmd's "NAME:TID [PRIORITY]". */
static bool take_short_task(struct span *text, struct span *name, uint64_t *tid)
{
    for (struct span rest = *text; span_take_through(&rest, ":");) {
        *name = (struct span){text->data, (size_t)(rest.data - text->data) - 1};
        if (take_digits(&rest, tid) && span_take(&rest, " [") && span_take_through(&rest, "]")) {
            *text = rest;
            return true;
        }
    }
    return false;
}

/* Letters, or in trace-cmd's raw reports the kernel's own number. */
static inline enum leaving_state state_of(const struct kernel_events *kernel, struct span text)
{
    uint64_t number;
    if (take_digits(&text, &number))
        return kernel_leaving_state(kernel, (int64_t)number);
    return span_starts_with(text, "R") ? LEAVES_RUNNABLE : LEAVES_ASLEEP;
}

static inline bool read_switch(struct kernel_events *kernel, const struct ftrace_line *line)
{
    struct span text = line->payload, state, next_name, ignored;
    uint64_t previous, next;
    if (span_take(&text, "prev_comm=")) {
        if (!take_number_at(&text, " prev_pid=", &previous) ||
            !take_until_key(&text, " prev_state=", &ignored) ||
            !take_until_key(&text, " next_comm=", &state) ||
            !take_until_key(&text, " next_pid=", &next_name) || !take_digits(&text, &next) ||
            text.length == 0)
            return false;
    } else if (!take_short_task(&text, &ignored, &previous) || !span_take_word(&text, &state) ||
               !span_take(&text, " ==> ") || !take_short_task(&text, &next_name, &next)) {
        return false;
    }
    kernel_note_thread(kernel, (uint32_t)next, 0, next_name);
    kernel_switch(kernel, line->time_ns, line->cpu, (uint32_t)previous, state_of(kernel, state),
                  (uint32_t)next);
    return true;
}

static inline bool read_wake(struct kernel_events *kernel, const struct ftrace_line *line,
                             enum wake_kind kind)
{
    struct span text = line->payload, name;
    uint64_t tid;
    if (span_take(&text, "comm=") ? !take_number_at(&text, " pid=", &tid) || text.length == 0
                                  : !take_short_task(&text, &name, &tid))
        return false;
    kernel_wake(kernel, line->time_ns, line->cpu, (uint32_t)tid, kind);
    return true;
}

/* trace-cmd puts the writer's address or function first. */
static void read_printed(struct kernel_events *kernel, const struct ftrace_line *line)
{
    struct span text = line->payload;
    if (span_starts_with(text, "tracing_mark_write") || span_starts_with(text, "0x")) {
        span_take_through(&text, ":");
        span_skip_spaces(&text);
    }
    kernel_marker(kernel, line->time_ns, line->tid, text);
}

static void read_work(struct kernel_events *kernel, const struct ftrace_line *line, int phase)
{
    struct span function = line->payload;
    span_take_through(&function, "function ");
    kernel_driver_marker(kernel, line->time_ns, line->tid, phase, function);
}

static bool read_rss(struct kernel_events *kernel, const struct ftrace_line *line)
{
    static const char *const types[] = {[MEMORY_FILE] = "MM_FILEPAGES",
                                        [MEMORY_ANONYMOUS] = "MM_ANONPAGES",
                                        [MEMORY_SWAPPED] = "MM_SWAPENTS",
                                        [MEMORY_SHARED] = "MM_SHMEMPAGES"};
    uint64_t member = 0, size, space = 0, current = 1;
    if (!number_at(line->payload, "member=", &member)) {
        while (member < COUNT_OF(types) && !span_contains(line->payload, types[member]))
            member++;
    }
    if (!number_at(line->payload, "size=", &size))
        return span_contains(line->payload, "size=-");
    number_at(line->payload, "mm_id=", &space);
    number_at(line->payload, "curr=", &current);
    kernel_rss(kernel, line->time_ns, line->tid,
               (struct rss_change){.member = (int64_t)member,
                                   .size_bytes = (int64_t)size,
                                   .address_space = (uint32_t)space,
                                   .of_another_process = current == 0});
    return true;
}

static bool read_frequency(struct kernel_events *kernel, const struct ftrace_line *line)
{
    uint64_t khz, cpu;
    if (!number_at(line->payload, "state=", &khz) || !number_at(line->payload, "cpu_id=", &cpu))
        return false;
    kernel_frequency(kernel, line->time_ns, cpu, (int64_t)khz);
    return true;
}

static bool read_new_task(struct kernel_events *kernel, const struct ftrace_line *line)
{
    enum { THREAD_FLAG_DIGIT = 4 }; /* from the right, in hexadecimal */
    struct span text = line->payload, name, flags;
    uint64_t tid;
    if (!take_number_at(&text, "pid=", &tid) || !span_take(&text, " comm=") ||
        !take_until_key(&text, " clone_flags=", &name) || !span_take_word(&text, &flags))
        return false;
    bool is_thread = flags.length > THREAD_FLAG_DIGIT &&
                     strchr("13579bdf", flags.data[flags.length - 1 - THREAD_FLAG_DIGIT]);
    kernel_new_task(kernel, line->time_ns, line->tid, (uint32_t)tid, is_thread, name);
    return true;
}

static bool read_rename(struct kernel_events *kernel, const struct ftrace_line *line)
{
    struct span text = line->payload, name;
    uint64_t tid = line->tid;
    if (span_take(&text, "pid="))
        take_digits(&text, &tid);
    if (!take_until_key(&text, "newcomm=", &name) ||
        !take_until_key(&text, " oom_score_adj=", &name))
        return false;
    kernel_note_thread(kernel, (uint32_t)tid, 0, name);
    return true;
}

bool ftrace_read_payload(struct kernel_events *kernel, const struct ftrace_line *line)
{
    struct span event = line->event;
    if (span_is(event, "sched_switch"))
        return read_switch(kernel, line);
    if (span_is(event, "sched_waking"))
        return read_wake(kernel, line, WAKE_STARTED);
    if (span_is(event, "sched_wakeup") || span_is(event, "sched_wakeup_new"))
        return read_wake(kernel, line, WAKE_COMPLETED);
    if (span_is(event, "rss_stat") || span_is(event, "rss_stat_throttled"))
        return read_rss(kernel, line);
    if (span_is(event, "cpu_frequency"))
        return read_frequency(kernel, line);
    if (span_is(event, "task_newtask"))
        return read_new_task(kernel, line);
    if (span_is(event, "task_rename"))
        return read_rename(kernel, line);
    if (span_is(event, "tracing_mark_write") || span_is(event, "0"))
        kernel_marker(kernel, line->time_ns, line->tid, line->payload);
    else if (span_is(event, "print"))
        read_printed(kernel, line);
    else if (span_take(&event, "workqueue_execute_"))
        read_work(kernel, line, span_is(event, "start") ? 'B' : 'E');
    return true;
}
