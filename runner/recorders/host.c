#include "runner/recorders/host.h"

#include "base/clock.h"
#include "base/file.h"
#include "formats/perfetto.h"
#include "runner/recorders/neighbours.h"
#include "runner/recorders/sampler.h"
#include "runner/recorders/slices.h"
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
    bool probe_reports;
    struct family family;
    struct neighbours neighbours;
    struct switch_recorder *switches;
    struct slice_stack slices;
    size_t slice_count;
    struct buffer events;
    int64_t start_ns, next_sample_ns;
    size_t samples;
};

struct host_recorder *host_recorder_new(bool probe_reports)
{
    struct host_recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->probe_reports = probe_reports;
    return recorder;
}

void host_recorder_free(struct host_recorder *recorder)
{
    switch_recorder_free(recorder->switches);
    family_release(&recorder->family);
    neighbours_release(&recorder->neighbours);
    slice_stack_release(&recorder->slices);
    buffer_release(&recorder->events);
    free(recorder);
}

void host_recorder_attach(struct host_recorder *recorder, pid_t probe)
{
    recorder->family.root = probe;
    family_add(&recorder->family, probe, probe);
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
    if (recorder->switches && recorder->events.length < LARGEST_TRACE)
        switch_recorder_drain(recorder->switches, &recorder->events);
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

static void write_inference(struct host_recorder *recorder, struct interval inference)
{
    slice_stack_write(&recorder->slices, recorder->family.root, inference, HOST_INFERENCE_SLICE,
                      &recorder->events);
}

static bool take_reply(void *context, const struct message *reply)
{
    struct host_recorder *recorder = context;
    int64_t numbers[5];
    if (message_is(reply, "slice", 3) && message_numbers(reply, 2, numbers)) {
        slice_stack_hold(&recorder->slices, (struct interval){numbers[0], numbers[1]},
                         reply->words[3]);
        recorder->slice_count++;
    } else if (message_is(reply, "memory", 5) && message_numbers(reply, 5, numbers)) {
        const struct process_memory memory = {numbers[1], numbers[2], numbers[3], numbers[4]};
        trace_write_memory(&recorder->events, recorder->family.root, numbers[0], &memory);
    } else if (recorder->probe_reports && message_is(reply, "inference", 2) &&
               message_numbers(reply, 2, numbers)) {
        write_inference(recorder, (struct interval){numbers[0], numbers[1]});
    } else {
        return false;
    }
    return true;
}

struct launch_observer host_recorder_observer(struct host_recorder *recorder)
{
    return (struct launch_observer){.context = recorder, .tick = tick, .reply = take_reply};
}

void host_recorder_add_loading(struct host_recorder *recorder, struct interval loading)
{
    if (recorder->probe_reports)
        slice_stack_write(&recorder->slices, recorder->family.root, loading, HOST_LOADING_SLICE,
                          &recorder->events);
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

void host_recorder_add_reported(struct host_recorder *recorder, const interval_list *inferences,
                                struct interval run)
{
    if (!can_be_placed(inferences)) {
        write_inference(recorder, run);
        return;
    }
    recorder->slices.written_until_ns = run.start_ns;
    for (size_t i = 0; i < inferences->count; i++)
        write_inference(recorder, inferences->items[i]);
}

size_t host_recorder_slice_count(const struct host_recorder *recorder)
{
    return recorder->slice_count;
}

const char *host_recorder_source(const struct host_recorder *recorder)
{
    return recorder->switches ? "perf_event_open" : "schedstat";
}

bool host_recorder_write(struct host_recorder *recorder, const char *path, struct error *error)
{
    sample(recorder, true);
    drain_switches(recorder);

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
