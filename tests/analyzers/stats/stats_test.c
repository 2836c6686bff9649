#include "analyzers/stats/change.h"
#include "analyzers/stats/shape.h"
#include "base/random.h"
#include "tests/support/unit.h"

#include <math.h>

static double normal(struct random *random)
{
    double radius = sqrt(-2 * log(1 - random_unit(random)));
    return radius * cos(2 * M_PI * random_unit(random));
}

/* One launch in ten is disturbed, on either side. */
static double disturbed(struct random *random)
{
    double scale = random_unit(random) < 0.1 ? 10 : 1;
    return scale * normal(random);
}

TEST(summarises_without_reordering)
{
    double values[] = {9, 2, 4, 4, 7, 5, 5, 4};
    ck_assert_double_eq(stats_mean(values, 8), 5);
    ck_assert_double_eq_tol(stats_deviation(values, 8), sqrt(32.0 / 7), 1e-12);
    ck_assert_double_eq(stats_median(values, 8), 4.5);
    ck_assert_double_eq(stats_quantile(values, 8, 0), 2);
    ck_assert_double_eq_tol(stats_quantile(values, 8, 0.9), 7.6, 1e-12);
    ck_assert_double_eq(stats_quantile(values, 8, 1), 9);
    ck_assert_double_eq(values[0], 9);
}

TEST(summaries_of_nothing_are_zero)
{
    ck_assert_double_eq(stats_mean(NULL, 0), 0);
    ck_assert_double_eq(stats_median(NULL, 0), 0);
    ck_assert_double_eq(stats_deviation((double[]){3}, 1), 0);
}

/* Probability, degrees of freedom, and the value in printed tables. */
static const double t_table[][3] = {
    {0.975, 1, 12.706},  {0.975, 10, 2.228}, {0.975, 1000, 1.962},
    {0.9995, 1, 636.62}, {0.9995, 4, 8.610}, {0.9995, 30, 3.646},
};

TEST_EACH(t_quantiles_match_the_tables, t_table)
{
    ck_assert_double_eq_tol(stats_t_quantile(t_table[row][0], t_table[row][1]) / t_table[row][2], 1,
                            5e-4);
}

enum { TRIALS = 1000, LOOKS = 60 };
static const double FALSE_ALARMS = 0.01;

/* One pair in ten is off by as much as a preempted launch, either way. */
static double wild(struct random *random)
{
    return normal(random) * (random_unit(random) < 0.1 ? 70 : 1);
}

static const struct {
    double (*noise)(struct random *random);
    double scale, truth;
} worlds[] = {{normal, 0.01, 0}, {normal, 0.2, 0.5}, {wild, 0.01, 0.03}, {normal, 0.05, -0.3}};

TEST_EACH(the_interval_holds_the_truth_at_every_count_at_once, worlds)
{
    struct random random = {(uint64_t)row};
    double truth = worlds[row].truth;
    int too_high = 0, too_low = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double ratios[LOOKS];
        size_t count = 0;
        do {
            ratios[count++] = log1p(truth) + worlds[row].scale * worlds[row].noise(&random);
        } while (count < LOOKS && !change_is_decided(ratios, count, truth, FALSE_ALARMS));
        struct change change = change_from_pairs(ratios, count, FALSE_ALARMS);
        too_high += change.low > truth;
        too_low += change.high < truth;
    }
    ck_assert_double_le(too_high, TRIALS * FALSE_ALARMS);
    ck_assert_double_le(too_low, TRIALS * FALSE_PASSES);
}

static const struct {
    double truth;
    bool fails;
    double (*noise)(struct random *random);
    size_t enough;
} clear_cases[] = {{0.06, true, normal, 20},
                   {0, false, normal, 20},
                   {0.06, true, wild, LOOKS},
                   {0, false, wild, LOOKS}};

TEST_EACH(a_clear_case_is_decided_soon_and_rightly, clear_cases)
{
    struct random random = {7};
    for (int trial = 0; trial < TRIALS; trial++) {
        double ratios[LOOKS];
        size_t count = 0;
        do {
            ratios[count++] =
                log1p(clear_cases[row].truth) + 0.01 * clear_cases[row].noise(&random);
        } while (count < clear_cases[row].enough &&
                 !change_is_decided(ratios, count, 0.03, FALSE_ALARMS));
        struct change change = change_from_pairs(ratios, count, FALSE_ALARMS);
        ck_assert(clear_cases[row].fails ? change.low > 0.03 : change.high <= 0.03);
    }
}

TEST(too_few_samples_decide_nothing_however_well_they_agree)
{
    double same[LOOKS];
    for (size_t i = 0; i < LOOKS; i++)
        same[i] = 9;
    size_t alone = change_least_pairs(FALSE_ALARMS),
           in_a_farm = change_least_pairs(FALSE_ALARMS / 240);
    ck_assert(!change_is_decided(same, alone - 1, 0.03, FALSE_ALARMS));
    ck_assert(change_is_decided(same, alone, 0.03, FALSE_ALARMS));
    ck_assert(!change_is_decided(same, in_a_farm - 1, 0.03, FALSE_ALARMS / 240));
    ck_assert_uint_gt(in_a_farm, alone);
    ck_assert(
        isinf(change_from_stored(&(series){same, 1, 0}, &(series){same, 5, 0}, FALSE_ALARMS).low));
    ck_assert(isinf(change_from_stored(&(series){same, 5, 0}, &(series){0}, FALSE_ALARMS).low));
}

