#include "analyzers/traces/text/processes.h"

static bool read_heading(enum process_table *table, struct span line)
{
    struct span first, second, third;
    if (!span_take_word(&line, &first) || !span_is(first, "USER") ||
        !span_take_word(&line, &second) || !span_is(second, "PID") ||
        !span_take_word(&line, &third))
        return false;
    *table = span_is(third, "TID") ? TABLE_THREADS : TABLE_PROCESSES;
    return true;
}

/* The columns before the name vary, and may be blank. It follows the state, a lone capital. */
static struct span process_name(struct span rest)
{
    struct span word, name = {0};
    while (span_take_word(&rest, &word)) {
        if (word.length == 1 && *word.data >= 'A' && *word.data <= 'Z') {
            span_take_word(&rest, &name);
            break;
        }
    }
    return name;
}

static bool read_row(struct kernel_events *kernel, enum process_table *table, struct span line)
{
    struct span user;
    int64_t pid, other;
    if (read_heading(table, line))
        return true;
    if (*table == TABLE_NONE || !span_take_word(&line, &user) || !span_take_integer(&line, &pid) ||
        !span_take_integer(&line, &other))
        return false;
    struct reading *reading = kernel->reading;
    if (*table == TABLE_THREADS)
        kernel_note_thread(kernel, (uint32_t)other, (uint32_t)pid, span_trim(line));
    else
        emit(reading->sink, (struct event){.kind = EVENT_PROCESS,
                                           .subject = (uint32_t)pid,
                                           .other = (uint32_t)other,
                                           .name = names_add(reading->names, process_name(line))});
    return true;
}

bool ftrace_read_process_table(struct kernel_events *kernel, enum process_table *table,
                               struct span line)
{
    struct reader_hooks *hooks = kernel->reading->hooks;
    bool is_row = read_row(kernel, table, line);
    if (is_row && hooks)
        hooks->table_line(hooks, line);
    return is_row;
}
