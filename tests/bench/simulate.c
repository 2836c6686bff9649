/*
 * Replays recorded noise through the stopping rule and the verdict, as whole runs of 240 cases.
 * Each case has three metrics: a time, an energy below 1, and a rate, of which more is better.
 * Usage: simulate NOISE_FILE RUNS LIMIT TIME ENERGY RATE, where the last three say how much worse
 * each truly is. Prints one line of JSON.
 */
#include "analyzers/cases/summaries.h"
#include "analyzers/gate/verdict.h"
#include "analyzers/stats/paired.h"
#include "base/file.h"
#include "base/random.h"

#include <stdio.h>
#include <stdlib.h>

/* Noise is drawn in stretches, so that a bad minute stays one. 120 pairs fill 30 s. */
enum { CASES = 240, STRETCH = 10, PAIRS_IN_TIME = 120, METRICS = 3 };

struct simulation {
    series noise;
    struct random random;
    const struct metric *metrics[METRICS];
    double changes[METRICS]; /* of the values themselves */
    metric_list declared;
    json_t *gates;
    struct test_plan plan;
    long runs_with_a_failure, failed, passed, covered, pairs;
};

static const double OLD_VALUES[METRICS] = {5e6, 0.4, 120};

static void add_pair(struct simulation *all, pair_list *pairs, size_t *places)
{
    bool starts_stretch = pairs->count % STRETCH == 0;
    struct pair *pair = vector_push(pairs);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        *vector_push(&pair->sides[side].turn_inferences) = 1;
    for (size_t i = 0; i < METRICS; i++) {
        places[i] = starts_stretch ? random_next(&all->random) : places[i] + 1;
        double noise =
            metric_regression(all->metrics[i], all->noise.items[places[i] % all->noise.count]);
        values_set(&pair->sides[SIDE_OLD].values, all->metrics[i], OLD_VALUES[i]);
        values_set(&pair->sides[SIDE_NEW].values, all->metrics[i],
                   OLD_VALUES[i] * (1 + all->changes[i]) * exp(noise));
    }
}

static void judge(struct simulation *all, const pair_list *pairs)
{
    struct observed_side sides[SIDE_COUNT] = {0};
    for (size_t i = 0; i < METRICS; i++)
        side_summary_for(&sides[SIDE_NEW].result, all->metrics[i])->median = OLD_VALUES[i];
    struct case_result judged = {0};
    verdict_judge(&judged, &(struct case_to_judge){.gates = all->gates,
                                                   .declared = &all->declared,
                                                   .new_side = &sides[SIDE_NEW],
                                                   .old_side = &sides[SIDE_OLD],
                                                   .pairs = pairs,
                                                   .false_alarms = DEFAULT_FALSE_ALARMS / CASES});
    all->failed += judged.verdict == VERDICT_FAIL;
    all->passed += judged.verdict == VERDICT_PASS;
    for (size_t i = 0; i < METRICS; i++) {
        const struct comparison *found =
            check_comparison(case_check(&judged, all->metrics[i]->name));
        all->covered += optional_or(found->change_low, -INFINITY) <= all->changes[i] &&
                        all->changes[i] <= optional_or(found->change_high, INFINITY);
    }
    record_release(&case_result_record, &judged);
}

static void simulate_case(struct simulation *all)
{
    pair_list pairs = {0};
    size_t least = change_least_pairs(all->plan.false_alarms) + 1, places[METRICS] = {0};
    while (pairs.count < PAIRS_IN_TIME &&
           (pairs.count < least || test_plan_progress(&all->plan, &pairs).open > 0))
        add_pair(all, &pairs, places);
    judge(all, &pairs);
    all->pairs += (long)pairs.count;
    records_release(&pair_record, &pairs);
}

static void set_up(struct simulation *all, double limit, char **regressions)
{
    all->metrics[0] = &latency_metric;
    all->metrics[1] = metric_declare("energy", "J", LOWER_IS_BETTER, &(struct error){0});
    all->metrics[2] = metric_declare("rate", "img/s", HIGHER_IS_BETTER, &(struct error){0});
    all->gates = json_object();
    gate_turn_off(all->gates, peak_memory_metric.name);
    for (size_t i = 0; i < METRICS; i++) {
        all->changes[i] = metric_regression(all->metrics[i], strtod(regressions[i], NULL));
        json_set_real(json_member_object(all->gates, all->metrics[i]->name), "max_regression",
                      limit);
        if (all->metrics[i]->is_declared)
            *vector_push(&all->declared) = all->metrics[i];
    }
    all->plan = test_plan_for(all->gates, &all->declared, false, DEFAULT_FALSE_ALARMS / CASES);
}

int main(int argc, char **argv)
{
    struct buffer text = {0};
    struct simulation all = {.random = {1}};
    if (argc == 4 + METRICS)
        file_read(argv[1], MIB, &text, &(struct error){0});
    struct span rest = {text.data, text.length};
    for (double percent; span_take_real(&rest, &percent);)
        *vector_push(&all.noise) = log1p(percent / 100);
    buffer_release(&text);
    if (all.noise.count == 0)
        return 2;

    set_up(&all, strtod(argv[3], NULL), argv + 4);
    long runs = strtol(argv[2], NULL, 10);
    for (long run = 0; run < runs; run++) {
        long failed_before = all.failed;
        for (int i = 0; i < CASES; i++)
            simulate_case(&all);
        all.runs_with_a_failure += all.failed > failed_before;
    }
    printf("{\"cases\": %ld, \"runs_with_a_failure\": %ld, \"failed\": %ld, \"passed\": %ld, "
           "\"intervals\": %ld, \"covered\": %ld, \"pairs\": %ld}\n",
           runs * CASES, all.runs_with_a_failure, all.failed, all.passed, runs * CASES * METRICS,
           all.covered, all.pairs);
    free(all.noise.items);
    free(all.declared.items);
    free(all.plan.tests.items);
    json_decref(all.gates);
    return 0;
}
