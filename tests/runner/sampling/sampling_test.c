/* The sampling loops, on launches that take no real time. */
#include "base/random.h"
#include "runner/sampling/alone.h"
#include "runner/sampling/pairs.h"
#include "tests/support/judging.h"
#include "tests/support/unit.h"

#include <stdlib.h>

struct fake_side {
    double time_ns, rate, peak_bytes;
    double prompt_ns;    /* makes it a language model */
    int64_t refill_ns;   /* untimed, before each prompt */
    double launch_noise; /* each launch is off by up to this share */
    double memory_noise;
    size_t fails_at_run; /* from 1; 0 for never */
    size_t slow_every;   /* that inference of a launch takes `slow_factor` times as long; or 0 */
    bool is_slow_by_chance;
    double slow_factor;
    bool sleeps;
    double ramp_ns;             /* each run loses this much, at half speed, while the clocks rise */
    double share_in_slices;     /* of its work that it does when it is paused; 0 for all */
    const double *sample_costs; /* the time of each sample, as a multiple of `time_ns` */
    size_t sample_count;

    size_t from, cycle, turn;
    bool is_running, was_pinned, is_at_prompts;
    double factor;
    size_t starts, runs, slices, inferences;
    size_t ahead, starts_ahead;
    size_t sliced_count, slices_left;
};

struct fake {
    struct fake_side sides[SIDE_COUNT];
    struct optional available_bytes;
    size_t undecided_until; /* launches */
    int64_t now_ns;
    bool were_both_running, excuses_failures;
    struct random random;
    struct run_outcome outcome;
};

static const struct metric *rate_metric(void)
{
    return metric_declare("rate", "img/s", HIGHER_IS_BETTER, &(struct error){0});
}

static int64_t fake_now_ns(void *state)
{
    return ((struct fake *)state)->now_ns;
}

static double noisy_factor(struct fake *fake, double noise)
{
    return 1 + noise * ((double)(random_next(&fake->random) % 2001) / 1000 - 1);
}

static bool fake_start(void *state, enum side which, struct error *error)
{
    (void)error;
    struct fake *fake = state;
    struct fake_side *side = &fake->sides[which];
    ck_assert(!side->is_running);
    side->is_running = true;
    side->starts++;
    side->inferences = side->cycle = 0;
    side->factor = noisy_factor(fake, side->launch_noise);
    fake->were_both_running |= fake->sides[!which].is_running;
    fake->now_ns += 10 * NS_PER_MS;
    return true;
}

static bool fake_start_ahead(void *state, enum side which, size_t inferences, struct error *error)
{
    (void)error;
    struct fake_side *side = &((struct fake *)state)->sides[which];
    ck_assert(!side->is_running && inferences > 0);
    side->ahead = inferences;
    side->starts_ahead++;
    return true;
}

static double next_time_ns(struct fake *fake, struct fake_side *side)
{
    size_t number = side->is_slow_by_chance ? random_next(&fake->random) : ++side->inferences;
    bool is_slow = side->slow_every > 0 && number % side->slow_every == 0;
    size_t position = side->cycle > 0 ? side->from + side->turn++ % side->cycle : 0;
    return (side->is_at_prompts ? side->prompt_ns : side->time_ns) * side->factor *
           (side->sample_count > 0 ? side->sample_costs[position % side->sample_count] : 1) *
           (is_slow ? side->slow_factor : 1);
}