TEST(the_pairs_said_to_be_needed_decide_about_half_the_time)
{
    struct random random = {3};
    double ratios[MOST_PAIRS];
    for (size_t i = 0; i < 200; i++)
        ratios[i] = 0.02 * normal(&random);
    size_t needed = change_pairs_needed(ratios, 200, 0.02, 0.01, FALSE_ALARMS);
    int decided = 0;
    for (int trial = 0; trial < 200; trial++) {
        size_t count = 0;
        do {
            ratios[count++] = log1p(0.02) + 0.02 * normal(&random);
        } while (count <= needed && !change_is_decided(ratios, count, 0.01, FALSE_ALARMS));
        decided += count <= needed;
    }
    ck_assert_msg(decided > 50 && decided < 150, "%d of 200 with %zu pairs", decided, needed);
    ck_assert_uint_gt(change_pairs_needed(ratios, 20, 0.01, 0.01, FALSE_ALARMS), MOST_PAIRS);
}

TEST(steady_noise_has_neither_two_modes_nor_a_drift)
{
    struct random random = {5};
    int flagged = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double times[LOOKS];
        size_t count = 10 + (size_t)trial % 50;
        for (size_t i = 0; i < count; i++)
            times[i] = 1e6 * exp(0.05 * (trial % 2 ? normal : disturbed)(&random));
        flagged +=
            shape_drift(times, count) != 0 || shape_has_two_modes(times, count, &(struct modes){0});
    }
    ck_assert_int_le(flagged, TRIALS / 100);
}

struct machine {
    double drift, jitter; /* between runs, and between the launches of one */
    size_t runs;
};

static struct change against_stored(struct machine machine, double factor, struct random *random)
{
    double launches[7], medians[20];
    for (size_t run = 0; run <= machine.runs; run++) {
        double level = 1e6 * exp(machine.drift * normal(random));
        for (size_t i = 0; i < COUNT_OF(launches); i++)
            launches[i] =
                level * exp(machine.jitter * normal(random)) * (run == machine.runs ? factor : 1);
        medians[run] = stats_median(launches, COUNT_OF(launches));
    }
    return change_from_stored(&(series){launches, COUNT_OF(launches), 0},
                              &(series){medians, machine.runs, 0}, FALSE_ALARMS);
}

static const struct machine machines[] = {{0.05, 0.005, 5}, {0, 0.05, 1}, {0.03, 0.03, 15}};

TEST_EACH(a_stored_baseline_allows_for_drift_yet_sees_a_doubling, machines)
{
    struct random random = {11};
    int misses = 0, too_low = 0, seen = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct change change = against_stored(machines[row], 1, &random);
        misses += change.low > 0;
        too_low += change.high < 0;
    }
    for (int trial = 0; trial < 100; trial++)
        seen += against_stored(machines[row], 2, &random).low > 0.03;
    ck_assert_double_le(too_low, TRIALS * FALSE_PASSES);
    /* One in two thousand is expected. */
    ck_assert_int_lt(misses, 5);
    ck_assert_int_ge(seen, 80);
}

static const size_t slow_starts[] = {1, 3, 10, 40};

TEST_EACH(finds_the_end_of_a_slow_start, slow_starts)
{
    struct random random = {3};
    for (int trial = 0; trial < 200; trial++) {
        double times[100];
        for (size_t i = 0; i < COUNT_OF(times); i++)
            times[i] = (i < slow_starts[row] ? 150 : 100) + normal(&random);
        ck_assert_uint_eq(warmup_length(times, COUNT_OF(times)), slow_starts[row]);
    }
}

static const struct {
    double times[12];
    size_t count, warmup;
} starts[] = {
    {{5}, 1, 0},
    {{5, 5}, 2, 1},
    {{9, 9, 5, 9, 9, 9, 5, 5, 5, 5, 5, 5}, 12, 6},    /* one lucky time */
    {{5, 5, 5, 5, 50, 5, 5, 5, 5, 50, 5, 5}, 12, 1},  /* hiccups */
    {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 12, 1}, /* throttling */
    {{2048, 1024, 512, 256, 128, 64, 32, 16, 8, 4, 2, 1}, 12, 6},
};

TEST_EACH(warm_up_is_at_least_the_first_and_at_most_half, starts)
{
    ck_assert_uint_eq(warmup_length(starts[row].times, starts[row].count), starts[row].warmup);
}

TEST(times_have_settled_once_they_stop_falling)
{
    double times[200];
    for (size_t i = 0; i < COUNT_OF(times); i++)
        times[i] = 100 + 400 * exp(-(double)i / 15);
    ck_assert(!warmup_has_settled(times, 40));
    ck_assert(warmup_has_settled(times, 200));
}
