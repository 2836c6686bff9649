#include "analyzers/bisect/search.h"
#include "analyzers/stats/change.h"
#include "base/random.h"
#include "tests/support/unit.h"

#include <stdlib.h>

enum { VERSIONS = 64, TRIALS = 100, MOST_CONFIRMING = 60 };

/* Pairs differ by 0.7%, as on a busy machine, and one in ten by five times as much. */
struct history {
    double added[VERSIONS]; /* to the logarithm of the cost */
    bool is_broken[VERSIONS];
    bool knows_the_same, is_yes_or_no;
    double noise;
    size_t stop_after;
    struct random random;
    size_t comparisons, pairs;
};

static struct history noisy(uint64_t seed)
{
    return (struct history){.noise = 0.007, .random = {seed}};
}

static double change_between(const struct history *history, size_t old, size_t new)
{
    double change = 0;
    for (size_t i = MIN(old, new) + 1; i <= MAX(old, new); i++)
        change += history->added[i];
    return change;
}

static double draw_noise(struct history *history)
{
    struct random *random = &history->random;
    double scale = random_unit(random) < 0.1 ? 5 : 1,
           radius = sqrt(-2 * log(1 - random_unit(random)));
    return history->noise * scale * radius * cos(2 * M_PI * random_unit(random));
}

static enum answer relate(void *context, size_t old, size_t new)
{
    const struct history *history = context;
    ck_assert(!history->is_broken[old]);
    if (history->is_broken[new])
        return ANSWER_UNUSABLE;
    return history->knows_the_same && change_between(history, old, new) == 0 ? ANSWER_SAME
                                                                             : ANSWER_GIVEN;
}

static bool is_answered(const struct question *question, const series *ratios)
{
    if (question->limit == 0)
        return step_is_answered(question, ratios);
    return ratios->count == MOST_CONFIRMING ||
           (ratios->count >= 10 && change_is_decided(ratios->items, ratios->count,
                                                     expm1(question->limit), DEFAULT_FALSE_ALARMS));
}

static enum answer compare(void *context, const struct question *question, struct estimate *change)
{
    struct history *history = context;
    ck_assert(!history->is_broken[question->old] && !history->is_broken[question->new]);
    if (++history->comparisons == history->stop_after)
        return ANSWER_STOP;
    double truth = change_between(history, question->old, question->new);
    series ratios = {0};
    do
        *vector_push(&ratios) = history->is_yes_or_no ? truth >= 1 : truth + draw_noise(history);
    while (!is_answered(question, &ratios));
    history->pairs += ratios.count;
    *change = step_estimate(&ratios);
    if (question->limit > 0) {
        struct change gate = change_from_pairs(ratios.items, ratios.count, DEFAULT_FALSE_ALARMS);
        *change = (struct estimate){log1p(gate.estimate), log1p(gate.low), log1p(gate.high)};
    }
    free(ratios.items);
    return ANSWER_GIVEN;
}

static struct search searched(struct history *history)
{
    double whole = change_between(history, 0, VERSIONS - 1) + draw_noise(history) / 4;
    whole = history->is_yes_or_no ? 1 : whole;
    struct search search = {.oracle = {relate, compare, history},
                            .count = VERSIONS,
                            .whole = {whole, whole - history->noise, whole + history->noise},
                            .is_yes_or_no = history->is_yes_or_no};
    ck_assert(search_run(&search) == !history->stop_after);
    return search;
}

/* Whether it names every step and nothing else. It may never blame a version that added nothing. */
static bool finds_the_steps(struct history *history)
{
    struct search search = searched(history);
    size_t steps = 0, named = 0;
    for (size_t i = 0; i < VERSIONS; i++)
        steps += history->added[i] > 0;
    for (size_t i = 0; i < search.found.count; i++) {
        struct link link = search.found.items[i].link;
        ck_assert_double_gt(change_between(history, link.old, link.new), 0);
        named += search.found.items[i].kind == BLAME_STEP;
    }
    bool is_right = named == steps && search.found.count == steps;
    search_release(&search);
    return is_right;
}

TEST(finds_a_step_of_three_percent_anywhere_in_few_pairs)
{
    size_t right = 0, pairs = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        struct history history = noisy(trial);
        history.added[1 + trial % (VERSIONS - 1)] = 0.03;
        right += finds_the_steps(&history);
        pairs += history.pairs;
    }
    ck_assert_uint_ge(right, 99);
    ck_assert_uint_le(pairs / TRIALS, 75);
}