static const struct run_outcome *fake_run(void *state, enum side which, struct run_order order,
                                          struct error *error)
{
    struct fake *fake = state;
    struct fake_side *side = &fake->sides[which];
    ck_assert(side->is_running);
    ck_assert(side->ahead == 0 ||
              (order.least == (int64_t)side->ahead && order.most == order.least));
    side->ahead = 0;
    if (++side->runs == side->fails_at_run) {
        fail_system(error, "it crashed");
        return NULL;
    }
    struct run_outcome *outcome = &fake->outcome;
    values_release(&outcome->values);
    *outcome = (struct run_outcome){.peak_bytes =
                                        side->peak_bytes * noisy_factor(fake, side->memory_noise),
                                    .available_bytes = fake->available_bytes,
                                    .sample_count = side->sample_count};
    double ramp_ns = side->ramp_ns;
    for (int64_t count = 0; count < order.most &&
                            (count < order.least || outcome->duration_ns < (double)order.time_ns);
         count++) {
        double time_ns = next_time_ns(fake, side), lost_ns = fmin(time_ns, ramp_ns);
        time_ns += lost_ns;
        ramp_ns -= lost_ns;
        *vector_push(values_for(&outcome->values, &latency_metric)) = time_ns;
        if (side->prompt_ns > 0)
            *vector_push(values_for(&outcome->values,
                                    side->is_at_prompts ? &prefill_metric : &decode_metric)) =
                1e9 / time_ns;
        if (side->rate > 0)
            *vector_push(values_for(&outcome->values, rate_metric())) = side->rate;
        outcome->duration_ns += time_ns;
        fake->now_ns += side->is_at_prompts ? side->refill_ns : 0;
    }
    int64_t elapsed_ns = (int64_t)outcome->duration_ns;
    outcome->usage = (struct run_usage){.elapsed_ns = elapsed_ns,
                                        .on_cpu_ns = side->sleeps ? elapsed_ns / 2 : elapsed_ns};
    fake->now_ns += elapsed_ns;
    return outcome;
}

/* Each run takes three slices, and all its time passes in the last. */
static const struct run_outcome *fake_run_slice(void *state, enum side which,
                                                struct slice_order order, struct error *error)
{
    static const struct run_outcome paused = {.is_paused = true};
    struct fake_side *side = &((struct fake *)state)->sides[which];
    size_t count = (size_t)order.count;
    ck_assert((count > 0) == (side->slices_left == 0));
    side->slices++;
    side->sliced_count = count > 0 ? count : side->sliced_count;
    side->slices_left = count > 0 ? 2 : side->slices_left - 1;
    if (side->slices_left > 0)
        return &paused;
    side->factor *= side->share_in_slices > 0 ? side->share_in_slices : 1;
    int64_t all = (int64_t)side->sliced_count;
    return fake_run(state, which, (struct run_order){all, 0, all}, error);
}

static void fake_stay_on(void *state, enum side which, int cpu)
{
    (void)cpu;
    ((struct fake *)state)->sides[which].was_pinned = true;
}

static void fake_turn_to_prompts(void *state, enum side which)
{
    struct fake_side *side = &((struct fake *)state)->sides[which];
    ck_assert_uint_eq(side->slices_left, 0);
    side->is_at_prompts = true;
}

static void fake_rotate(void *state, enum side which, size_t from, size_t cycle)
{
    struct fake_side *side = &((struct fake *)state)->sides[which];
    ck_assert_uint_eq(side->slices_left, 0);
    side->from = from;
    side->cycle = cycle;
    side->turn = 0;
}

static void fake_stop(void *state, enum side which)
{
    struct fake_side *side = &((struct fake *)state)->sides[which];
    side->is_running = side->is_at_prompts = false;
    side->slices_left = 0;
}

static bool fake_attempt(void *state, round_of_launches *round, void *context, struct error *error)
{
    (void)state;
    return round(context, error);
}

static bool fake_has_check(void *state, enum status status)
{
    const struct fake *fake = state;
    return status == STATUS_FAIL ? !fake->excuses_failures
                                 : fake->sides[SIDE_NEW].starts < fake->undecided_until;
}

static const struct launcher fake_launcher = {fake_now_ns,
                                              fake_start,
                                              fake_start_ahead,
                                              fake_run,
                                              fake_run_slice,
                                              fake_stay_on,
                                              fake_turn_to_prompts,
                                              fake_stop,
                                              fake_attempt,
                                              fake_has_check,
                                              fake_rotate,
                                              NULL,
                                              NULL};

static struct fake fake_of(double new_ns, double old_ns)
{
    return (struct fake){
        .sides = {{.time_ns = new_ns, .peak_bytes = 1e8}, {.time_ns = old_ns, .peak_bytes = 1e8}}};
}

