/* Whether outputs agree well enough: by the limits of the gate `outputs`, or else by default. */
#ifndef PERFGATE_ANALYZERS_STATS_ANSWER_LIMITS_H
#define PERFGATE_ANALYZERS_STATS_ANSWER_LIMITS_H

#include "records/agreement.h"
#include "records/check.h"
#include "records/gate.h"

enum answer_measure {
    ANSWER_COSINE,
    ANSWER_SNR,
    ANSWER_TOP1,
    ANSWER_KL,
    ANSWER_DIFFERENCE,
    ANSWER_MEASURE_COUNT,
};

/* The gate's key for each. */
extern const char *const answer_limit_keys[ANSWER_MEASURE_COUNT];

struct answer_limits {
    struct optional of[ANSWER_MEASURE_COUNT];
    bool is_any_set;
    double failing_cosine; /* of one sample, for the same model */
    bool may_reorder;      /* the model ranks its results, as a detector does */
};

struct answer_limits answer_limits_of(const struct gate *gate);

/* For the CPU's answers. With another side, the gate's limits are meant for that. */
struct answer_limits answer_limits_for_cpu(const struct gate *gate, bool has_other_side);

/* Over all inferences. NaN where it does not apply. */
double answer_measure(const struct output_agreement *output, enum answer_measure measure);

/* Whether the first is the worse value of that measure. */
bool answer_is_worse(enum answer_measure measure, double value, double other);

/* That output in two launches of the reference, if it differs between them; else NULL. */
const struct output_agreement *answer_own_spread(const struct agreement *agreement,
                                                 const struct output_agreement *output);

/* Whether its values have counterparts to be measured against. */
bool answer_is_comparable(const struct agreement *agreement, const struct output_agreement *output);

enum answer_fault {
    ANSWER_IS_SOUND,
    ANSWER_NOT_FINITE,
    ANSWER_NEVER_FINITE, /* in the reference too */
    ANSWER_OTHER_SIZE,
    ANSWER_BEYOND_LIMIT, /* that the gate sets */
    ANSWER_UNLIKE,       /* by a default */
    ANSWER_UNLIKE_ONCE,  /* the same, for the worst sample */
    ANSWER_OTHER_LEVEL,
};

struct answer_concern {
    enum status status; /* pass, warn or fail */
    enum answer_fault fault;
    const struct output_agreement *output;
    enum answer_measure measure;
    double value, limit;
};

struct answer_concern answer_concern_of(const struct agreement *agreement,
                                        const struct output_agreement *output,
                                        const struct answer_limits *limits);

/* The first of the gravest, among all outputs. */
struct answer_concern answer_gravest_concern(const struct agreement *agreement,
                                             const struct answer_limits *limits);

#endif
