#include "runner/recorders/sampler.h"

#include "base/clock.h"
#include "runner/recorders/trace_writer.h"

#include <stdio.h>
#include <string.h>

static void sample_process(struct family_thread *process, bool takes_peaks, struct buffer *trace)
{
    /* A process that has ended reads as zero, which is what it now holds. */
    struct process_memory memory;
    if (!procfs_read_memory(process->pid, &memory))
        memory = (struct process_memory){0};
    int64_t resident_bytes = memory.anonymous_bytes + memory.file_bytes + memory.shared_bytes;
    if (!takes_peaks || memory.peak_bytes <= resident_bytes || !procfs_reset_peak(process->pid))
        memory.peak_bytes = 0;
    if (memory.peak_bytes > 0 || memcmp(&memory, &process->memory, sizeof memory) != 0)
        trace_write_memory(trace, process->pid, clock_now_ns(), &memory);
    process->memory = memory;
}

void sampler_write_memory(struct family *family, bool takes_peaks, struct buffer *trace)
{
    for (size_t i = 0; i < family->threads.count; i++) {
        struct family_thread *thread = &family->threads.items[i];
        bool holds_memory = thread->memory.anonymous_bytes > 0;
        if (thread->pid == thread->tid && (!thread->gone || holds_memory))
            sample_process(thread, takes_peaks, trace);
    }
}

/* A name can still change soon after the start, by exec or by prctl. */
static void refresh_name(struct family_thread *thread)
{
    struct process_facts facts;
    if (thread->times.running_ns < 5 * NS_PER_MS && procfs_read_facts(thread->tid, &facts))
        snprintf(thread->name, sizeof thread->name, "%s", facts.name);
}

void sampler_write_times(struct family *family, struct buffer *trace)
{
    int64_t now_ns = clock_now_ns();
    for (size_t i = 0; i < family->threads.count; i++) {
        struct family_thread *thread = &family->threads.items[i];
        struct thread_times times;
        if (thread->gone)
            continue;
        if (!procfs_read_times(thread->pid, thread->tid, &times)) {
            /* Some kernels have no schedstat at all. */
            struct process_facts facts;
            thread->gone = !procfs_read_facts(thread->tid, &facts);
        } else if (memcmp(&times, &thread->times, sizeof times) != 0) {
            refresh_name(thread);
            trace_write_thread_times(trace, thread->tid, now_ns, times);
            thread->times = times;
        }
    }
}