/* `settings` has only the times, and `side_count` if that is 1. NULL on failure. */
static const struct case_samples *sample(struct fake *fake, struct sampler settings)
{
    const struct metric *metrics[] = {&latency_metric, rate_metric()},
                        *of_tokens[] = {&latency_metric, &prefill_metric, &decode_metric};
    bool has_rate = fake->sides[SIDE_NEW].rate > 0;
    struct sampler sampler = settings;
    sampler.launcher = &fake_launcher;
    sampler.state = fake;
    sampler.label = "case";
    for (enum side side = 0; side < SIDE_COUNT; side++)
        sampler.traits[side] =
            (struct side_traits){.stays_loaded = !has_rate,
                                 .can_pause = !has_rate && fake->sides[side].ramp_ns == 0,
                                 .has_one_thread = true,
                                 .timeout_ns = 300 * NS_PER_S};
    sampler.metrics = (metric_list){.items = metrics, .count = 1 + has_rate};
    sampler.has_prompts = fake->sides[SIDE_NEW].prompt_ns > 0;
    if (sampler.has_prompts)
        sampler.metrics = (metric_list){.items = of_tokens, .count = COUNT_OF(of_tokens)};
    sampler.plan = test_plan_for(NULL, &(metric_list){.items = metrics + 1, .count = has_rate},
                                 sampler.has_prompts, DEFAULT_FALSE_ALARMS);
    sampler.may_take_turns = true;
    sampler.samples = stored_record(&case_samples_record, "{}");
    struct error error = {0};
    bool sampled = (settings.side_count == 1 ? alone_sample : pairs_sample)(&sampler, &error);
    ck_assert(sampled == !error.kind);
    ck_assert(!fake->sides[SIDE_NEW].is_running && !fake->sides[SIDE_OLD].is_running);
    free(sampler.plan.tests.items);
    values_release(&fake->outcome.values);
    return sampled ? sampler.samples : NULL;
}

static double change_in(const struct case_samples *samples, const struct metric *metric)
{
    struct paired_values values = paired_values(&samples->pairs, metric);
    ck_assert_uint_eq(values.log_ratios.count, samples->pairs.count);
    double change = change_of_value(metric, change_from_pairs(values.log_ratios.items,
                                                              values.log_ratios.count, 0.01))
                        .estimate;
    paired_values_release(&values);
    return change;
}

static enum status status_of_latency(const struct case_samples *samples)
{
    struct observed_side *side =
        observed_side("{'metrics': {'latency_ns': {'median': 1}}}", (struct evidence){0});
    return case_check(judged_case((struct case_to_judge){
                          .new_side = side, .old_side = side, .pairs = &samples->pairs}),
                      "latency")
        ->status;
}

static const double clear_changes[] = {0, 0.1, -0.5};

TEST_EACH(a_clear_answer_ends_sampling_long_before_its_time, clear_changes)
{
    struct fake fake = fake_of(2e6 * (1 + clear_changes[row]), 2e6);
    const struct case_samples *samples = sample(&fake, (struct sampler){0});
    ck_assert_uint_le(samples->pairs.count, 12);
    ck_assert_uint_eq(fake.sides[SIDE_OLD].starts, samples->pairs.count);
    ck_assert_double_eq_tol(change_in(samples, &latency_metric), clear_changes[row], 1e-4);
    ck_assert(fake.were_both_running);
}

static const double ragged[] = {1, 0.1, 3, 0.5, 9, 0.2, 2};

static struct fake fake_with_samples(double new_ns, double old_ns, const double *new_costs)
{
    struct fake fake = fake_of(new_ns, old_ns);
    fake.sides[SIDE_NEW].sample_costs = new_costs;
    fake.sides[SIDE_OLD].sample_costs = ragged;
    fake.sides[SIDE_NEW].sample_count = fake.sides[SIDE_OLD].sample_count = COUNT_OF(ragged);
    return fake;
}

