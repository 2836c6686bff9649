/*
 * The anytime-valid test on pairs, by betting. If the true change is some value, each pair is as
 * likely to fall a given distance above it as below. No way of betting on "above" then gains on
 * average, so the wealth of a bettor who starts with 1 is an e-value: by Ville's inequality, the
 * chance that it ever reaches K is at most 1 / K.
 */
#include "analyzers/stats/change.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

/*
 * The wealth is shared among bettors. Each stakes in proportion to the distance, up to a full stake
 * at its own scale, so one of them suits any noise and no wild pair ruins them all.
 */
static const double STAKES[] = {0.95, 0.65};
static const double SMALLEST_SCALE = 0.0005;
/* One more stakes everything on the side alone. Where no pair disagrees, nothing grows faster. */
static const double SHARE_OF_THE_BOLD = 0.4;
enum { SCALES = 12, BETTORS = SCALES * COUNT_OF(STAKES) };
enum tail { BELOW = -1, ABOVE = 1 };

struct e_value {
    double shares[BETTORS];
    double bold, total;
};

static struct e_value new_e_value(void)
{
    struct e_value wealth = {.bold = SHARE_OF_THE_BOLD, .total = 1};
    for (size_t i = 0; i < BETTORS; i++)
        wealth.shares[i] = (1 - SHARE_OF_THE_BOLD) / BETTORS;
    return wealth;
}

static void bet(struct e_value *wealth, double distance)
{
    /* A share this small is lost for good, and smaller ones are very slow to multiply. */
    const double ruin = 1e-200;
    double *share = wealth->shares, scaled = distance / SMALLEST_SCALE, total = 0;
    for (size_t scale = 0; scale < SCALES; scale++) {
        double capped = MAX(MIN(scaled, 1), -1), of_scale = 0;
        for (size_t stake = 0; stake < COUNT_OF(STAKES); stake++, share++) {
            *share = *share < ruin ? 0 : *share * (1 + STAKES[stake] * capped);
            of_scale += *share;
        }
        total += of_scale;
        scaled /= 2;
    }
    wealth->bold = distance < 0 ? 0 : distance > 0 ? 2 * wealth->bold : wealth->bold;
    wealth->total = total + wealth->bold;
}

static bool rejects(const double *log_ratios, size_t count, enum tail tail, double level,
                    double error_rate)
{
    struct e_value wealth = new_e_value();
    for (size_t i = 0; i < count; i++)
        bet(&wealth, tail * (log_ratios[i] - level));
    return wealth.total * error_rate >= 1;
}

/* The e-value only grows as the level moves away from the pairs, so the edge can be bisected. */
static double edge(const double *log_ratios, size_t count, enum tail tail, double error_rate)
{
    enum { HALVINGS = 36 };
    const double beyond_any_ratio = 64;
    double refuted = -tail * beyond_any_ratio, held = -refuted;
    if (!rejects(log_ratios, count, tail, refuted, error_rate))
        return -tail * INFINITY;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (refuted + held) / 2;
        *(rejects(log_ratios, count, tail, middle, error_rate) ? &refuted : &held) = middle;
    }
    return expm1(refuted);
}

struct change change_from_pairs(const double *log_ratios, size_t count, double false_alarms)
{
    double estimate = expm1(stats_centre(log_ratios, count));
    return (struct change){estimate, fmin(edge(log_ratios, count, ABOVE, false_alarms), estimate),
                           fmax(edge(log_ratios, count, BELOW, FALSE_PASSES), estimate)};
}

bool change_is_above(const double *log_ratios, size_t count, double level, double false_alarms)
{
    return rejects(log_ratios, count, ABOVE, level, false_alarms) &&
           stats_centre(log_ratios, count) > level;
}

bool change_is_below(const double *log_ratios, size_t count, double level)
{
    return rejects(log_ratios, count, BELOW, level, FALSE_PASSES) &&
           stats_centre(log_ratios, count) <= level;
}

bool change_is_decided(const double *log_ratios, size_t count, double limit, double false_alarms)
{
    return change_is_above(log_ratios, count, log1p(limit), false_alarms) ||
           change_is_below(log_ratios, count, log1p(limit));
}

bool change_is_improvement(const double *log_ratios, size_t count, double false_alarms)
{
    return rejects(log_ratios, count, BELOW, 0, false_alarms);
}

size_t change_least_pairs(double false_alarms)
{
    size_t count = 0;
    for (struct e_value wealth = new_e_value();
         wealth.total * false_alarms < 1 && count < MOST_PAIRS; count++)
        bet(&wealth, INFINITY);
    return count;
}

size_t change_pairs_needed(const double *log_ratios, size_t count, double change, double limit,
                           double false_alarms)
{
    enum { TRIALS = 21 };
    double centre = stats_centre(log_ratios, count), margin = log1p(change) - log1p(limit),
           error_rate = margin > 0 ? false_alarms : FALSE_PASSES, needed[TRIALS];
    struct random random = {count};
    for (size_t trial = 0; trial < TRIALS; trial++) {
        struct e_value wealth = new_e_value();
        size_t pairs = 0;
        for (; pairs <= MOST_PAIRS && wealth.total * error_rate < 1; pairs++) {
            double noise = count ? log_ratios[random_next(&random) % count] - centre : 0;
            bet(&wealth, fabs(margin) + (random_next(&random) & 1 ? noise : -noise));
        }
        needed[trial] = (double)pairs;
    }
    return MAX((size_t)stats_median(needed, TRIALS), change_least_pairs(false_alarms));
}
