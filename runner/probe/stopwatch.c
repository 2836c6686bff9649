#include "runner/probe/stopwatch.h"

#include "base/clock.h"
#include "runner/probe/feed.h"
#include "runner/probe/reply.h"

#include <sched.h>
#include <unistd.h>

/* Reading the meter takes system calls, so quick inferences share a reading. */
#define SHORTEST_LAP_NS NS_PER_MS
enum { LAP_TO_READING = 100 };

/*
 * A delay long enough to matter also ends the lap, so it belongs to the last inference. What that
 * cannot hold goes to those before it. Delay between inferences belongs to none.
 */
static void finish_lap(struct stopwatch *watch, struct delay earlier, int64_t earlier_ns)
{
    int64_t start_ns = watch->meter.start_ns;
    struct delay delay = meter_lap(&watch->meter);
    int64_t outside_ns = watch->meter.start_ns - start_ns + earlier_ns;
    for (size_t i = watch->unmetered; i < watch->inferences.count; i++)
        outside_ns -= watch->inferences.items[i].duration_ns;
    delay_add(&delay, earlier);
    delay_add(&watch->total, delay);
    int64_t left_ns = delay.delay_ns - MAX(outside_ns, 0), shortest_ns = INT64_MAX;
    for (size_t i = watch->unmetered; i + 1 < watch->inferences.count; i++)
        shortest_ns = MIN(shortest_ns, watch->inferences.items[i].duration_ns);
    for (size_t i = watch->inferences.count; i-- > watch->unmetered && left_ns > 0;) {
        struct timed_inference *inference = &watch->inferences.items[i];
        int64_t floor_ns = shortest_ns == INT64_MAX ? 1 : MAX(shortest_ns, 1);
        inference->delay_ns = MAX(MIN(left_ns, inference->duration_ns - floor_ns), 0);
        left_ns -= inference->delay_ns;
    }
    watch->unmetered = watch->inferences.count;
}

void *stopwatch_load(struct stopwatch *watch, const struct backend *backend, struct error *error)
{
    pid_t pid = getpid();
    struct meter meter = {0};
    if (watch->measures_delay)
        meter_start(&meter, watch->quota);
    int64_t start_ns = clock_now_ns();
    void *state = backend->load(error);
    int64_t duration_ns = clock_now_ns() - start_ns - feed_reading_ns();
    /* A back end may have gone on in a new process, which the meter does not know. */
    int64_t delay_ns = meter.count > 0 && getpid() == pid ? meter_lap(&meter).delay_ns : 0;
    meter_stop(&meter);
    delay_ns = delay_ns < duration_ns ? delay_ns : 0;
    if (state)
        reply_line("loaded %" PRId64 " %" PRId64, start_ns + delay_ns, duration_ns - delay_ns);
    return state;
}

void stopwatch_start(struct stopwatch *watch, struct slice slice)
{
    if (!watch->measures_delay)
        return;
    watch->total = (struct delay){0};
    /* That reading is dear on a large machine, and only a crowded workload needs it. */
    watch->watches_machine = watch->was_crowded || watch->meter.start_ns == 0;
    if (watch->watches_machine)
        foreign_work_start(&watch->foreign);
    meter_start(&watch->meter, watch->quota);
    watch->is_slicing = slice.length_ns > 0 && slicing_start(&watch->meter, slice);
}

void stopwatch_resume(struct stopwatch *watch)
{
    if (!watch->measures_delay)
        return;
    if (watch->unmetered < watch->inferences.count)
        finish_lap(watch, (struct delay){0}, 0);
    else
        meter_lap(&watch->meter);
}

bool stopwatch_time(struct stopwatch *watch, const struct backend *backend, void *state,
                    struct error *error)
{
    struct timed_inference *inference = vector_push(&watch->inferences);
    int64_t lap_start_ns = watch->meter.start_ns;
    struct sliced sliced = {0};
    inference->start_ns = clock_now_ns();
    if (watch->is_slicing)
        slicing_enter();
    bool ran = backend->infer(state, error);
    if (watch->is_slicing)
        sliced = slicing_leave();
    int64_t end_ns = clock_now_ns();
    inference->duration_ns = end_ns - inference->start_ns - sliced.paused_ns;
    if (!ran)
        feed_blame(error);
    if (!ran || !watch->measures_delay)
        return ran;

    if (backend->delay) {
        struct delay delay = backend->delay(state);
        inference->delay_ns = MIN(delay.delay_ns, inference->duration_ns - 1);
        delay_add(&watch->total, delay);
        watch->unmetered = watch->inferences.count;
    } else if (watch->is_slicing || watch->is_paced ||
               end_ns - lap_start_ns >=
                   MAX(SHORTEST_LAP_NS, LAP_TO_READING * watch->meter.cost_ns)) {
        finish_lap(watch, sliced.delay, watch->meter.start_ns - lap_start_ns - sliced.paused_ns);
    }
    return true;
}

void stopwatch_stop(struct stopwatch *watch)
{
    if (!watch->measures_delay)
        return;
    slicing_stop();
    if (watch->unmetered < watch->inferences.count)
        finish_lap(watch, (struct delay){0}, 0);
    /* With nothing else on their CPUs, crowded threads can only have waited for each other. */
    bool is_alone =
        watch->total.is_crowded && watch->watches_machine && !foreign_work_is_seen(&watch->foreign);
    watch->was_crowded |= watch->total.is_crowded;
    const struct delay *total = &watch->total;
    reply_line("usage %" PRId64 " %" PRId64 " %d %d %d", total->on_cpu_ns,
               is_alone ? 0 : total->doubt_ns, total->is_crowded, total->has_slept,
               MAX(sched_getcpu(), 0));
}

void stopwatch_report(struct stopwatch *watch)
{
    for (size_t i = 0; i < watch->inferences.count; i++) {
        const struct timed_inference *inference = &watch->inferences.items[i];
        reply_line("inference %" PRId64 " %" PRId64, inference->start_ns, inference->duration_ns);
        if (inference->delay_ns > 0)
            reply_line("delay %" PRId64, inference->delay_ns);
    }
    watch->inferences.count = watch->unmetered = 0;
}