/* In runs, in slices, and so slow that launches only warm up. */
static const double times_with_samples[] = {0.1e6, 4e6, 60e6};

TEST_EACH(samples_of_all_sizes_add_no_noise_to_a_pair, times_with_samples)
{
    struct fake fake =
        fake_with_samples(1.1 * times_with_samples[row], times_with_samples[row], ragged);
    struct paired_values values =
        paired_values(&sample(&fake, (struct sampler){0})->pairs, &latency_metric);
    ck_assert_uint_gt(values.log_ratios.count, 2);
    for (size_t i = 0; i < values.log_ratios.count; i++)
        ck_assert_double_eq_tol(values.log_ratios.items[i], log(1.1), 1e-3);
    paired_values_release(&values);
}

TEST_EACH(a_slowdown_on_one_sample_fails, times_with_samples)
{
    static const double one_slower[] = {1, 0.1, 3, 0.5, 12, 0.2, 2};
    struct fake fake =
        fake_with_samples(times_with_samples[row], times_with_samples[row], one_slower);
    ck_assert_int_eq(status_of_latency(sample(&fake, (struct sampler){0})), STATUS_FAIL);
}

TEST_EACH(a_launch_alone_has_the_mean_of_its_samples_at_any_speed, times_with_samples)
{
    struct fake fake = fake_with_samples(times_with_samples[row], 0, ragged);
    const launch_samples *launches =
        &sample(&fake, (struct sampler){.side_count = 1})->launches[SIDE_NEW];
    for (size_t i = 0; i < launches->count; i++) {
        series times = steady_values(&launches->items[i], &latency_metric);
        ck_assert_double_eq_tol(stats_mean(times.items, times.count) / times_with_samples[row],
                                stats_mean(ragged, COUNT_OF(ragged)), 1e-3);
    }
}

TEST(a_slow_model_that_gained_is_sampled_until_that_can_be_stated)
{
    struct fake fake = fake_of(400e6, 800e6);
    const struct case_samples *samples = sample(&fake, (struct sampler){0});
    ck_assert_uint_eq(samples->pairs.count, change_least_pairs(DEFAULT_FALSE_ALARMS / 2));
}

TEST(an_open_question_is_sampled_until_the_time_is_up_and_no_longer)
{
    struct fake fake = fake_of(2.06e6, 2e6);
    fake.sides[SIDE_NEW].launch_noise = 0.2;
    sample(&fake, (struct sampler){.max_time_ns = 8 * NS_PER_S});
    ck_assert_int_gt(fake.now_ns, 7 * NS_PER_S);
    ck_assert_int_le(fake.now_ns, 8 * NS_PER_S + 100 * NS_PER_MS);
}

TEST(noisy_memory_keeps_sampling_though_latency_is_clear)
{
    struct fake fake = fake_of(2e6, 2e6);
    fake.sides[SIDE_NEW].peak_bytes *= 1.05;
    fake.sides[SIDE_NEW].memory_noise = 0.2;
    sample(&fake, (struct sampler){.max_time_ns = 8 * NS_PER_S});
    ck_assert_int_gt(fake.now_ns, 5 * NS_PER_S);
}

TEST(a_change_that_surely_sits_at_its_limit_ends_sampling_with_a_warning)
{
    struct fake fake = fake_of(2.06e6, 2e6);
    fake.sides[SIDE_NEW].launch_noise = 0.001;
    const struct case_samples *samples = sample(&fake, (struct sampler){0});
    ck_assert_uint_le(samples->pairs.count, 12);
    ck_assert_int_eq(status_of_latency(samples), STATUS_WARN);
}

TEST(a_failure_cuts_the_other_metrics_short_unless_the_judge_excuses_it)
{
    for (int is_excused = 0; is_excused < 2; is_excused++) {
        struct fake fake = fake_of(3e6, 2e6);
        fake.sides[SIDE_NEW].peak_bytes *= 1.05;
        fake.sides[SIDE_NEW].memory_noise = 0.2;
        fake.excuses_failures = is_excused;
        ck_assert((sample(&fake, (struct sampler){0})->pairs.count > 20) == is_excused);
    }
}

