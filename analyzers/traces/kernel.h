/* The kernel's events, whether they were recorded as protobuf or as text. */
#ifndef PERFGATE_ANALYZERS_TRACES_KERNEL_H
#define PERFGATE_ANALYZERS_TRACES_KERNEL_H

#include "analyzers/traces/reader.h"

enum { KNOWN_THREAD_SLOTS = 4096 };

/* {.reading = ...} is ready for use. */
struct kernel_events {
    struct reading *reading;
    /* The bit that marks a thread as preempted, which depends on the version; 0 if not known. */
    int64_t preempted_bit;
    /* A cache, so that a name which comes with every event is emitted only when it changes. */
    struct {
        uint64_t name_key;
        uint32_t tid, pid;
    } known[KNOWN_THREAD_SLOTS];
};

void kernel_set_version(struct kernel_events *kernel, struct span release);

enum leaving_state kernel_leaving_state(const struct kernel_events *kernel, int64_t state);

/* `pid` may be 0, and `name` empty. */
void kernel_note_thread(struct kernel_events *kernel, uint32_t tid, uint32_t pid, struct span name);

/* What thread `tid` wrote to trace_marker. Anything but atrace's slices is passed over. */
void kernel_marker(struct kernel_events *kernel, int64_t time_ns, uint32_t tid, struct span text);

void kernel_new_task(struct kernel_events *kernel, int64_t time_ns, uint32_t creator, uint32_t tid,
                     uint64_t clone_flags, struct span name);

struct rss_change {
    int64_t member, size_bytes;
    uint32_t address_space;
    bool of_another_process;
};

void kernel_rss(struct kernel_events *kernel, int64_t time_ns, uint32_t tid,
                struct rss_change change);

void kernel_frequency(struct kernel_events *kernel, int64_t time_ns, uint64_t cpu, int64_t khz);

#endif