TEST(finds_both_of_two_steps_even_if_one_is_far_smaller)
{
    const double larger[] = {0.03, 0.3};
    for (size_t kind = 0; kind < COUNT_OF(larger); kind++) {
        size_t right = 0;
        for (size_t trial = 0; trial < TRIALS; trial++) {
            struct history history = noisy(trial);
            size_t first = trial % (VERSIONS - 1), apart = 1 + trial % 40;
            history.added[1 + first] = 0.03;
            history.added[1 + (first + apart) % (VERSIONS - 1)] = larger[kind];
            right += finds_the_steps(&history);
        }
        ck_assert_uint_ge(right, 95);
    }
}

TEST(measures_more_where_there_is_more_noise)
{
    struct history calm = noisy(1), rough = noisy(1);
    calm.noise = 0.001;
    rough.noise = 0.012;
    calm.added[40] = rough.added[40] = 0.03;
    ck_assert(finds_the_steps(&calm) && finds_the_steps(&rough));
    ck_assert_uint_eq(calm.comparisons, 7);
    ck_assert_uint_gt(rough.pairs, 3 * calm.pairs / 2);
}

TEST(blames_nothing_when_the_ends_raised_a_false_alarm)
{
    for (size_t trial = 0; trial < TRIALS; trial++) {
        struct history history = noisy(trial);
        struct search search = {
            .oracle = {relate, compare, &history}, .count = VERSIONS, .whole = {0.02, 0.01, 0.03}};
        ck_assert(search_run(&search));
        ck_assert_uint_eq(search.found.count, 0);
        search_release(&search);
    }
}

TEST(gives_gradual_slowing_as_one_range)
{
    size_t tight = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        struct history history = noisy(trial);
        for (size_t i = 17; i <= 46; i++)
            history.added[i] = trial % 2 ? 0.002 : 0.02;
        struct search search = searched(&history);
        ck_assert_uint_eq(search.found.count, 1);
        ck_assert_int_eq(search.found.items->kind, BLAME_GRADUAL);
        struct link link = search.found.items->link;
        ck_assert(link.old < 28 && link.new > 35);
        tight += link.new - link.old < 40;
        search_release(&search);
    }
    ck_assert_uint_ge(tight, 80);
}

TEST(goes_round_broken_versions_and_gives_a_culprit_among_them_as_a_range)
{
    struct history history = noisy(1);
    for (size_t i = 29; i < 34; i++)
        history.is_broken[i] = true;
    history.added[31] = history.added[50] = 0.05;
    struct search search = searched(&history);
    ck_assert_uint_eq(search.found.count, 2);
    const struct found_change *found = search.found.items;
    ck_assert(found[0].kind == BLAME_SKIPPED && found[0].link.old == 28 && found[0].link.new == 34);
    ck_assert(found[1].kind == BLAME_STEP && found[1].link.new == 50);
    search_release(&search);
}

TEST(measures_no_version_that_is_the_same_as_a_known_one)
{
    struct history history = noisy(1);
    history.knows_the_same = true;
    history.added[23] = 0.03;
    ck_assert(finds_the_steps(&history));
    ck_assert_uint_eq(history.comparisons, 1);
}

TEST(finds_each_version_that_fails_a_check_anew)
{
    struct history history = {.is_yes_or_no = true};
    history.added[9] = history.added[41] = 1;
    ck_assert(finds_the_steps(&history));
}

TEST(asks_nothing_more_once_it_is_stopped)
{
    struct history history = noisy(1);
    history.added[9] = history.added[41] = 0.05;
    history.stop_after = 4;
    struct search search = searched(&history);
    ck_assert_uint_eq(history.comparisons, 4);
    ck_assert_uint_eq(search.found.count, 0);
    search_release(&search);
}

TEST(takes_each_level_from_the_surest_chain)
{
    struct link links[] = {{0, 4, {0.1, 0.07, 0.13}},
                           {0, 2, {0.5, -0.5, 1.5}},
                           {2, 4, {0.06, 0.02, 0.1}},
                           {2, 1, {0, 0, 0}}};
    const struct search search = {.count = 5, .links = {links, COUNT_OF(links), 0}};
    struct estimate *levels = search_levels(&search);
    ck_assert(levels[0].size == 0 && levels[0].high == 0 && isnan(levels[3].size));
    ck_assert_double_eq_tol(levels[1].size, 0.04, 1e-12);
    ck_assert_double_eq_tol(levels[1].high, 0.09, 1e-12);
    free(levels);
}