TEST(a_budget_is_held_against_inferences_that_were_not_sliced)
{
    struct fake fake = fake_of(80e6, 80e6);
    fake.sides[SIDE_NEW].share_in_slices = fake.sides[SIDE_OLD].share_in_slices = 1.3;
    const launch_samples *launches =
        &sample(&fake, (struct sampler){.has_time_budget = true})->launches[SIDE_NEW];
    ck_assert_uint_gt(fake.sides[SIDE_NEW].slices, 0);
    for (size_t i = 0; i < launches->count; i++) {
        const series *times = values_of(&launches->items[i].values, &latency_metric);
        ck_assert_uint_ge(times->count, 3);
        ck_assert_double_eq(stats_quantile(times->items, times->count, 1), 80e6);
    }
}

TEST(min_time_outlasts_a_clear_answer)
{
    struct fake fake = fake_of(2e6, 2e6);
    sample(&fake, (struct sampler){.min_time_ns = 9 * NS_PER_S});
    ck_assert_int_ge(fake.now_ns, 9 * NS_PER_S);
}

TEST(a_declared_rate_comes_from_the_same_launches)
{
    struct fake fake = fake_of(50e6, 50e6);
    fake.sides[SIDE_NEW].rate = 0.45;
    fake.sides[SIDE_OLD].rate = 0.5;
    const struct case_samples *samples = sample(&fake, (struct sampler){0});
    ck_assert_double_eq_tol(change_in(samples, rate_metric()), -0.1, 1e-9);
    ck_assert_double_eq_tol(change_in(samples, &latency_metric), 0, 1e-9);
    ck_assert_uint_eq(samples->launches[SIDE_NEW].count, fake.sides[SIDE_NEW].runs);
}

TEST(sides_that_do_not_fit_in_memory_never_run_together)
{
    struct fake fake = fake_of(2.2e6, 2e6);
    fake.available_bytes = optional_of(0);
    ck_assert_double_eq_tol(change_in(sample(&fake, (struct sampler){0}), &latency_metric), 0.1,
                            1e-4);
    ck_assert(!fake.were_both_running);
}

TEST(a_failure_in_any_run_of_either_side_fails_the_sampling)
{
    for (size_t run = 1; run <= 60; run++) {
        struct fake fake = run > 20 ? fake_of(1e6, 1e6) : fake_of(2e6, 2e6);
        fake.sides[run % 2].fails_at_run = run;
        ck_assert_ptr_null(sample(&fake, (struct sampler){0}));
    }
}

static const struct {
    double time_ns;
    size_t every;
    double factor;
} uneven[] = {{2e6, 4, 2.5}, {80e6, 4, 2.5}, {800e6, 4, 2.5},
              {2e6, 20, 3},  {19e6, 20, 3},  {0.05e6, 500, 51}};

TEST_EACH(a_slowdown_of_some_inferences_fails, uneven)
{
    struct fake fake = fake_of(uneven[row].time_ns, uneven[row].time_ns);
    fake.sides[SIDE_NEW].slow_every = uneven[row].every;
    fake.sides[SIDE_NEW].slow_factor = uneven[row].factor;
    ck_assert_int_eq(status_of_latency(sample(&fake, (struct sampler){0})), STATUS_FAIL);
}

TEST(slow_inferences_that_come_by_chance_seldom_pass)
{
    size_t passes = 0, failures = 0;
    for (uint64_t seed = 1; seed <= 50; seed++) {
        struct fake fake = fake_of(10e6, 10e6);
        fake.random.state = seed;
        fake.sides[SIDE_NEW].slow_every = 20;
        fake.sides[SIDE_NEW].slow_factor = 3;
        fake.sides[SIDE_NEW].is_slow_by_chance = true;
        enum status status = status_of_latency(sample(&fake, (struct sampler){0}));
        passes += status == STATUS_PASS || status == STATUS_WARN;
        failures += status == STATUS_FAIL;
    }
    ck_assert_uint_le(passes, 2);
    ck_assert_uint_ge(failures, 45);
}

