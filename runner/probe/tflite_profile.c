#include "runner/probe/tflite_profile.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "runner/probe/reply.h"

#include <string.h>

/* Past this, the turns of a loop count towards the loop. */
enum { MOST_NESTED_EVENTS = 100000 };

#define NO_EVENT UINT32_MAX

struct event {
    size_t name_at;
    struct tflite_place place; /* for a kernel, its position in the partition */
    uint32_t parent;
    int64_t start_ns, duration_ns; /* no start for a kernel that is reported after it ran */
};

static VECTOR(struct event) events;
static struct buffer names; /* copies, since XNNPACK's are gone after the call */
static uint32_t innermost = NO_EVENT;

static struct event *add_event(const char *name, int64_t node, int64_t subgraph)
{
    if (events.count >= MOST_NESTED_EVENTS && innermost != NO_EVENT)
        return NULL;
    struct event *event = vector_push(&events);
    *event = (struct event){names.length, {(int)subgraph, (int)node}, innermost, 0, 0};
    buffer_add(&names, name, strlen(name) + 1);
    return event;
}

static uint32_t on_begin(void *listener, const char *name, int64_t node, int64_t subgraph)
{
    (void)listener;
    struct event *event = add_event(name, node, subgraph);
    if (!event)
        return NO_EVENT;
    event->start_ns = clock_now_ns();
    return innermost = (uint32_t)(events.count - 1);
}

static void on_end(void *listener, uint32_t handle)
{
    (void)listener;
    if (handle >= events.count)
        return;
    struct event *event = &events.items[handle];
    event->duration_ns = clock_now_ns() - event->start_ns;
    innermost = event->parent;
}

static void on_kernel(void *listener, const char *name, uint64_t elapsed_us, int64_t position,
                      int64_t subgraph)
{
    (void)listener;
    struct event *event = innermost == NO_EVENT ? NULL : add_event(name, position, subgraph);
    if (event)
        event->duration_ns = (int64_t)elapsed_us * NS_PER_US;
}

/* TFLite calls every member. These have further arguments, which a C function may leave unread. */
static void on_status(void)
{
}

void *tflite_profile_listener(void)
{
    static struct {
        void *data;
        void (*event)(void), (*operator_event)(void), (*settings)(void);
        uint32_t (*begin)(void *, const char *, int64_t, int64_t);
        void (*end)(void *, uint32_t);
        void (*kernel)(void *, const char *, uint64_t, int64_t, int64_t);
    } listener = {NULL, on_status, on_status, on_status, on_begin, on_end, on_kernel};
    return &listener;
}

/* Those with no start are laid end to end, and cut where rounding would overrun the partition. */
static size_t report_kernels(size_t partition, int first_position)
{
    const struct event *whole = &events.items[partition];
    int64_t at_ns = whole->start_ns, end_ns = at_ns + whole->duration_ns;
    size_t next = partition + 1;
    for (; next < events.count && events.items[next].parent == partition; next++) {
        const struct event *kernel = &events.items[next];
        at_ns = MAX(at_ns, kernel->start_ns);
        int64_t length_ns = MIN(kernel->duration_ns, end_ns - at_ns);
        reply_slice(at_ns, length_ns, "Delegate/%s@%d/%d", names.data + kernel->name_at,
                    first_position + kernel->place.node, whole->place.subgraph);
        at_ns += length_ns;
    }
    return next - partition - 1;
}

void tflite_profile_report(const struct tflite_plan *plan, const struct tflite_delegate *external)
{
    /* Makes positions unique across partitions, except in a loop, whose turns are one kernel. */
    int kernels_before = 0;
    for (size_t i = 0; i < events.count; i++) {
        const struct event *event = &events.items[i];
        if (event->start_ns == 0)
            continue;
        const struct tflite_delegate *delegate = tflite_plan_delegate_at(plan, event->place);
        reply_slice(event->start_ns, event->duration_ns, "%s@%d/%d",
                    delegate && delegate == external ? "ExternalDelegate"
                                                     : names.data + event->name_at,
                    event->place.node, event->place.subgraph);
        size_t kernels = delegate ? report_kernels(i, kernels_before) : 0;
        kernels_before += event->parent == NO_EVENT ? (int)kernels : 0;
        i += kernels;
    }
    events.count = 0;
    buffer_set_length(&names, 0);
}
