#include "analyzers/trim/line_edges.h"

#include <inttypes.h>

struct printer {
    const struct edges *edges;
    const struct event *event;
    struct buffer *out;
};

PRINTF_LIKE(3)
static void print(const struct printer *printer, uint32_t tid, const char *format, ...)
{
    const char *name = tid ? edges_thread_name(printer->edges, tid) : "<idle>";
    uint32_t pid = edges_process_of(printer->edges, tid);
    int64_t time_ns = MAX(printer->event->time_ns, 0);
    buffer_printf(printer->out, "%16s-%-5u ", *name ? name : "<...>", tid);
    if (pid)
        buffer_printf(printer->out, "(%5u)", pid);
    else
        buffer_add_text(printer->out, "(-----)");
    buffer_printf(printer->out, " [%03u] .... %" PRId64 ".%09" PRId64 ": ", printer->event->cpu,
                  time_ns / NS_PER_S, time_ns % NS_PER_S);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(printer->out, format, arguments);
    va_end(arguments);
    buffer_add_char(printer->out, '\n');
}

static void print_switch(const struct printer *printer, uint32_t previous, uint32_t next)
{
    print(printer, previous,
          "sched_switch: prev_comm=%s prev_pid=%u prev_prio=120 prev_state=%c ==> next_comm=%s "
          "next_pid=%u next_prio=120",
          edges_thread_name(printer->edges, previous), previous, previous ? 'S' : 'R',
          edges_thread_name(printer->edges, next), next);
}

static void print_identity(const struct printer *printer, const char *name)
{
    uint32_t tid = printer->event->subject;
    if (printer->event->kind == EVENT_THREAD) {
        print(printer, tid, "task_rename: pid=%u oldcomm=%s newcomm=%s oom_score_adj=0", tid, name,
              name);
        return;
    }
    /* A thread's start also makes it runnable, so it must be put to sleep again. */
    print(printer, printer->event->other,
          "task_newtask: pid=%u comm=%s clone_flags=0 oom_score_adj=0", tid, name);
    print_switch(printer, 0, tid);
    print_switch(printer, tid, 0);
}

/* The kernel ends the size with a B, which Perfetto's trace processor cannot read. */
static void print_memory(const struct printer *printer)
{
    const struct event *event = printer->event;
    if (event->other)
        print(printer, event->subject, "rss_stat: mm_id=%u curr=1 member=%u size=%" PRId64,
              event->other, event->detail, event->value);
    else
        print(printer, event->subject, "rss_stat: member=%u size=%" PRId64, event->detail,
              event->value);
}

void lines_restate(const struct edges *edges, const struct names *names, const struct event *event,
                   struct buffer *out)
{
    const struct printer printer = {edges, event, out};
    const char *name = names_text(names, event->name);
    if (!event->from_kernel && event->kind != EVENT_FREQUENCY)
        return;
    switch (event->kind) {
    case EVENT_SWITCH:
        print_switch(&printer, event->subject, event->other);
        break;
    case EVENT_WAKE:
        print(&printer, 0, "sched_waking: comm=%s pid=%u prio=120 target_cpu=%03u",
              edges_thread_name(edges, event->subject), event->subject, event->cpu);
        break;
    case EVENT_BEGIN:
        print(&printer, event->subject, "tracing_mark_write: B|%u|%s", event->other, name);
        break;
    case EVENT_END:
        print(&printer, event->subject, "tracing_mark_write: E|%u", event->other);
        break;
    case EVENT_THREAD_MEMORY:
        print_memory(&printer);
        break;
    case EVENT_FREQUENCY:
        print(&printer, 0, "cpu_frequency: state=%" PRId64 " cpu_id=%u", event->value, event->cpu);
        break;
    case EVENT_LOSS:
        buffer_printf(out, "CPU:%u [LOST EVENTS]\n", event->cpu);
        break;
    default:
        print_identity(&printer, name);
    }
}