static const struct {
    double new_ns, old_ns;
    int64_t max_time_ns;
    enum status status;
    size_t pairs;
    int64_t within_s;
} slow_models[] = {
    {80e6, 80e6, 0, STATUS_PASS, 6, 7},
    {85e6, 80e6, 0, STATUS_FAIL, 9, 10},
    {850e6, 800e6, 0, STATUS_FAIL, 9, 40},
    {800e6, 200e6, 30 * NS_PER_S, STATUS_FAIL, 9, 25},
};

TEST_EACH(a_slow_model_stops_at_the_fewest_pairs, slow_models)
{
    struct fake fake = fake_of(slow_models[row].new_ns, slow_models[row].old_ns);
    const struct case_samples *samples =
        sample(&fake, (struct sampler){.max_time_ns = slow_models[row].max_time_ns});
    ck_assert_int_eq(status_of_latency(samples), slow_models[row].status);
    ck_assert_uint_eq(samples->pairs.count, slow_models[row].pairs);
    ck_assert_int_le(fake.now_ns, slow_models[row].within_s * NS_PER_S);
}

static const struct {
    double time_ns;
    bool sleeps, is_sliced, is_pinned;
} ways[] = {{80e6, false, true, true},
            {5e6, false, true, true},
            {80e6, true, false, false},
            {1e6, false, false, true}};

TEST_EACH(only_work_that_is_bound_by_the_cpu_is_sliced_or_pinned, ways)
{
    struct fake fake = fake_of(ways[row].time_ns, ways[row].time_ns);
    fake.sides[SIDE_OLD].sleeps = ways[row].sleeps;
    sample(&fake, (struct sampler){0});
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        ck_assert((fake.sides[side].slices > 0) == ways[row].is_sliced);
        ck_assert(fake.sides[side].was_pinned == ways[row].is_pinned);
    }
}

static const struct {
    double time_ns;
    bool may, fit, do_so;
} starts[] = {{80e6, true, true, true},
              {80e6, false, true, false},
              {80e6, true, false, false},
              {5e6, true, true, false}};

TEST_EACH(slow_models_start_together_once_they_are_known_to_fit, starts)
{
    struct fake fake = fake_of(starts[row].time_ns, starts[row].time_ns);
    if (!starts[row].fit)
        fake.available_bytes = optional_of(0);
    size_t pairs =
        sample(&fake, (struct sampler){.may_start_together = starts[row].may})->pairs.count;
    ck_assert_uint_eq(fake.sides[SIDE_NEW].starts_ahead + fake.sides[SIDE_OLD].starts_ahead,
                      starts[row].do_so ? pairs - 1 : 0);
}

static struct fake governed(double new_ns, double old_ns)
{
    struct fake fake = fake_of(new_ns, old_ns);
    fake.sides[SIDE_NEW].ramp_ns = fake.sides[SIDE_OLD].ramp_ns = 15e6;
    return fake;
}

static const double governed_ns[] = {20e6, 60e6, 150e6};

TEST_EACH(a_governor_hides_part_of_a_change_from_short_turns_only, governed_ns)
{
    for (int is_long = 0; is_long < 2; is_long++) {
        struct fake fake = governed(1.1 * governed_ns[row], governed_ns[row]);
        double change = change_in(sample(&fake, (struct sampler){.needs_long_turns = is_long}),
                                  &latency_metric);
        if (is_long)
            ck_assert_double_eq_tol(change, 0.1, 1e-4);
        else
            ck_assert_double_lt(change, 0.095);
    }
}

static const double quick_ns[] = {50e3, 2e6};

TEST_EACH(a_quick_model_fills_a_long_turn, quick_ns)
{
    struct fake fake = governed(quick_ns[row], quick_ns[row]);
    const pair_list *pairs = &sample(&fake, (struct sampler){.needs_long_turns = true})->pairs;
    const series *counts = &pairs->items[pairs->count - 1].sides[SIDE_NEW].turn_inferences;
    ck_assert_uint_ge(counts->count, 2);
    ck_assert_double_ge(stats_quantile(counts->items, counts->count, 0) * quick_ns[row], 50e6);
}

