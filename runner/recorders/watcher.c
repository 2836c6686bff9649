#include "runner/recorders/watcher.h"

#include "base/clock.h"
#include "runner/recorders/fresh_memory.h"
#include "runner/recorders/neighbours.h"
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

struct watcher {
    bool probe_reports; /* inferences, their slices and memory peaks, itself */
    bool is_full;       /* so that no more switches are written */
    struct family family;
    struct neighbours neighbours;
    struct switch_recorder *switches;
    struct buffer events;
    int64_t start_ns, next_sample_ns;
    size_t samples;
};

struct watcher *watcher_start(pid_t probe, bool probe_reports)
{
    struct watcher *watcher = xcalloc(1, sizeof *watcher);
    watcher->probe_reports = probe_reports;
    watcher->family.root = probe;
    family_add(&watcher->family, probe, probe);
    family_refresh(&watcher->family, !probe_reports);
    watcher->switches = switch_recorder_open(&watcher->family);
    neighbours_start(&watcher->neighbours);
    watcher->start_ns = clock_now_ns();
    return watcher;
}

void watcher_free(struct watcher *watcher)
{
    if (!watcher)
        return;
    switch_recorder_free(watcher->switches);
    family_release(&watcher->family);
    neighbours_release(&watcher->neighbours);
    buffer_release(&watcher->events);
    free(watcher);
}

static void sample(struct watcher *watcher, bool with_threads)
{
    if (with_threads) {
        family_refresh(&watcher->family, !watcher->probe_reports);
        sampler_write_times(&watcher->family, &watcher->events);
    }
    sampler_write_memory(&watcher->family, !watcher->probe_reports, &watcher->events);
}

static void drain_switches(struct watcher *watcher)
{
    if (!watcher->switches || watcher->is_full)
        return;
    switch_recorder_drain(watcher->switches, &watcher->events);
    watcher->is_full = watcher->events.length >= LARGEST_TRACE;
    /* Else each thread would seem to stay in its last state to the end. */
    if (watcher->is_full)
        trace_write_switches(&watcher->events, 0, NULL, 0, true, NULL, NULL);
}

int64_t watcher_tick(struct watcher *watcher)
{
    int64_t now_ns = clock_now_ns(), elapsed_ns = now_ns - watcher->start_ns;
    drain_switches(watcher);
    if (now_ns >= watcher->next_sample_ns) {
        /* A short command is over before the usual period has seen its threads. */
        bool early = elapsed_ns < 50 * NS_PER_MS;
        sample(watcher, early || watcher->samples++ % MEMORY_SAMPLES_FOR_EACH_OF_THREADS == 0);
        int64_t period_ns =
            early ? SHORTEST_PERIOD_NS : MAX(USUAL_PERIOD_NS, elapsed_ns / SAMPLES_BEFORE_SLOWING);
        watcher->next_sample_ns = clock_now_ns() + period_ns;
    }
    return MIN(watcher->next_sample_ns - clock_now_ns(), LONGEST_DRAIN_PERIOD_NS);
}

struct watched watcher_finish(struct watcher *watcher, struct buffer *trace)
{
    sample(watcher, true);
    drain_switches(watcher);
    double fresh_ns = fresh_mebibyte_ns();

    /* Names come first, so that a reader needs no second pass. */
    trace_write_system(trace);
    for (size_t i = 0; i < watcher->family.threads.count; i++) {
        const struct family_thread *thread = &watcher->family.threads.items[i];
        if (thread->pid == thread->tid)
            trace_write_process(trace, thread->pid, thread->parent, thread->name);
        trace_write_thread(trace, thread->pid, thread->tid, thread->name);
    }
    neighbours_write(&watcher->neighbours, &watcher->family, trace);
    buffer_add(trace, watcher->events.data, watcher->events.length);
    return (struct watched){watcher->switches ? "perf_event_open" : "schedstat", (int64_t)fresh_ns};
}
