/* Intervals for a change in a cost, of which more is worse. docs/trust.md gives the reasoning. */
#ifndef PERFGATE_ANALYZERS_STATS_CHANGE_H
#define PERFGATE_ANALYZERS_STATS_CHANGE_H

#include "analyzers/stats/stats.h"

/* The chance that a whole run raises any false alarm, where the config sets none. */
#define DEFAULT_FALSE_ALARMS 0.01
/* The chance that one change beyond its limit passes. With the above, intervals are 95% or more. */
#define FALSE_PASSES 0.04

/* An undecided change passes, with a warning, if it is surely under this many times its limit. */
#define AT_THE_LIMIT 1.5

enum { MOST_PAIRS = 2000, RUNS_TO_KNOW_DRIFT = 5 };

/* A change as a fraction, so that 0.05 is 5% more. An end is infinite without enough data. */
struct change {
    double estimate, low, high;
};

/* The logarithm of new over old. Both must be above zero. */
double log_ratio(double new_value, double old_value);

/*
 * From one log ratio for each pair, whose noise may have any shape that is symmetric. However often
 * it is looked at, the chance that `low` ever lies above the truth is at most `false_alarms`, and
 * that `high` ever lies below it at most FALSE_PASSES.
 */
struct change change_from_pairs(const double *log_ratios, size_t count, double false_alarms);

/* Whether that interval lies wholly on one side of the limit, without working it out. */
bool change_is_decided(const double *log_ratios, size_t count, double limit, double false_alarms);

/* The same for each side alone. `level` is a log ratio. */
bool change_is_above(const double *log_ratios, size_t count, double level, double false_alarms);
bool change_is_below(const double *log_ratios, size_t count, double level);

/* Whether the pairs show a change for the better, as surely as they would have to show a worse. */
bool change_is_improvement(const double *log_ratios, size_t count, double false_alarms);

/* With fewer pairs than this, `low` is infinite whatever they show. */
size_t change_least_pairs(double false_alarms);

/*
 * How many pairs it typically takes to decide, if the truth is `change` and the noise is that of
 * these pairs. More than MOST_PAIRS means never.
 */
size_t change_pairs_needed(const double *log_ratios, size_t count, double change, double limit,
                           double false_alarms);

/*
 * The launches of one run against the medians of earlier runs: a prediction interval that allows
 * for the spread between the launches, and for the drift between the runs.
 */
struct change change_from_stored(const series *launches, const series *runs, double false_alarms);

/* The least limit that 99 in 100 runs like these would pass. Infinite while they are too few. */
double change_resolved_by(const series *runs);

/*
 * Two sets of launches that did not take turns: Welch's interval on logarithms. Its low end also
 * allows for drift with this deviation, or if negative, with that of the launches themselves.
 */
struct change change_from_launches(const series *new_launches, const series *old_launches,
                                   double drift, double false_alarms);

#endif
