/*
 * LiteRT's profiler events as slices, named as TFLite names them on Android:
 * "OPERATOR@node/subgraph". A delegate's kernels are "Delegate/KERNEL@position/subgraph".
 *
 * XNNPACK reports no event for a partition, and its kernels have a length but no start. So each
 * run of kernels is laid end to end in the gap where it ran, under a partition of node -1.
 */
#include "base/clock.h"
#include "runner/probe/litert_composites.h"
#include "runner/probe/reply.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

struct layout {
    const struct litert_event *events;
    size_t count;
    int64_t clock_offset_ns; /* from the profiler's clock to ours */
    bool on_gpu;
    /* Makes positions unique across partitions. It stands still in a loop, whose turns are one
     * kernel. */
    int64_t first_position;
    int graphs_invoked;
};

static bool is_kernel(const struct litert_event *event)
{
    return event->type == LITERT_EVENT_KERNEL || event->type == LITERT_EVENT_DELEGATE_OPERATOR;
}

/* XNNPACK's names read "Softmax (NC, F32)"; the GPU's read "depthwise_conv3x3 -> relu". */
static bool is_xnnpack_kernel(const struct layout *layout, const struct litert_event *event)
{
    return !layout->on_gpu || (isupper((unsigned char)event->tag[0]) && strstr(event->tag, " ("));
}

static int64_t start_ns(const struct layout *layout, const struct litert_event *event)
{
    return (int64_t)event->start_us * NS_PER_US + layout->clock_offset_ns;
}

static int64_t duration_ns(const struct litert_event *event)
{
    return (int64_t)event->elapsed_us * NS_PER_US;
}

/* Positions restart in each partition. */
static size_t partition_end(const struct layout *layout, size_t first)
{
    const struct litert_event *events = layout->events;
    size_t end = first + 1;
    while (end < layout->count && is_kernel(&events[end]) &&
           events[end].node > events[end - 1].node &&
           is_xnnpack_kernel(layout, &events[end]) == is_xnnpack_kernel(layout, &events[first]))
        end++;
    return end;
}

/* The start of the next timed event bounds the gap, which rounded lengths could overrun. */
static int64_t gap_end_ns(const struct layout *layout, size_t from)
{
    for (size_t i = from; i < layout->count; i++) {
        if (layout->events[i].start_us != 0)
            return start_ns(layout, &layout->events[i]);
    }
    return INT64_MAX;
}

/* Report the kernels first..end from `at_ns` on. Returns where they end. */
static int64_t report_kernels(const struct layout *layout, size_t first, size_t end, int64_t at_ns,
                              bool needs_partition)
{
    int64_t total_ns = 0;
    for (size_t i = first; i < end; i++)
        total_ns += duration_ns(&layout->events[i]);
    int64_t end_ns = MAX(at_ns, MIN(at_ns + total_ns, gap_end_ns(layout, end)));
    if (needs_partition) {
        bool xnnpack = is_xnnpack_kernel(layout, &layout->events[first]);
        reply_slice(at_ns, end_ns - at_ns, "%s@-1/0",
                    xnnpack ? "TfLiteXNNPackDelegate" : "LITERT_CL");
    }
    for (size_t i = first; i < end; i++) {
        const struct litert_event *kernel = &layout->events[i];
        int64_t length_ns = MIN(duration_ns(kernel), end_ns - at_ns);
        reply_slice(at_ns, length_ns, "Delegate/%s@%" PRId64 "/0", kernel->tag,
                    layout->first_position + kernel->node);
        at_ns += length_ns;
    }
    return end_ns;
}

static void report_events(struct layout *layout)
{
    int64_t free_from_ns = 0;
    const struct litert_event *previous = NULL;
    for (size_t i = 0; i < layout->count;) {
        const struct litert_event *event = &layout->events[i];
        if (is_kernel(event)) {
            size_t end = partition_end(layout, i);
            if (previous && !is_xnnpack_kernel(layout, event) &&
                strncmp(previous->tag, "LITERT_", 7) == 0)
                report_kernels(layout, i, end, start_ns(layout, previous), false);
            else
                free_from_ns = report_kernels(layout, i, end, free_from_ns, true);
            previous = NULL;
            layout->first_position +=
                layout->graphs_invoked > 1 ? 0 : layout->events[end - 1].node + 1;
            i = end;
            continue;
        }
        if (event->type == LITERT_EVENT_OPERATOR) {
            reply_slice(start_ns(layout, event), duration_ns(event), "%s@%" PRId64 "/%" PRId64,
                        litert_operator_name(event->tag), event->node, event->subgraph);
            free_from_ns = start_ns(layout, event) + duration_ns(event);
            previous = event;
        } else if (event->start_us != 0 && strcmp(event->tag, "Invoke") == 0) {
            /* A subgraph begins: the main one, or the body of a WHILE or an IF. */
            free_from_ns = start_ns(layout, event);
            layout->graphs_invoked++;
        }
        i++;
    }
}

void litert_report_profile(void *state)
{
    const struct litert_session *session = state;
    int count = 0;
    litert.GetNumProfilerEvents(session->profiler, &count);
    struct litert_event *events = xcalloc((size_t)MAX(count, 0), sizeof *events);
    if (count > 0 && litert.GetProfilerEvents(session->profiler, count, events) == 0) {
        int64_t offset_ns = clock_now_ns() - clock_read_ns(CLOCK_MONOTONIC);
        report_events(&(struct layout){.events = events,
                                       .count = (size_t)count,
                                       .clock_offset_ns = offset_ns,
                                       .on_gpu = session->on_gpu});
    }
    free(events);
    litert.StartProfiler(session->profiler);
}
