/* The probe's events as lines of the kernel's text, to go with a trace from atrace. */
#include "runner/recorders/trace_writer.h"

#include "base/clock.h"

#include <string.h>

static void start_line(struct buffer *trace, pid_t pid, int64_t time_ns)
{
    buffer_printf(trace, "  perfgate-probe-%-5d (%5d) [000] ...1 %5lld.%06lld: ", (int)pid,
                  (int)pid, (long long)(time_ns / NS_PER_S),
                  (long long)(time_ns % NS_PER_S / NS_PER_US));
}

static void write_edge(struct buffer *trace, pid_t pid, int64_t time_ns, const char *name)
{
    start_line(trace, pid, time_ns);
    if (name)
        buffer_printf(trace, "tracing_mark_write: B|%d|%.*s\n", (int)pid,
                      (int)strcspn(name, "\r\n"), name);
    else
        buffer_printf(trace, "tracing_mark_write: E|%d\n", (int)pid);
}

static void write_member(struct buffer *trace, pid_t pid, int64_t time_ns, int member,
                         int64_t bytes)
{
    start_line(trace, pid, time_ns);
    /* The kernel ends the size with a B, which Perfetto's trace processor cannot read. */
    buffer_printf(trace, "rss_stat: member=%d size=%lld\n", member, (long long)bytes);
}

/* This text has no word for a peak, so it shows as a level held for no time. */
static void write_memory(struct buffer *trace, pid_t pid, int64_t time_ns,
                         const struct process_memory *memory)
{
    enum { FILE_PAGES = 0, ANONYMOUS_PAGES = 1, SHARED_PAGES = 3 };
    int64_t peak_anonymous_bytes = memory->peak_bytes - memory->file_bytes - memory->shared_bytes;
    write_member(trace, pid, time_ns, FILE_PAGES, memory->file_bytes);
    write_member(trace, pid, time_ns, SHARED_PAGES, memory->shared_bytes);
    if (peak_anonymous_bytes > memory->anonymous_bytes)
        write_member(trace, pid, time_ns, ANONYMOUS_PAGES, peak_anonymous_bytes);
    write_member(trace, pid, time_ns, ANONYMOUS_PAGES, memory->anonymous_bytes);
}

const struct trace_dialect text_dialect = {.slice_edge = write_edge, .memory = write_memory};
