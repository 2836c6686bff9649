/* A check's number on the new side, set against the old side, the baseline or a budget. */
#ifndef PERFGATE_RECORDS_COMPARISON_H
#define PERFGATE_RECORDS_COMPARISON_H

#include "records/metric.h"
#include "records/operators.h"

/* Changes are new / old - 1 of the value itself, whichever way is better. */
struct comparison {
    struct as_stored stored;
    const struct metric *metric; /* NULL in another check, which sets only `change`, `regressed` */
    struct optional value;       /* running alone: the median, or for an exact metric the value */
    struct optional old, new;    /* as they were compared */
    struct optional budget;
    struct optional change;
    struct optional change_low, change_high; /* each is unset with too few samples */
    struct optional limit;                   /* in force, and positive in either direction */
    struct optional error_rate;              /* this check's share of the false alarms */
    struct optional detectable_change;       /* the smallest that could have failed */
    double needed_ns;                        /* a max_time that would decide it */
    double elapsed_ns;  /* the new value with other work's delay, where that was taken out */
    size_t slow_one_in; /* a slow inference as rare as one in this many would have been seen */
    size_t pairs, baseline_runs;
    bool improved;
    bool regressed; /* against the old value, and not merely past a budget */
    series pair_changes;
    cause_list causes; /* largest first */
};

/* Set `metric` before taking one. */
extern const struct record_type comparison_record;

/* The change with the sign that makes positive worse; 0 for none, or for NULL. */
double comparison_regression(const struct comparison *comparison);

#endif
