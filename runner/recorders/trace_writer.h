/*
 * Builds a Perfetto trace in memory, a packet at a time. Events need not come in order. It runs on
 * boards too, and so needs only libc.
 */
#ifndef PERFGATE_RUNNER_RECORDERS_TRACE_WRITER_H
#define PERFGATE_RUNNER_RECORDERS_TRACE_WRITER_H

#include "base/buffer.h"
#include "base/procfs.h"

struct cpu_switch {
    int64_t time_ns;
    pid_t previous, next;
    int previous_state; /* KERNEL_STATE_* */
};

/* Kernel version, so that readers take thread states rightly. */
void trace_write_system(struct buffer *trace);

void trace_write_process(struct buffer *trace, pid_t pid, pid_t parent, const char *name);

/* Also declares the thread's tracks: one for slices, and its two counters. */
void trace_write_thread(struct buffer *trace, pid_t pid, pid_t tid, const char *name);

/* How a thread's slices and its process's memory are written. */
struct trace_dialect {
    /* A NULL name ends the newest open slice. */
    void (*slice_edge)(struct buffer *trace, pid_t tid, int64_t time_ns, const char *name);
    void (*memory)(struct buffer *trace, pid_t pid, int64_t time_ns,
                   const struct process_memory *memory);
};

extern const struct trace_dialect perfetto_dialect, text_dialect;

void trace_write_thread_times(struct buffer *trace, pid_t tid, int64_t time_ns,
                              struct thread_times times);

/* A peak of 0 is left out. */
void trace_write_memory(struct buffer *trace, pid_t pid, int64_t time_ns,
                        const struct process_memory *memory);

void trace_write_cpu_time(struct buffer *trace, pid_t pid, int64_t time_ns, int64_t cpu_time_ns);

/* `name_of` gives the name of a thread. */
void trace_write_switches(struct buffer *trace, int cpu, const struct cpu_switch *switches,
                          size_t count, bool after_loss,
                          const char *(*name_of)(void *context, pid_t tid), void *context);

#endif
