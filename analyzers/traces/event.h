/* The one stream that every trace format is turned into. */
#ifndef PERFGATE_ANALYZERS_TRACES_EVENT_H
#define PERFGATE_ANALYZERS_TRACES_EVENT_H

#include "analyzers/traces/limits.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each line names the fields that the kind uses. Thread and process ids are 0 when unknown. */
enum event_kind {
    EVENT_SWITCH,       /* on `cpu`, thread `subject` leaves in state `detail`, and `other` runs */
    EVENT_WAKE,         /* thread `subject` becomes runnable; `detail` is a wake_kind */
    EVENT_THREAD_START, /* `other` starts `subject`; `detail` is true for a thread, not a process */
    EVENT_BEGIN,        /* slice `name` opens on track `subject` of process `other` */
    EVENT_END,          /* the newest open slice on track `subject` closes; of `name`, if given */
    EVENT_SLICE,        /* as BEGIN, but `value` long */
    EVENT_ASYNC_BEGIN,  /* slice `name` of process `other` opens under the key `value` */
    EVENT_ASYNC_END,
    EVENT_MEMORY,        /* process `subject` holds `value` bytes of the memory_kind `detail` */
    EVENT_THREAD_MEMORY, /* the same for thread `subject`'s process, in address space `other` */
    EVENT_RUNNING_TOTAL, /* thread `subject` has run for `value` since it started */
    EVENT_WAITING_TOTAL,
    EVENT_CPU_TIME,  /* process `subject` has used `value` of CPU time */
    EVENT_FREQUENCY, /* `cpu` runs at `value` kHz */
    EVENT_BINDER, /* only for trim: thread `subject` takes a step of the call `value` to `other` */
    EVENT_LOSS,   /* `value` events were lost just before this, on `cpu`; `detail` is a loss_kind */

    /* These hold for the whole trace, and are not ordered. */
    EVENT_THREAD,          /* track `subject` belongs to process `other`, and has `name` */
    EVENT_PROCESS,         /* process `subject` has the parent `other`, and `name` */
    EVENT_CPU_SPEED,       /* `cpu` has the speed `value`, in the speed_kind `detail` */
    EVENT_LOSS_SOMEWHERE,  /* as LOSS, at no known time */
    EVENT_RECORDING_START, /* kernel events before `value` are left over from earlier */
    EVENT_RAIL,   /* power rail `subject` has `name`, and feeds the part that `other` names */
    EVENT_ENERGY, /* by `time_ns`, power rail `subject` had used `value` microjoules */
};

enum { EVENT_FIRST_UNTIMED = EVENT_THREAD };

/*
 * The `detail` of an EVENT_THREAD whose process id comes from a trace marker. Programs write those
 * themselves, so an id from the kernel or the process table overrides it.
 */
enum { ONLY_CLAIMED = 1 };

enum leaving_state { LEAVES_RUNNABLE, LEAVES_ASLEEP };

/* Kernels report a wake-up as it starts, as it completes, or both. */
enum wake_kind { WAKE_STARTED, WAKE_STARTED_COMPACT, WAKE_COMPLETED };

enum memory_kind {
    MEMORY_FILE,
    MEMORY_ANONYMOUS,
    MEMORY_SWAPPED,
    MEMORY_SHARED,
    MEMORY_RESIDENT,
    MEMORY_HEAP,
    MEMORY_LIFETIME_PEAK, /* of resident memory */
    MEMORY_RECENT_PEAK,   /* of resident memory, since the last such event */
    MEMORY_KIND_COUNT,
};

enum speed_kind { SPEED_TOP_FREQUENCY, SPEED_CAPACITY, SPEED_KIND_COUNT };

enum loss_kind { LOSS_KERNEL_BUFFER, LOSS_TRACE_BUFFER, LOSS_UNREADABLE, LOSS_KIND_COUNT };

/* In a SWITCH, whoever ran on that CPU. In THREAD_MEMORY, whoever owns that address space. */
#define SUBJECT_IMPLIED UINT32_MAX

/* A track is a thread's id, or has this bit and is some other row of slices. */
#define TRACK_NOT_A_THREAD UINT32_C(0x80000000)

/* Times and lengths stay within this, 146 years, so that no difference of two overflows. */
#define LATEST_TIME_NS ((INT64_C(1) << 62) - 1)

struct event {
    int64_t time_ns;
    int64_t value;
    uint32_t subject;
    uint32_t other;
    uint32_t name; /* see names.h; 0 is none */
    uint16_t cpu;
    uint8_t kind;
    uint8_t detail : 7;
    uint8_t from_kernel : 1; /* only such events can be left over from before the recording */
};

/* Collects events and hands them on in batches. */
struct event_sink {
    struct event *events;
    size_t count, capacity;
    /* Take the events, and leave `events` and `count` ready for more. */
    void (*flush)(struct event_sink *sink);
};

/* Field by field: a struct that was just built in pieces is slow to copy whole. */
__attribute__((always_inline)) static inline void emit(struct event_sink *sink, struct event event)
{
    struct event *place = &sink->events[sink->count++];
    place->time_ns = event.time_ns;
    place->value = event.value;
    place->subject = event.subject;
    place->other = event.other;
    place->name = event.name;
    place->cpu = event.cpu;
    place->kind = event.kind;
    place->detail = event.detail;
    place->from_kernel = event.from_kernel;
    if (__builtin_expect(event.time_ns < -LATEST_TIME_NS || event.time_ns > LATEST_TIME_NS, 0))
        *place =
            (struct event){.kind = EVENT_LOSS_SOMEWHERE, .detail = LOSS_UNREADABLE, .value = 1};
    if (sink->count == sink->capacity)
        sink->flush(sink);
}

/* Sums of what a damaged trace says may wrap, but must not be undefined. */
static inline int64_t wrapping_sum(int64_t left, int64_t right)
{
    return (int64_t)((uint64_t)left + (uint64_t)right);
}

static inline int64_t wrapping_difference(int64_t left, int64_t right)
{
    return (int64_t)((uint64_t)left - (uint64_t)right);
}

static inline int64_t wrapping_product(int64_t left, int64_t right)
{
    return (int64_t)((uint64_t)left * (uint64_t)right);
}

static inline void accumulate(int64_t *total, int64_t amount)
{
    *total = wrapping_sum(*total, amount);
}

#endif
