/*
 * Records a launch on a Linux machine as a Perfetto trace, without root. It joins what the probe
 * reports with what a watcher sees, which runs here or in a board's agent.
 */
#include "runner/recorders/recorder.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "formats/perfetto_values.h"
#include "runner/recorders/watcher.h"

#include <stdlib.h>

/* Twice what a watcher sends. */
#define LARGEST_TRACE (256 * MIB)

struct host_recorder {
    bool probe_reports;      /* inferences, their slices and memory peaks, itself */
    struct watcher *watcher; /* NULL where an agent has it */
    struct launch_observer observer;
};

static void *start(struct recording_order order, struct error *error)
{
    (void)error;
    struct host_recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->probe_reports = order.workload->runtime->stays_loaded;
    return recorder;
}

static void free_recorder(void *state)
{
    struct host_recorder *recorder = state;
    watcher_free(recorder->watcher);
    free(recorder);
}

static int64_t tick(void *watcher)
{
    return watcher_tick(watcher);
}

static void attach(void *state, struct launch *launch)
{
    struct host_recorder *recorder = state;
    if (launch->workload->device->target->has_agent) {
        channel_send(launch->probe.channel, FRAME_WATCH, recorder->probe_reports, (struct span){0});
        return;
    }
    recorder->watcher = watcher_start(launch->probe.child.pid, recorder->probe_reports);
    recorder->observer = (struct launch_observer){.context = recorder->watcher, .tick = tick};
    launch->observer = &recorder->observer;
}

/* Lines can be read late, so some overlap is expected. Half of the time lost to it is not. */
static bool can_be_placed(const interval_list *inferences)
{
    int64_t reported_ns = 0, placed_ns = 0, free_from_ns = 0;
    for (size_t i = 1; i < inferences->count; i++) {
        const struct interval *earlier = &inferences->items[i - 1], *later = &inferences->items[i];
        free_from_ns = earlier->start_ns + earlier->duration_ns;
        reported_ns += MIN(later->duration_ns, INT64_MAX / 2 - reported_ns);
        placed_ns += later->start_ns + later->duration_ns - MAX(later->start_ns, free_from_ns);
    }
    return inferences->count > 1 && placed_ns > reported_ns / 2;
}

/*
 * A command's inferences are placed by when it printed them. If they cannot have happened there,
 * as when they are all printed at the end, the whole run counts as one.
 */
static void write_printed(const struct launch *launch, pid_t launcher, struct buffer *trace)
{
    bool placed = can_be_placed(&launch->inferences);
    struct slice_writer writer = {&perfetto_dialect, trace, launcher,
                                  .until_ns = launch->last_run.start_ns};
    for (size_t i = 0; i < (placed ? launch->inferences.count : 1); i++)
        slice_write(&writer, placed ? launch->inferences.items[i] : launch->last_run,
                    HOST_INFERENCE_SLICE, NULL, 0);
}

static void add_notes(json_t *notes, struct span scheduling_from, int64_t fresh_mebibyte_ns)
{
    json_set_format(notes, "scheduling_from", "%.*s", SPAN_ARGS(scheduling_from));
    if (fresh_mebibyte_ns > 0)
        json_set_whole(notes, "fresh_mebibyte_ns", (double)fresh_mebibyte_ns);
}

static bool receive_trace(struct launch *launch, struct buffer *trace, json_t *notes,
                          struct error *error)
{
    struct device *device = launch->workload->device;
    channel_send(launch->probe.channel, FRAME_FINISH, 0, (struct span){0});
    device->target->read_ahead(device);
    struct frame news = {0};
    while (news.kind != FRAME_TRACED) {
        if (interrupted())
            return fail_system(error, "interrupted");
        if (news.kind == FRAME_END)
            return fail_system(error,
                               "the benchmark's process ended before its trace was collected");
        if (trace->length > LARGEST_TRACE ||
            !channel_receive(launch->probe.channel, AGENT_PERIOD_NS / 10, &news)) {
            device->target->blame_link(device);
            return fail_system(error, "the connection dropped in the middle of a trace");
        }
        if (news.kind == FRAME_TRACE)
            buffer_add(trace, news.bytes.data, news.bytes.length);
    }
    add_notes(notes, news.bytes, news.number);
    return true;
}

static bool finish(void *state, struct launch *launch, const char *path, json_t *notes,
                   struct error *error)
{
    struct host_recorder *recorder = state;
    struct buffer trace = {0};
    if (recorder->watcher) {
        struct watched watched = watcher_finish(recorder->watcher, &trace);
        add_notes(notes, span_of(watched.scheduling_from), watched.fresh_mebibyte_ns);
    }
    bool is_whole = recorder->watcher || receive_trace(launch, &trace, notes, error);
    pid_t pid = (pid_t)strtol(json_text(launch->facts, "pid"), NULL, 10);
    if (recorder->probe_reports)
        probe_events_write(&launch->events, launch->loading, pid, 0, &perfetto_dialect, &trace);
    else
        write_printed(launch, pid, &trace);
    bool written = is_whole && file_write(path, buffer_span(&trace), error);
    buffer_release(&trace);
    return written;
}

const struct recorder host_recorder = {
    .start = start,
    .attach = attach,
    .finish = finish,
    .free = free_recorder,
};
