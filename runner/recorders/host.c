/*
 * Records a launch on this machine as a Perfetto trace, without root. It joins what the probe
 * reports with each thread's running and waiting, and with memory.
 */
#include "runner/recorders/recorder.h"

#include "base/clock.h"
#include "base/file.h"
#include "formats/perfetto.h"
#include "runner/recorders/fresh_memory.h"
#include "runner/recorders/neighbours.h"
#include "runner/recorders/probe_events.h"
#include "runner/recorders/sampler.h"
#include "runner/recorders/switches.h"
#include "runner/recorders/trace_writer.h"

#include <stdlib.h>

#define SHORTEST_PERIOD_NS NS_PER_MS
#define USUAL_PERIOD_NS (2 * NS_PER_MS)
#define LONGEST_DRAIN_PERIOD_NS (10 * NS_PER_MS)
#define LARGEST_TRACE (128 * MIB)

/* Threads are read less often than memory, and a long launch less often than a short one. */
enum { MEMORY_SAMPLES_FOR_EACH_OF_THREADS = 3, SAMPLES_BEFORE_SLOWING = 2000 };

struct host_recorder {
    bool probe_reports; /* inferences, their slices and memory peaks, itself */
    bool is_full;       /* so that no more switches are written */
    struct family family;
    struct neighbours neighbours;
    struct switch_recorder *switches;
    probe_event_list reported;
    struct buffer events;
    int64_t start_ns, next_sample_ns;
    size_t samples;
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
    switch_recorder_free(recorder->switches);
    family_release(&recorder->family);
    neighbours_release(&recorder->neighbours);
    probe_events_release(&recorder->reported);
    buffer_release(&recorder->events);
    free(recorder);
}

static void attach(void *state, const struct launch *launch)
{
    struct host_recorder *recorder = state;
    recorder->family.root = launch->probe.pid;
    family_add(&recorder->family, launch->probe.pid, launch->probe.pid);
    family_refresh(&recorder->family, !recorder->probe_reports);
    recorder->switches = switch_recorder_open(&recorder->family);
    neighbours_start(&recorder->neighbours);
    recorder->start_ns = clock_now_ns();
}

static void sample(struct host_recorder *recorder, bool with_threads)
{
    if (with_threads) {
        family_refresh(&recorder->family, !recorder->probe_reports);
        sampler_write_times(&recorder->family, &recorder->events);
    }
    sampler_write_memory(&recorder->family, !recorder->probe_reports, &recorder->events);
}

static void drain_switches(struct host_recorder *recorder)
{
    if (!recorder->switches || recorder->is_full)
        return;
    switch_recorder_drain(recorder->switches, &recorder->events);
    recorder->is_full = recorder->events.length >= LARGEST_TRACE;
    /* Else each thread would seem to stay in its last state to the end. */
    if (recorder->is_full)
        trace_write_switches(&recorder->events, 0, NULL, 0, true, NULL, NULL);
}

static int64_t tick(void *context)
{
    struct host_recorder *recorder = context;
    int64_t now_ns = clock_now_ns(), elapsed_ns = now_ns - recorder->start_ns;
    drain_switches(recorder);
    if (now_ns >= recorder->next_sample_ns) {
        /* A short command is over before the usual period has seen its threads. */
        bool early = elapsed_ns < 50 * NS_PER_MS;
        sample(recorder, early || recorder->samples++ % MEMORY_SAMPLES_FOR_EACH_OF_THREADS == 0);
        int64_t period_ns =
            early ? SHORTEST_PERIOD_NS : MAX(USUAL_PERIOD_NS, elapsed_ns / SAMPLES_BEFORE_SLOWING);
        recorder->next_sample_ns = clock_now_ns() + period_ns;
    }
    return MIN(recorder->next_sample_ns - clock_now_ns(), LONGEST_DRAIN_PERIOD_NS);
}

static bool take_reply(void *context, const struct message *reply)
{
    return probe_events_take(&((struct host_recorder *)context)->reported, reply);
}

static struct launch_observer observer(void *state)
{
    return (struct launch_observer){.context = state, .tick = tick, .reply = take_reply};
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
static void write_printed(struct host_recorder *recorder, const struct launch *launch)
{
    pid_t launcher = (pid_t)strtol(json_text(launch->facts, "pid"), NULL, 10);
    bool placed = can_be_placed(&launch->inferences);
    struct slice_stack slices = {.dialect = &perfetto_dialect,
                                 .written_until_ns = launch->last_run.start_ns};
    for (size_t i = 0; i < (placed ? launch->inferences.count : 1); i++)
        slice_stack_write(&slices, launcher,
                          placed ? launch->inferences.items[i] : launch->last_run,
                          HOST_INFERENCE_SLICE, &recorder->events);
    slice_stack_release(&slices);
}

static bool finish(void *state, struct launch *launch, const char *path, json_t *notes,
                   struct error *error)
{
    struct host_recorder *recorder = state;
    json_set_text(notes, "scheduling_from", recorder->switches ? "perf_event_open" : "schedstat");
    sample(recorder, true);
    drain_switches(recorder);
    json_set_whole(notes, "fresh_mebibyte_ns", fresh_mebibyte_ns());
    if (recorder->probe_reports)
        probe_events_write(&recorder->reported, launch->loading, recorder->family.root, 0,
                           &perfetto_dialect, &recorder->events);
    else
        write_printed(recorder, launch);

    /* Names come first, so that a reader needs no second pass. */
    struct buffer trace = {0};
    trace_write_system(&trace);
    for (size_t i = 0; i < recorder->family.threads.count; i++) {
        const struct family_thread *thread = &recorder->family.threads.items[i];
        if (thread->pid == thread->tid)
            trace_write_process(&trace, thread->pid, thread->parent, thread->name);
        trace_write_thread(&trace, thread->pid, thread->tid, thread->name);
    }
    neighbours_write(&recorder->neighbours, &recorder->family, &trace);
    buffer_add(&trace, recorder->events.data, recorder->events.length);
    bool written = file_write(path, (struct span){trace.data, trace.length}, error);
    buffer_release(&trace);
    return written;
}

const struct recorder host_recorder = {
    .start = start,
    .observer = observer,
    .attach = attach,
    .finish = finish,
    .free = free_recorder,
};
