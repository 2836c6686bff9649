#include "runner/sampling/sustained.h"

#include "analyzers/stats/stats.h"
#include "base/clock.h"
#include "base/progress.h"
#include "base/units.h"
#include "runner/launch/tracing.h"
#include "runner/sampling/attempt.h"

#include <stdlib.h>

enum { WANTED_POINTS = 40, MOST_IN_A_POINT = 1000000 };

struct sustained {
    struct case_run *run;
    enum side side;
    int64_t length_ns;
};

static bool add_point(const struct sustained *sustained, struct launch *launch, int64_t start_ns,
                      sustained_points *points, struct error *error)
{
    struct device *device = sustained->run->device;
    int64_t part_ns = MIN(sustained->length_ns / WANTED_POINTS, launch->workload->timeout_ns / 4);
    struct run_order order = {1, part_ns,
                              launch->workload->runtime->stays_loaded ? MOST_IN_A_POINT : 1};
    /* The timeout is for a launch of usual length, so here it holds for each part. */
    launch->waited_ns = 0;
    if (!tracing_time(sustained->run, sustained->side, launch, order, error))
        return false;
    series times = {0};
    for (size_t i = 0; i < launch->inferences.count; i++)
        *vector_push(&times) = (double)launch->inferences.items[i].duration_ns;
    struct sustained_point *point = vector_push(points);
    point->latency_ns = stats_mean(times.items, times.count);
    free(times.items);
    double at_ns = (double)(clock_now_ns() - start_ns);
    bool read = !device->target->conditions ||
                device->target->conditions(device, false, &point->conditions, error);
    point->conditions.at_ns = at_ns;
    return read && (!attempt_saw_dark_screen(&point->conditions) ||
                    fail_system(error,
                                "the screen went %s during the sustained run, which slows an app; "
                                "leave the %s plugged in and untouched, and run again",
                                point->conditions.screen, device->target->noun));
}

/*
 * How much of `elapsed_ns` the workload got. No waiting for other work counts, the workload's or
 * perfgate's own between two parts, or a busy machine would never get to the late part.
 */
static int64_t own_part_ns(const struct launch *launch, int64_t elapsed_ns)
{
    if (launch->workload->period_ns > 0)
        return elapsed_ns;
    return (launch->workload->runtime->stays_loaded ? launch->last_run.duration_ns : elapsed_ns) -
           launch->usage.delay_ns;
}

static bool run_long(void *context, struct error *error)
{
    const struct sustained *sustained = context;
    struct case_run *run = sustained->run;
    sustained_points *points = &run->samples.sustained.sides[sustained->side];
    records_release(&sustained_point_record, points);
    /* The early latency is that of a cool device. */
    struct conditions cool = {0};
    if (run->device->target->conditions)
        run->device->target->conditions(run->device, true, &cool, error);
    record_release(&conditions_record, &cool);
    struct launch launch = {0};
    bool ran = !error->kind &&
               launch_open(&launch, &run->workloads[sustained->side], LAUNCH_TIMED, NULL, error) &&
               case_run_load(run, &launch, error);
    int64_t start_ns = clock_now_ns();
    for (int64_t done_ns = 0; ran && (points->count < 2 || done_ns < sustained->length_ns);) {
        progress_step(run->label, "sustained run, %s of %s done",
                      format_duration((double)done_ns).text,
                      format_duration((double)sustained->length_ns).text);
        int64_t part_start_ns = clock_now_ns();
        ran = add_point(sustained, &launch, start_ns, points, error);
        done_ns += ran ? own_part_ns(&launch, clock_now_ns() - part_start_ns) : 0;
    }
    launch_close(&launch);
    return ran || case_run_blame(sustained->side, error);
}

bool sustained_run(struct case_run *run, enum side side, struct error *error)
{
    struct sustained sustained = {run, side, run->planned->sustain_ns};
    return sustained.length_ns == 0 || attempt(run, HEAT_IS_EXPECTED, run_long, &sustained, error);
}
