/* The kernel's events, whether they were recorded as protobuf or as text. */
#ifndef PERFGATE_ANALYZERS_TRACES_KERNEL_H
#define PERFGATE_ANALYZERS_TRACES_KERNEL_H

#include "analyzers/traces/reader.h"

enum { KNOWN_THREAD_SLOTS = 4096 };
enum { PREEMPTED_FROM_4_14 = 0x100, PREEMPTED_BEFORE_4_8 = 0x800, PREEMPTED_FROM_4_8 = 0x1000 };

/* {.reading = ...} is ready for use. */
struct kernel_events {
    struct reading *reading;
    /* The bit that marks a thread as preempted, which depends on the version; 0 if not known. */
    int64_t preempted_bit;
    /* Kept by the reader for each CPU, so that a loss is known to lie after it; 0 if none yet. */
    int64_t last_event_ns[MOST_CPUS];
    /* A cache, so that a name which comes with every event is emitted only when it changes. */
    struct {
        uint64_t name_key;
        uint32_t tid, pid;
        bool has_claimed_process;
    } known[KNOWN_THREAD_SLOTS];
};

void kernel_set_version(struct kernel_events *kernel, struct span release);

static inline enum leaving_state kernel_leaving_state(const struct kernel_events *kernel,
                                                      int64_t state)
{
    /* Some 4.14 kernels keep the older bits, which mean nothing else there. */
    bool new_bit_counts =
        kernel->preempted_bit == 0 || kernel->preempted_bit == PREEMPTED_FROM_4_14;
    int64_t runnable_bits =
        PREEMPTED_BEFORE_4_8 | PREEMPTED_FROM_4_8 | (new_bit_counts ? PREEMPTED_FROM_4_14 : 0);
    return state & ~runnable_bits ? LEAVES_ASLEEP : LEAVES_RUNNABLE;
}

/*
 * A thread's name is under 16 bytes, so four overlapping words cover it with no branch on length.
 */
static inline uint64_t kernel_name_key(struct span name)
{
    if (name.length < 4 || name.length > 16)
        return hash_bytes(name);
    uint32_t words[4];
    size_t last = name.length - 4, step = name.length / 8 * 4 - name.length / 16 * 4;
    memcpy(&words[0], name.data, 4);
    memcpy(&words[1], name.data + step, 4);
    memcpy(&words[2], name.data + last - step, 4);
    memcpy(&words[3], name.data + last, 4);
    return map_pair_key(words[0], words[1]) * UINT64_C(0x9fb21c651e98df25) +
           map_pair_key(words[2], words[3]) + name.length;
}

void kernel_note_changed_thread(struct kernel_events *kernel, uint32_t tid, uint32_t pid,
                                struct span name);

/* `pid` may be 0, and `name` empty. */
static inline void kernel_note_thread(struct kernel_events *kernel, uint32_t tid, uint32_t pid,
                                      struct span name)
{
    size_t slot = tid % KNOWN_THREAD_SLOTS;
    if (kernel->known[slot].tid != tid || (pid != 0 && kernel->known[slot].pid != pid) ||
        (name.length > 0 && kernel->known[slot].name_key != kernel_name_key(name)))
        kernel_note_changed_thread(kernel, tid, pid, name);
}

/* What thread `tid` wrote to trace_marker. Anything but atrace's slices is passed over. */
void kernel_marker(struct kernel_events *kernel, int64_t time_ns, uint32_t tid, struct span text);

/* The same from a driver's own event, which comes in fields. Only 'B' and 'E' matter. */
void kernel_driver_marker(struct kernel_events *kernel, int64_t time_ns, uint32_t tid, int phase,
                          struct span name);

void kernel_new_task(struct kernel_events *kernel, int64_t time_ns, uint32_t creator, uint32_t tid,
                     bool is_thread, struct span name);

static inline void kernel_switch(struct kernel_events *kernel, int64_t time_ns, uint16_t cpu,
                                 uint32_t previous, enum leaving_state state, uint32_t next)
{
    emit(kernel->reading->sink, (struct event){.kind = EVENT_SWITCH,
                                               .time_ns = time_ns,
                                               .cpu = cpu,
                                               .subject = previous,
                                               .detail = (uint8_t)state,
                                               .other = next,
                                               .from_kernel = true});
}

static inline void kernel_wake(struct kernel_events *kernel, int64_t time_ns, uint16_t cpu,
                               uint32_t tid, enum wake_kind kind)
{
    emit(kernel->reading->sink, (struct event){.kind = EVENT_WAKE,
                                               .time_ns = time_ns,
                                               .cpu = cpu,
                                               .subject = tid,
                                               .detail = (uint8_t)kind,
                                               .from_kernel = true});
}

/* A CPU lost events before its next, which is at `next_ns`; or INT64_MAX if there is none. */
void kernel_loss(struct kernel_events *kernel, uint16_t cpu, int64_t next_ns, int64_t count);

struct rss_change {
    int64_t member, size_bytes;
    uint32_t address_space;
    bool of_another_process;
};

void kernel_rss(struct kernel_events *kernel, int64_t time_ns, uint32_t tid,
                struct rss_change change);

void kernel_frequency(struct kernel_events *kernel, int64_t time_ns, uint64_t cpu, int64_t khz);

#endif
