/* The sampling loops, on launches that take no real time. */
#include "base/random.h"
#include "runner/sampling/alone.h"
#include "runner/sampling/pairs.h"
#include "tests/support/judging.h"
#include "tests/support/unit.h"

#include <stdlib.h>

struct fake_side {
    double time_ns, rate, peak_bytes;
    double launch_noise; /* each launch is off by up to this share */
    size_t fails_at_run; /* from 1; 0 for never */
    bool is_running;
    double factor;
    size_t starts, runs;
};

struct fake {
    struct fake_side sides[SIDE_COUNT];
    double available_bytes;
    size_t undecided_until; /* launches */
    int64_t now_ns;
    bool were_both_running;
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

static bool fake_start(void *state, enum side which, struct error *error)
{
    (void)error;
    struct fake *fake = state;
    struct fake_side *side = &fake->sides[which];
    ck_assert(!side->is_running);
    side->is_running = true;
    side->starts++;
    side->factor =
        1 + side->launch_noise * ((double)(random_next(&fake->random) % 2001) / 1000 - 1);
    fake->were_both_running |= fake->sides[!which].is_running;
    fake->now_ns += 10 * NS_PER_MS;
    return true;
}

static const struct run_outcome *fake_run(void *state, enum side which, struct run_order order,
                                          struct error *error)
{
    struct fake *fake = state;
    struct fake_side *side = &fake->sides[which];
    ck_assert(side->is_running);
    if (++side->runs == side->fails_at_run) {
        fail_system(error, "it crashed");
        return NULL;
    }
    struct run_outcome *outcome = &fake->outcome;
    values_release(&outcome->values);
    *outcome = (struct run_outcome){.peak_bytes = side->peak_bytes,
                                    .available_bytes = fake->available_bytes};
    for (int64_t count = 0; count < order.most &&
                            (count < order.least || outcome->duration_ns < (double)order.time_ns);
         count++) {
        *vector_push(values_for(&outcome->values, &latency_metric)) = side->time_ns * side->factor;
        if (side->rate > 0)
            *vector_push(values_for(&outcome->values, rate_metric())) = side->rate;
        outcome->duration_ns += side->time_ns * side->factor;
    }
    fake->now_ns += (int64_t)outcome->duration_ns;
    return outcome;
}

static void fake_stop(void *state, enum side which)
{
    ((struct fake *)state)->sides[which].is_running = false;
}

static bool fake_attempt(void *state, round_of_launches *round, void *context, struct error *error)
{
    (void)state;
    return round(context, error);
}

static bool fake_is_undecided(void *state)
{
    const struct fake *fake = state;
    return fake->sides[SIDE_NEW].starts < fake->undecided_until;
}

static const struct launcher fake_launcher = {fake_now_ns, fake_start,   fake_run,
                                              fake_stop,   fake_attempt, fake_is_undecided};

static struct fake fake_of(double new_ns, double old_ns)
{
    return (struct fake){
        .sides = {{.time_ns = new_ns, .peak_bytes = 1e8}, {.time_ns = old_ns, .peak_bytes = 1e8}}};
}

/* `settings` has only the times, and `side_count` if that is 1. NULL on failure. */
static const struct case_samples *sample(struct fake *fake, struct sampler settings)
{
    const struct metric *metrics[] = {&latency_metric, rate_metric()};
    bool has_rate = fake->sides[SIDE_NEW].rate > 0;
    struct sampler sampler = settings;
    sampler.launcher = &fake_launcher;
    sampler.state = fake;
    sampler.label = "case";
    for (enum side side = 0; side < SIDE_COUNT; side++)
        sampler.traits[side] =
            (struct side_traits){.stays_loaded = !has_rate, .timeout_ns = 300 * NS_PER_S};
    sampler.metrics = (metric_list){.items = metrics, .count = 1 + has_rate};
    sampler.plan = test_plan_for(NULL, &(metric_list){.items = metrics + 1, .count = has_rate},
                                 DEFAULT_FALSE_ALARMS);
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

TEST(an_open_question_is_sampled_until_the_time_is_up_and_no_longer)
{
    struct fake fake = fake_of(2.06e6, 2e6);
    fake.sides[SIDE_NEW].launch_noise = 0.2;
    sample(&fake, (struct sampler){.max_time_ns = 8 * NS_PER_S});
    ck_assert_int_gt(fake.now_ns, 7 * NS_PER_S);
    ck_assert_int_le(fake.now_ns, 8 * NS_PER_S + 100 * NS_PER_MS);
}

TEST(memory_at_its_limit_keeps_sampling_though_latency_is_clear)
{
    struct fake fake = fake_of(2e6, 2e6);
    fake.sides[SIDE_NEW].peak_bytes *= 1.0502;
    sample(&fake, (struct sampler){.max_time_ns = 8 * NS_PER_S});
    ck_assert_int_gt(fake.now_ns, 5 * NS_PER_S);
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
    fake.available_bytes = 1e8;
    ck_assert_double_eq_tol(change_in(sample(&fake, (struct sampler){0}), &latency_metric), 0.1,
                            1e-4);
    ck_assert(!fake.were_both_running);
}

TEST(a_failure_in_any_run_of_either_side_fails_the_sampling)
{
    for (size_t run = 1; run <= 60; run++) {
        struct fake fake = fake_of(2e6, 2e6);
        fake.sides[run % 2].fails_at_run = run;
        ck_assert_ptr_null(sample(&fake, (struct sampler){0}));
    }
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
