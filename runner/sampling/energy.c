#include "runner/sampling/energy.h"

#include "base/clock.h"
#include "base/progress.h"
#include "base/random.h"
#include "records/gate.h"
#include "runner/boards/rails.h"
#include "runner/probe/power.h"

#include <stdlib.h>

/* A rise below this share of the power at rest is the sensor's noise, or it misses the workload. */
static const double LEAST_RISE = 0.02;

/* From one inference to the next, in the later half of the run, which is when the power was read.
 */
static double cycle_ns(const struct launch *launch)
{
    const struct interval *all = launch->inferences.items;
    size_t last = launch->inferences.count - 1, middle = last / 2;
    int64_t busy_ns = 0;
    for (size_t i = middle + 1; i <= last; i++)
        busy_ns += all[i].duration_ns;
    int64_t whole_ns =
        all[last].start_ns + all[last].duration_ns - all[middle].start_ns - all[middle].duration_ns;
    /* A language model puts its cache back between tokens, which is no part of one. */
    return (double)(launch->workload->runtime->runs_language_models ? busy_ns : whole_ns) /
           (double)MAX(last - middle, 1);
}

static double millijoules_of(const struct launch *launch)
{
    double at_rest = strtod(json_text(launch->facts, POWER_AT_REST), NULL),
           rise = strtod(json_text(launch->facts, POWER_AT_WORK), NULL) - at_rest;
    return json_has(launch->facts, POWER_AT_REST) && rise > LEAST_RISE * at_rest
               ? rise * cycle_ns(launch) / NS_PER_MS
               : 0;
}

static bool measure(struct case_run *run, enum side side, const struct rails *rails,
                    double *millijoules, struct error *error)
{
    struct buffer *orders = &run->workloads[side].orders;
    size_t usual_length = orders->length;
    buffer_add_text(orders, rails->orders.data);
    struct launch launch = {0};
    /* The first inference may be far slower than the second, which sets the probe's cycle. */
    bool ran = case_run_open(run, side, LAUNCH_TIMED, NULL, &launch, error) &&
               case_run_load(run, &launch, error) &&
               launch_run(&launch, (struct run_order){2, 0, 2}, error);
    *millijoules = ran ? millijoules_of(&launch) : 0;
    launch_close(&launch);
    buffer_set_length(orders, usual_length);
    return ran || case_run_blame(side, error);
}

static bool measure_sides(struct case_run *run, const struct rails *rails, struct pair *pair,
                          struct error *error)
{
    /* The second finds the board warmer. */
    size_t count = run->planned->side_count,
           first = random_next(&(struct random){(uint64_t)clock_now_ns()}) % count;
    for (size_t i = 0; i < count; i++) {
        enum side side = first ^ i;
        launch_samples *launches = &run->samples.launches[side];
        double millijoules = 0;
        if (run->workloads[side].runtime->stays_loaded &&
            !measure(run, side, rails, &millijoules, error))
            return false;
        values_set(&launches->items[launches->count - 1].values, &energy_metric, millijoules);
        if (pair)
            values_set(&pair->sides[side].values, &energy_metric, millijoules);
    }
    return true;
}

bool energy_add_to_round(struct case_run *run, bool has_pair, struct error *error)
{
    const struct gate gate = gate_find(run->planned->gates, energy_metric.name);
    const struct target *target = run->device->target;
    pair_list *pairs = &run->samples.pairs;
    if (!target->hardware || gate.is_off || !run->workloads[SIDE_NEW].runtime->stays_loaded ||
        metric_is_displaced(&energy_metric, &run->record.declared) ||
        (!gate.is_set && run->samples.launches[SIDE_NEW].count > 1))
        return true;
    struct pair *pair = has_pair ? &pairs->items[pairs->count - 1] : NULL;
    int64_t start_ns = clock_now_ns();
    struct rails rails;
    struct error unclear = {0};
    if (!rails_choose(&rails, target->hardware(run->device), gate.is_set ? error : &unclear) &&
        unclear.kind)
        progress_note("%s: energy is not measured: %s", run->label, unclear.message);
    if (!error->kind && !unclear.kind && rails.names.length > 0)
        measure_sides(run, &rails, pair, error);
    rails_release(&rails);
    /* What nobody asked for must not use up the time of the gates that were. */
    if (!gate.is_set)
        run->set_aside_ns += clock_now_ns() - start_ns;
    else if (pair)
        pair->duration_ns += (double)(clock_now_ns() - start_ns);
    return !error->kind;
}
