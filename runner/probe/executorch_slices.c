#include "runner/probe/executorch_slices.h"

#include "base/memory.h"
#include "formats/etdump.h"
#include "runner/probe/reply.h"

#include <stdlib.h>

struct layout {
    int64_t shift_ns;
    VECTOR(struct etdump_event) inner; /* since the last instruction */
};

static void find_end(void *context, const struct etdump_event *event)
{
    if (span_is(event->name, ETDUMP_INFERENCE))
        *(int64_t *)context = event->start + event->ticks;
}

static void report(const struct layout *layout, const struct etdump_event *event,
                   const char *prefix, struct span name)
{
    reply_slice(event->start + layout->shift_ns, event->ticks, "%s%.*s@%d/0", prefix,
                SPAN_ARGS(name), event->instruction);
}

static void report_event(void *context, const struct etdump_event *event)
{
    struct layout *layout = context;
    if (span_is(event->name, ETDUMP_OPERATOR)) {
        struct span name = span_of("OPERATOR");
        for (size_t i = 0; i < layout->inner.count; i++)
            etdump_kernel_name(&layout->inner.items[i], &name);
        report(layout, event, "", name);
    } else if (span_is(event->name, ETDUMP_DELEGATE)) {
        /* No other backend is linked. */
        report(layout, event, "", span_of("XnnpackDelegate"));
        for (size_t i = 0; i < layout->inner.count; i++) {
            struct etdump_event kernel = layout->inner.items[i];
            /* Their lengths are rounded, and must not run into the next instruction. */
            int64_t room = event->start + event->ticks - kernel.start;
            kernel.ticks = MIN(kernel.ticks, room);
            if (kernel.is_delegates_own && room > 0 && kernel.start >= event->start)
                report(layout, &kernel, "Delegate/", kernel.name);
        }
    } else {
        *vector_push(&layout->inner) = *event;
        return;
    }
    layout->inner.count = 0;
}

void executorch_report_slices(struct span dump, int64_t end_ns)
{
    int64_t own_end_ns = 0;
    etdump_walk(dump, find_end, &own_end_ns);
    struct layout layout = {.shift_ns = end_ns - own_end_ns};
    etdump_walk(dump, report_event, &layout);
    free(layout.inner.items);
}
