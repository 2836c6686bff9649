/* The figures that differ from launch to launch, and where pairs of launches keep them. */
#ifndef PERFGATE_ANALYZERS_STATS_FIGURES_H
#define PERFGATE_ANALYZERS_STATS_FIGURES_H

#include "analyzers/stats/change.h"
#include "base/json.h"

enum figure_kind {
    FIGURE_LATENCY,
    FIGURE_PEAK_MEMORY,
    FIGURE_TAIL,
    FIGURE_FIRST,
    FIGURE_INIT,
    FIGURE_COUNT
};

struct noisy_figure {
    const char *gate, *metric;
    double default_limit;
    bool is_default; /* judged even when the config does not set its gate */
};

extern const struct noisy_figure noisy_figures[FIGURE_COUNT];

enum { TAIL_COUNT = 3 };

/* The tail is one of these, as its gate chooses. */
extern const struct tail {
    const char *name, *metric;
    double fraction;
} tails[TAIL_COUNT];

const struct tail *tail_of(const json_t *gate);

/* Its key among a side's metrics, and in each side of a pair. Any `gate` may be NULL. */
const char *figure_metric(enum figure_kind kind, const json_t *gate);
double figure_limit(enum figure_kind kind, const json_t *gate);

/* The most that the limit is widened to for a stored figure. */
#define WIDEST_STORED_LIMIT 0.25
/* What stored memory may be off by, even when every launch agrees. */
#define LEAST_MEMORY_DRIFT_BYTES ((double)MIB)

/* The figure in each run of a baseline's entry that has it. */
series figure_read_stored(const json_t *entry, const char *metric);

/* The user's limit, or else the default, widened to what those runs can resolve. */
double figure_limit_for_stored(enum figure_kind kind, const json_t *gate, const series *runs);

/* A case's chance of a false alarm, shared among the figures that it judges. */
double figures_share(const json_t *gates, double false_alarms);

/*
 * Append a log ratio and the old side's value for each pair that has the figure. A pair is
 * {new, old}, each of which has its metrics, but for latency `turns_ns`.
 */
void figure_read_pairs(const json_t *pairs, const char *metric, series *log_ratios,
                       series *old_values);

/* The sum of each pair's `duration_ns`, or of the `spared_ns` that a short max_time cut from it. */
double pairs_total_ns(const json_t *pairs, const char *key);

/* Whether more pairs would change nothing for any figure that is judged. */
bool figures_are_decided(const json_t *pairs, const json_t *gates, double false_alarms);

#endif
