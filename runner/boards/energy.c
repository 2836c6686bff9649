#include "runner/boards/energy.h"

#include "analyzers/stats/paired.h"
#include "base/clock.h"
#include "base/progress.h"
#include "base/random.h"
#include "runner/boards/hardware.h"
#include "runner/boards/rails.h"
#include "runner/probe/power.h"

#include <stdlib.h>

/* A rise below this share of the power at rest is the sensor's noise, or it misses the workload. */
static const double LEAST_RISE = 0.02;
enum { TRIES_FOR_A_GATE = 3, LEAST_PAIRS = 3, ROUNDS_BEYOND_THE_USUAL_TIME = 10 };

/* 0, with the reason in `lack`, if the sensor gave none. */
static double millijoules_of(const struct launch *launch, const struct rails *rails,
                             struct error *lack)
{
    const json_t *facts = launch->facts;
    double at_rest = strtod(json_text(facts, POWER_AT_REST), NULL),
           at_work = strtod(json_text(facts, POWER_AT_WORK), NULL);
    if (!json_has(facts, POWER_AT_REST) || !json_has(facts, POWER_AT_WORK))
        fail_system(lack,
                    "the power sensor %s gave no readings; choose another with the target's "
                    "power_rails, or set gates.energy to off",
                    rails->names.data);
    else if (at_work <= at_rest * (1 + LEAST_RISE))
        fail_system(
            lack,
            "the power sensor %s read %.2f W at rest and %.2f W while the model ran, which is "
            "too small a rise; stop other work on the board, choose a sensor that feeds "
            "the processor with the target's power_rails, or set gates.energy to off",
            rails->names.data, at_rest, at_work);
    /* A language model puts its cache back between tokens, which is no part of one. */
    const char *time =
        launch->workload->runtime->runs_language_models ? POWER_BUSY_NS : POWER_CYCLE_NS;
    return lack->kind ? 0 : (at_work - at_rest) * strtod(json_text(facts, time), NULL) / NS_PER_MS;
}

static double launch_once(struct case_run *run, enum side side, const struct rails *rails,
                          struct error *lack, struct error *error)
{
    struct buffer *orders = &run->workloads[side].orders;
    size_t usual_length = orders->length;
    buffer_add_text(orders, rails->orders.data);
    struct launch launch = {0};
    /* The first inference may be far slower than the second, which sets the probe's cycle. */
    bool ran = launch_open(&launch, &run->workloads[side], LAUNCH_TIMED, NULL, error) &&
               case_run_load(run, &launch, error) &&
               launch_run(&launch, (struct run_order){2, 0, 2}, error);
    double millijoules = ran ? millijoules_of(&launch, rails, lack) : 0;
    if (!ran) {
        case_run_save_log(run, side, FILE_LOG, &launch);
        case_run_blame(side, error);
    }
    launch_close(&launch);
    buffer_set_length(orders, usual_length);
    return millijoules;
}

/* Gives the value to the side's latest launch. */
static double measure(struct case_run *run, enum side side, const struct rails *rails, int tries,
                      struct error *lack, struct error *error)
{
    double millijoules = 0;
    for (int i = 0; i < tries && millijoules == 0 && !error->kind; i++) {
        *lack = (struct error){0};
        millijoules = launch_once(run, side, rails, lack, error);
    }
    launch_samples *launches = &run->samples.launches[side];
    values_set(&launches->items[launches->count - 1].values, &energy_metric, millijoules);
    return millijoules;
}

static void measure_for_gate(struct case_run *run, const struct rails *rails, struct pair *pair,
                             struct error *error)
{
    /* The second finds the board warmer. */
    size_t count = run->planned->side_count,
           first = random_next(&(struct random){(uint64_t)clock_now_ns()}) % count;
    for (size_t i = 0; i < count && !error->kind; i++) {
        enum side side = first ^ i;
        struct error lack = {0};
        double millijoules = run->workloads[side].runtime->stays_loaded
                                 ? measure(run, side, rails, TRIES_FOR_A_GATE, &lack, error)
                                 : 0;
        if (lack.kind)
            fail_system(error, "energy could not be measured: %s", lack.message);
        if (pair)
            values_set(&pair->sides[side].values, &energy_metric, millijoules);
    }
}

static bool is_decided(const struct case_run *run)
{
    struct test_plan plan = test_plan_for(run->planned->gates, &run->record.declared,
                                          run->workloads[SIDE_NEW].runtime->runs_language_models,
                                          run->record.false_alarms);
    size_t kept = 0;
    for (size_t i = 0; i < plan.tests.count; i++) {
        if (plan.tests.items[i].metric == &energy_metric)
            plan.tests.items[kept++] = plan.tests.items[i];
    }
    plan.tests.count = kept;
    bool decided = test_plan_progress(&plan, &run->samples.pairs).open == 0;
    free(plan.tests.items);
    return decided;
}

bool energy_add_to_round(struct case_run *run, bool has_pair, struct error *error)
{
    const struct gate gate = gate_find(run->planned->gates, energy_metric.name);
    const struct target *target = run->device->target;
    pair_list *pairs = &run->samples.pairs;
    size_t rounds = has_pair ? pairs->count : run->samples.launches[SIDE_NEW].count;
    if (!target->hardware || gate.is_off || !run->workloads[SIDE_NEW].runtime->stays_loaded ||
        metric_is_displaced(&energy_metric, &run->record.declared) ||
        (!has_pair && run->planned->side_count > 1) || (rounds > 1 && !gate.is_set) ||
        (has_pair && rounds > LEAST_PAIRS && is_decided(run)))
        return true;
    struct pair *pair = has_pair ? &pairs->items[pairs->count - 1] : NULL;
    int64_t start_ns = clock_now_ns();
    const struct hardware *hardware = target->hardware(run->device);
    struct rails rails;
    struct error lack = {0};
    if (rails_choose(&rails, hardware->survey, hardware->entry, gate.is_set ? error : &lack) &&
        rails.names.length > 0) {
        if (rounds == 1)
            progress_step(run->label, "measuring energy on %s", rails.names.data);
        if (gate.is_set)
            measure_for_gate(run, &rails, pair, error);
        else
            measure(run, SIDE_NEW, &rails, 1, &lack, error);
    }
    if (lack.kind)
        progress_note("%s: energy is not measured: %s", run->label, lack.message);
    rails_release(&rails);
    /* A slow sensor must not leave the other gates without pairs. */
    if (!gate.is_set || (!run->planned->max_time_ns && rounds <= ROUNDS_BEYOND_THE_USUAL_TIME))
        run->set_aside_ns += clock_now_ns() - start_ns;
    if (gate.is_set && pair)
        pair->duration_ns += (double)(clock_now_ns() - start_ns);
    return !error->kind;
}
