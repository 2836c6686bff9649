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
                      json_t *points, struct error *error)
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
    json_t *point = json_append_object(points);
    json_set_whole(point, "at_ns", (double)(clock_now_ns() - start_ns));
    json_set_whole(point, "latency_ns", stats_median(times.items, times.count));
    free(times.items);
    json_t *reading =
        device->target->conditions ? device->target->conditions(device, false, error) : NULL;
    json_copy_member(point, reading, "celsius");
    json_copy_member(point, reading, "throttled");
    json_copy_member(point, reading, "khz");
    json_decref(reading);
    return !error->kind;
}

static bool run_long(void *context, struct error *error)
{
    const struct sustained *sustained = context;
    struct case_run *run = sustained->run;
    json_t *points = json_member_array(json_member_object(run->samples, "sustained"),
                                       side_name(sustained->side));
    json_array_clear(points);
    /* The early figure is that of a cool device. */
    if (run->device->target->conditions)
        json_decref(run->device->target->conditions(run->device, true, error));
    struct launch launch = {0};
    bool ran = !error->kind &&
               case_run_open(run, sustained->side, LAUNCH_TIMED, NULL, &launch, error) &&
               case_run_load(run, &launch, error);
    for (int64_t start_ns = clock_now_ns();
         ran &&
         (json_array_size(points) < 2 || clock_now_ns() - start_ns < sustained->length_ns);) {
        progress_status("%s: sustained for %s of %s", run->label,
                        format_duration((double)(clock_now_ns() - start_ns)).text,
                        format_duration((double)sustained->length_ns).text);
        ran = add_point(sustained, &launch, start_ns, points, error);
    }
    launch_close(&launch);
    return ran || case_run_blame(sustained->side, error);
}

bool sustained_run(struct case_run *run, enum side side, struct error *error)
{
    struct sustained sustained = {run, side,
                                  (int64_t)json_number(run->planned->benchmark, "sustain")};
    return sustained.length_ns == 0 || attempt(run, HEAT_IS_EXPECTED, run_long, &sustained, error);
}
