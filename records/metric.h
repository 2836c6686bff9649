/*
 * A metric is a number that can be gated, stored and drawn. The built-in ones are the rows of
 * metric_rows.h, and users declare others. Each exists once and for ever, so compare addresses.
 */
#ifndef PERFGATE_RECORDS_METRIC_H
#define PERFGATE_RECORDS_METRIC_H

#include "base/memory.h"
#include "base/units.h"

enum unit_kind {
    UNIT_DURATION, /* in nanoseconds */
    UNIT_SIZE,     /* in bytes */
    UNIT_COUNT,    /* a whole number of something, such as cycles */
    UNIT_OTHER,    /* as the user wrote it, such as img/s */
};

enum direction { LOWER_IS_BETTER, HIGHER_IS_BETTER };

enum sampled {
    EACH_INFERENCE, /* a launch gives many values, and a pair gives one for each turn */
    EACH_LAUNCH,
    EXACT, /* the same every time: kept among a side's facts, and gated with no statistics */
};

enum gating {
    NEVER_GATED,
    GATED_IF_SET,     /* has a check only if the config sets its gate */
    SHOWN_IF_KNOWN,   /* has a check where there is evidence, which only a set gate can fail */
    ALWAYS_SHOWN,     /* the same, and the lack of evidence is said too */
    GATED_BY_DEFAULT, /* owed whenever the case is compared */
};

/* What a kind of workload can promise to give. */
enum evidence_source {
    FROM_TIMINGS,
    FROM_MEMORY,
    FROM_OPERATORS,
    FROM_TOKENS,
    FROM_OUTPUTS,
    SOURCE_COUNT
};

struct metric {
    const char *name; /* of its gate and its check */
    const char *key;  /* in files, with the unit at its end */
    const char *title;
    const char *short_title; /* for the terminal's column of 12 */
    const char *help;        /* a sentence for the config's reference */
    const char *needs;       /* completes "not checked: it needs ..." */

    enum unit_kind unit_kind;
    const char *unit; /* for UNIT_COUNT and UNIT_OTHER; may be "" */
    enum direction better;
    enum sampled sampled;
    enum evidence_source source;
    enum gating gating;
    double default_limit; /* a fraction of the old value; 0 for none */
    /* If not 0: it does not move with the machine's load, and runs differ by about this much. */
    double least_drift;

    /* Rows that share a name are quantiles of one metric, among which the gate chooses. */
    const struct metric *quantile_of;
    const char *percentile; /* "p90" */
    double quantile;

    bool in_heading;    /* stands beside a case's title, after the metrics that lead */
    bool is_quiet;      /* a summary leaves out its check when that passed */
    bool is_per_output; /* for each `output_unit` of the workload */
    bool is_sustained;  /* from one long run of each side, so its `launches` are moments of that */
    bool is_of_prompt;  /* its inferences are a language model's prompts, and not its tokens */
    bool is_declared;
};

typedef VECTOR(const struct metric *) metric_list;

#define METRIC(identifier, ...) extern const struct metric identifier##_metric;
#include "records/metric_rows.h"
#undef METRIC

/* In the order of the reports. Ends with NULL. */
extern const struct metric *const builtin_metrics[];

enum { MOST_DECLARED_METRICS = 32, LONGEST_METRIC_NAME = 40, LONGEST_UNIT = 20 };

/*
 * A user's metric. Times and sizes are kept in nanoseconds and bytes whatever their `unit`. NULL
 * for a name or a unit that cannot be used.
 */
const struct metric *metric_declare(const char *name, const char *unit, enum direction better,
                                    struct error *error);

/* What a value in that unit is multiplied by to be kept: 1e6 for "ms", and 1 for "img/s". */
double metric_unit_scale(const char *unit);

/* The unit of its values as they are kept: "ns", "bytes", "img/s" or "". */
const char *metric_unit(const struct metric *metric);

/* One of a language model. */
static inline bool metric_is_of_tokens(const struct metric *metric)
{
    return metric->source == FROM_TOKENS;
}

/* A user's metric may have the name of such a built-in one, and then takes its place. */
static inline bool metric_yields_its_name(const struct metric *metric)
{
    return metric_is_of_tokens(metric) || metric == &energy_metric;
}

/* The list may be NULL. */
bool metric_is_displaced(const struct metric *builtin, const metric_list *declared);

/* "lower" and "higher". Ends with NULL. */
extern const char *const direction_names[];

/* A built-in one, or NULL. With no `percentile`, the first row of that name. */
const struct metric *metric_named(const char *name, const char *percentile);

/* A built-in one, or else one that is never gated and takes its unit from the end of the key. */
const struct metric *metric_with_key(const char *key);

/* Only a key, under which a baseline keeps the median of the means of a run's launches. */
const struct metric *metric_for_mean(const struct metric *metric);

/* "<stem>_ns", "<stem>_img_per_s" or just the stem. */
struct formatted metric_key_for(const struct metric *metric, const char *stem);

/* "1.25 ms", "16.0 MiB" or "118 img/s". */
struct formatted metric_format(const struct metric *metric, double value);

/* As it would be stored: whole, unless its unit is UNIT_OTHER. */
double metric_round(const struct metric *metric, double value);

/* Whether it says how well the workload runs, so that it leads a report and guides a sweep. */
bool metric_leads(const struct metric *metric);

/* A change of the value (new / old - 1), with the sign that makes positive worse. */
double metric_regression(const struct metric *metric, double change);

/* Whether the value is on the wrong side of the other, such as a budget. */
bool metric_is_worse(const struct metric *metric, double value, double other);

/* "faster", "smaller" or "better"; and "slower", "larger" or "worse". */
const char *metric_word_for_better(const struct metric *metric);
const char *metric_word_for_worse(const struct metric *metric);

#endif
