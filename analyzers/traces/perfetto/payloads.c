/* One kernel event of any kind, decoded in place. */
#include "analyzers/traces/perfetto/bundle.h"

enum { CLONE_AS_THREAD = 0x10000, ZERO_BEGINS = 1, ZERO_ENDS = 2 };

/* Vendors' drivers write slices through events of their own. These are field numbers; 0 is none. */
static const struct driver_marker {
    uint16_t payload;
    uint8_t name, phase, begins;
} driver_markers[] = {
    {.payload = 80, .name = 2, .begins = 3},              /* mdss */
    {.payload = 333, .name = 2, .phase = 3, .begins = 5}, /* sde */
    {.payload = 348, .name = 4, .phase = 5},              /* dpu */
    {.payload = 349, .name = 4, .phase = 5},              /* g2d */
    {.payload = 350, .name = 1, .phase = 3},              /* mali */
    {.payload = 467, .name = 4, .phase = 2},              /* lwis */
    {.payload = 484, .name = 2, .phase = 4},              /* samsung */
};

/* Work that the kernel does on a thread's time. Workqueues' functions are known only by address. */
static const struct {
    uint16_t begin, end;
    const char *name;
} kernel_slices[] = {
    {46, 47, "mm_vmscan_direct_reclaim"},
    {58, 57, "workqueue_execute"},
    {338, 339, "scm_call"},
    {417, 418, "dma_fence_wait"},
    {443, 444, "mm_vmscan_shrink_slab"},
};

/* Every payload that matters has its fields below this. */
enum { FIELD_COUNT = 8 };

struct fields {
    uint64_t numbers[FIELD_COUNT];
    struct span texts[FIELD_COUNT];
    unsigned present;
};

static bool read_fields(struct span payload, struct fields *fields)
{
    struct wire wire = wire_over(payload);
    fields->present = 0;
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number >= FIELD_COUNT)
            continue;
        fields->numbers[field.number] = field.value;
        fields->texts[field.number] = field.bytes;
        fields->present |= 1U << field.number;
    }
    return !wire.damaged;
}

static inline bool has(const struct fields *fields, unsigned number)
{
    return fields->present >> number & 1;
}

static inline uint64_t number_at(const struct fields *fields, unsigned number)
{
    return has(fields, number) ? fields->numbers[number] : 0;
}

static inline uint32_t id_at(const struct fields *fields, unsigned number)
{
    return (uint32_t)number_at(fields, number);
}

static inline struct span text_at(const struct fields *fields, unsigned number)
{
    return has(fields, number) ? fields->texts[number] : (struct span){0};
}

/* The two kinds of event hold the same four fields in different orders. */
static struct rss_change read_rss(const struct fields *fields, bool throttled)
{
    unsigned member = throttled ? 2 : 1, size = throttled ? 4 : 2, current = throttled ? 1 : 3,
             space = throttled ? 3 : 4;
    return (struct rss_change){.member = (int32_t)number_at(fields, member),
                               .size_bytes = (int64_t)number_at(fields, size),
                               .address_space = id_at(fields, space),
                               .of_another_process = has(fields, space) && has(fields, current) &&
                                                     number_at(fields, current) == 0};
}

static void read_driver_marker(struct kernel_events *kernel, int64_t time_ns, uint32_t tid,
                               uint32_t payload, const struct fields *fields)
{
    for (size_t i = 0; i < COUNT_OF(driver_markers); i++) {
        const struct driver_marker *marker = &driver_markers[i];
        if (marker->payload != payload)
            continue;
        int phase = (uint8_t)number_at(fields, marker->phase);
        if (phase == 0 && has(fields, marker->begins))
            phase = number_at(fields, marker->begins) ? 'B' : 'E';
        kernel_driver_marker(kernel, time_ns, tid, phase, text_at(fields, marker->name));
    }
    for (size_t i = 0; i < COUNT_OF(kernel_slices); i++) {
        if (payload == kernel_slices[i].begin || payload == kernel_slices[i].end)
            kernel_driver_marker(kernel, time_ns, tid,
                                 payload == kernel_slices[i].begin ? 'B' : 'E',
                                 span_of(kernel_slices[i].name));
    }
}

static void act_on(const struct bundle *bundle, int64_t time_ns, uint32_t tid, uint32_t payload,
                   const struct fields *fields)
{
    struct kernel_events *kernel = bundle->kernel;
    switch (payload) {
    case SCHED_SWITCH:
        kernel_note_thread(kernel, id_at(fields, 6), 0, text_at(fields, 5));
        kernel_switch(kernel, time_ns, bundle->cpu, id_at(fields, 2),
                      kernel_leaving_state(kernel, (int64_t)number_at(fields, 4)),
                      id_at(fields, 6));
        break;
    case SCHED_WAKING:
    case SCHED_WAKEUP:
        kernel_wake(kernel, time_ns, bundle->cpu, id_at(fields, 2),
                    payload == SCHED_WAKING ? WAKE_STARTED : WAKE_COMPLETED);
        break;
    case PRINT:
        kernel_marker(kernel, time_ns, tid, text_at(fields, 2));
        break;
    case CPU_FREQUENCY:
        kernel_frequency(kernel, time_ns, number_at(fields, 2), id_at(fields, 1));
        break;
    case TASK_NEWTASK:
        kernel_new_task(kernel, time_ns, tid, id_at(fields, 1),
                        number_at(fields, 3) & CLONE_AS_THREAD, text_at(fields, 2));
        break;
    case TASK_RENAME:
        kernel_note_thread(kernel, has(fields, 1) ? id_at(fields, 1) : tid, 0, text_at(fields, 3));
        break;
    case RSS_STAT:
    case RSS_STAT_THROTTLED:
        kernel_rss(kernel, time_ns, tid, read_rss(fields, payload == RSS_STAT_THROTTLED));
        break;
    case ZERO:
        if (number_at(fields, 1) & (ZERO_BEGINS | ZERO_ENDS))
            kernel_driver_marker(kernel, time_ns, tid,
                                 number_at(fields, 1) & ZERO_BEGINS ? 'B' : 'E',
                                 text_at(fields, 2));
        break;
    default:
        read_driver_marker(kernel, time_ns, tid, payload, fields);
    }
}

bool bundle_read_event(struct bundle *bundle, struct span bytes)
{
    struct event_head head;
    struct fields fields;
    if (!event_head_read(&head, bytes) || !read_fields(head.payload, &fields))
        return false;
    act_on(bundle, bundle_time(bundle, head.time), head.tid, head.kind, &fields);
    return true;
}