static const size_t slow_periods[] = {2, 3, 4, 5};

TEST_EACH(a_lead_in_does_not_swallow_an_inference_that_is_slow_in_step_with_it, slow_periods)
{
    struct fake fake = governed(60e6, 60e6);
    fake.sides[SIDE_NEW].slow_every = slow_periods[row];
    fake.sides[SIDE_NEW].slow_factor = 2;
    ck_assert_int_eq(status_of_latency(sample(&fake, (struct sampler){.needs_long_turns = true})),
                     STATUS_FAIL);
}

TEST(long_turns_keep_to_a_short_max_time)
{
    struct fake fake = governed(2.06e6, 2e6);
    fake.sides[SIDE_NEW].launch_noise = 0.2;
    struct sampler settings = {.needs_long_turns = true, .max_time_ns = 3 * NS_PER_S};
    ck_assert_uint_ge(sample(&fake, settings)->pairs.count, 6);
    ck_assert_int_le(fake.now_ns, 3 * NS_PER_S + 100 * NS_PER_MS);
}

TEST(a_model_that_spins_until_a_deadline_gains_nothing_from_pauses)
{
    struct fake fake = fake_of(90e6, 80e6);
    fake.sides[SIDE_NEW].share_in_slices = 0.5;
    const struct case_samples *samples = sample(&fake, (struct sampler){0});
    struct paired_values values = paired_values(&samples->pairs, &latency_metric);
    ck_assert_double_gt(stats_quantile(values.log_ratios.items, values.log_ratios.count, 0), 0.1);
    paired_values_release(&values);
}

static const struct {
    double token_ns, prompt_ns;
    bool fit_together;
} language_models[] = {{1e6, 20e6, true}, {80e6, 2e9, true}, {80e6, 2e9, false}};

TEST_EACH(tokens_and_prompts_are_measured_apart_in_the_same_launches, language_models)
{
    struct fake fake = fake_of(language_models[row].token_ns, language_models[row].token_ns);
    fake.sides[SIDE_OLD].prompt_ns = language_models[row].prompt_ns;
    fake.sides[SIDE_NEW].prompt_ns = 1.25 * language_models[row].prompt_ns;
    if (!language_models[row].fit_together)
        fake.available_bytes = optional_of(0);
    const struct case_samples *samples = sample(&fake, (struct sampler){0});
    ck_assert_double_eq_tol(change_in(samples, &prefill_metric), -0.2, 1e-6);
    ck_assert_double_eq_tol(change_in(samples, &decode_metric), 0, 1e-6);
    ck_assert_double_eq_tol(change_in(samples, &latency_metric), 0, 1e-6);
    ck_assert_uint_eq(fake.sides[SIDE_NEW].starts, samples->pairs.count);
    ck_assert_uint_le(samples->pairs.count, 11);
}

TEST(a_cache_that_must_be_filled_for_each_prompt_counts_against_the_time)
{
    struct fake fake = fake_of(2e6, 2e6);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        fake.sides[side].prompt_ns = 5e6;
        fake.sides[side].refill_ns = NS_PER_S;
    }
    ck_assert_uint_ge(sample(&fake, (struct sampler){.max_time_ns = 20 * NS_PER_S})->pairs.count,
                      6);
    ck_assert_int_le(fake.now_ns, 20 * NS_PER_S);
}

static const size_t lone_launches[][2] = {{0, 10}, {25, 25}, {1000, 60}};

TEST_EACH(a_side_alone_is_launched_until_its_checks_are_decided, lone_launches)
{
    struct fake fake = fake_of(2e6, 0);
    fake.undecided_until = lone_launches[row][0];
    const struct case_samples *samples = sample(&fake, (struct sampler){.side_count = 1});
    ck_assert_uint_eq(samples->launches[SIDE_NEW].count, lone_launches[row][1]);
    ck_assert_uint_eq(fake.sides[SIDE_OLD].starts, 0);
}
