#include "analyzers/stats/answer_limits.h"

#include "analyzers/stats/similarity.h"

/* docs/performance.md has the measurements behind these. */
static const double NEAR_COSINE = 0.99, LOW_COSINE = 0.9;
static const double NEAR_KL = 0.1, HIGH_KL = 1;
static const double NEAR_LEVEL = 1.25, FAR_LEVEL = 2;
/* Kernels round differently, which in a faint output is much of its size. */
static const double ROUNDING_STEPS = 2.5;
static const double USUAL_TOLERANCE = 0.001;

/* Of a model that differs from itself. Too few values have no level to speak of. */
static const double SPREAD_MARGIN = 2, RANDOM_LEVEL = 4, RANDOM_LENGTH = 2, VALUES_FOR_A_LEVEL = 64;
/* Threads that add in another order stay far above this. */
static const double STEADY_SNR_DB = 30;

const char *const answer_limit_keys[] = {[ANSWER_COSINE] = "min_cosine",
                                         [ANSWER_SNR] = "min_snr",
                                         [ANSWER_TOP1] = "min_top1",
                                         [ANSWER_KL] = "max_kl",
                                         [ANSWER_DIFFERENCE] = "tolerance"};

struct answer_limits answer_limits_of(const struct gate *gate)
{
    struct answer_limits limits = {.is_any_set = gate->is_set};
    bool names_one = false;
    for (enum answer_measure measure = 0; measure < ANSWER_MEASURE_COUNT; measure++) {
        limits.of[measure] =
            optional_of(json_number_or(gate->settings, answer_limit_keys[measure], NAN));
        names_one |= limits.of[measure].is_set;
    }
    if (gate->is_set && !names_one)
        limits.of[ANSWER_DIFFERENCE] = optional_of(USUAL_TOLERANCE);
    limits.failing_cosine = fmin(LOW_COSINE, optional_or(limits.of[ANSWER_COSINE], 1));
    return limits;
}

struct answer_limits answer_limits_for_cpu(const struct gate *gate, bool has_other_side)
{
    struct answer_limits limits = answer_limits_of(gate);
    return has_other_side ? (struct answer_limits){.failing_cosine = limits.failing_cosine}
                          : limits;
}

double answer_measure(const struct output_agreement *output, enum answer_measure measure)
{
    switch (measure) {
    case ANSWER_COSINE:
        return similarity_cosine(&output->sums);
    case ANSWER_SNR:
        return similarity_snr_db(&output->sums);
    case ANSWER_TOP1:
        return output->rows > 0 && !output->is_discrete ? output->same_tops / output->rows : NAN;
    case ANSWER_KL:
        return output->kl_sum.is_set && !output->is_discrete ? output->kl_sum.value / output->rows
                                                             : NAN;
    default:
        return similarity_is_exact(output) ? 0
               : output->spoilt > 0 || output->non_finite != output->old_non_finite
                   ? INFINITY
                   : output->largest_error / output->largest_old;
    }
}

/* 0 for the same values, and rising from there. */
static double distance(enum answer_measure measure, double value)
{
    return measure == ANSWER_SNR                                ? pow(10, -value / 10)
           : measure == ANSWER_COSINE || measure == ANSWER_TOP1 ? 1 - value
                                                                : value;
}

bool answer_is_worse(enum answer_measure measure, double value, double other)
{
    return distance(measure, value) > distance(measure, other);
}

static const struct output_agreement *own_output(const struct agreement *agreement,
                                                 const struct output_agreement *output)
{
    const struct agreement *own = agreement->own;
    return own && output->old_values > 0 && output->old_position < own->outputs.count
               ? &own->outputs.items[output->old_position]
               : NULL;
}

const struct output_agreement *answer_own_spread(const struct agreement *agreement,
                                                 const struct output_agreement *output)
{
    const struct output_agreement *own = own_output(agreement, output);
    return own && (own->misfits > 0 || similarity_snr_db(&own->sums) < STEADY_SNR_DB) ? own : NULL;
}

/* One model may find more or fewer things on another delegate; a missing one counts as zeros. */
bool answer_is_comparable(const struct agreement *agreement, const struct output_agreement *output)
{
    const struct output_agreement *own = answer_own_spread(agreement, output);
    bool may_misfit = agreement->same_model || (own && own->misfits > 0 && output->values > 0);
    return !agreement->other_inputs && (output->misfits == 0 || may_misfit) &&
           (output->non_finite + output->padding < output->values || output->non_finite == 0);
}

struct inquiry {
    const struct agreement *agreement;
    const struct output_agreement *output, *own;
    struct answer_concern concern;
};

static void raise_concern(struct inquiry *inquiry, enum status status, enum answer_fault fault,
                          double value, double limit)
{
    if (status < inquiry->concern.status)
        inquiry->concern = (struct answer_concern){.status = status,
                                                   .fault = fault,
                                                   .output = inquiry->output,
                                                   .value = value,
                                                   .limit = limit};
}

/* What the reference differs by from itself is added to every limit. */
static void hold_to(struct inquiry *inquiry, enum answer_measure measure, double limit,
                    enum status status, enum answer_fault fault)
{
    const struct output_agreement *own = own_output(inquiry->agreement, inquiry->output);
    double value = fault == ANSWER_UNLIKE_ONCE
                       ? similarity_worst_cosine(inquiry->output, inquiry->agreement->inferences)
                       : answer_measure(inquiry->output, measure),
           spread = own ? fmax(distance(measure, answer_measure(own, measure)), 0) : 0;
    if (own && measure == ANSWER_COSINE)
        spread = fmax(spread, 1 - similarity_cosine(&own->worst));
    /* 99 of 100 must meet 99%. */
    double allowed = distance(measure, limit) * (1 + 1e-9) + SPREAD_MARGIN * spread;
    if (distance(measure, value) > allowed && status < inquiry->concern.status) {
        raise_concern(inquiry, status, fault, value, limit);
        inquiry->concern.measure = measure;
    }
}

static void hold_ratio(struct inquiry *inquiry, double ratio, double limit, enum status status,
                       enum answer_fault fault)
{
    if (ratio > limit || ratio < 1 / limit)
        raise_concern(inquiry, status, fault, ratio, limit);
}

/* A mask may rightly hold infinities, and another model's may hold them elsewhere. */
static bool has_new_non_finite(const struct inquiry *inquiry)
{
    const struct output_agreement *output = inquiry->output;
    if (inquiry->agreement->other_inputs || output->misfits > 0 || inquiry->own)
        return output->non_finite * fmax(output->old_values, 1) >
               SPREAD_MARGIN * output->old_non_finite * output->values;
    return inquiry->agreement->same_model ? output->spoilt > 0
                                          : output->non_finite > output->old_non_finite;
}

/* Its values may be unrelated each time, which leaves their level and their number. */
static void hold_to_own_spread(struct inquiry *inquiry, enum status status)
{
    const struct output_agreement *output = inquiry->output;
    hold_to(inquiry, ANSWER_COSINE, LOW_COSINE, status, ANSWER_UNLIKE);
    if (output->old_values < VALUES_FOR_A_LEVEL)
        return;
    hold_ratio(inquiry, output->values / output->old_values, RANDOM_LENGTH, status,
               ANSWER_OTHER_SIZE);
    hold_ratio(inquiry, similarity_level(output), RANDOM_LEVEL, status, ANSWER_OTHER_LEVEL);
}

/*
 * Rounding decides a near tie. That changes an index, by an amount that means nothing, or the order
 * of results, which leaves their level as it was.
 */
static bool may_be_near_ties(const struct output_agreement *output,
                             const struct answer_limits *limits)
{
    double level = similarity_level(output);
    bool keeps_level = level <= NEAR_LEVEL && level >= 1 / NEAR_LEVEL,
         has_level = !output->is_discrete || output->old_values >= VALUES_FOR_A_LEVEL;
    return (limits->may_reorder && (keeps_level || !has_level)) ||
           (output->is_discrete && (keeps_level || !has_level) &&
            output->changed <= (output->old_values - output->padding) / 2);
}

static void hold_same_model(struct inquiry *inquiry, const struct answer_limits *limits)
{
    const struct output_agreement *output = inquiry->output;
    enum status status = may_be_near_ties(output, limits) ? STATUS_WARN : STATUS_FAIL;
    hold_to(inquiry, ANSWER_COSINE, limits->failing_cosine, status, ANSWER_UNLIKE);
    if (!output->is_discrete)
        hold_to(inquiry, ANSWER_COSINE, limits->failing_cosine, status, ANSWER_UNLIKE_ONCE);
    hold_ratio(inquiry, similarity_level(output), FAR_LEVEL, status, ANSWER_OTHER_LEVEL);
    if (inquiry->agreement->of_logits && !limits->of[ANSWER_KL].is_set)
        hold_to(inquiry, ANSWER_KL, HIGH_KL, STATUS_FAIL, ANSWER_UNLIKE);
    if (limits->is_any_set)
        return;
    hold_to(inquiry, ANSWER_COSINE, NEAR_COSINE, STATUS_WARN, ANSWER_UNLIKE);
    hold_ratio(inquiry, similarity_level(output), NEAR_LEVEL, STATUS_WARN, ANSWER_OTHER_LEVEL);
    if (inquiry->agreement->of_logits)
        hold_to(inquiry, ANSWER_KL, NEAR_KL, STATUS_WARN, ANSWER_UNLIKE);
}

static void hold_other_model(struct inquiry *inquiry, const struct answer_limits *limits)
{
    if (!limits->is_any_set)
        hold_to(inquiry, ANSWER_COSINE, LOW_COSINE, STATUS_WARN, ANSWER_UNLIKE);
    if (!limits->is_any_set && inquiry->agreement->of_logits)
        hold_to(inquiry, ANSWER_KL, HIGH_KL, STATUS_WARN, ANSWER_UNLIKE);
    hold_ratio(inquiry, similarity_level(inquiry->output), FAR_LEVEL, STATUS_WARN,
               ANSWER_OTHER_LEVEL);
}

static void hold_values(struct inquiry *inquiry, const struct answer_limits *limits)
{
    const struct output_agreement *output = inquiry->output;
    bool same_model = inquiry->agreement->same_model;
    for (enum answer_measure measure = 0; measure < ANSWER_MEASURE_COUNT; measure++) {
        if (limits->of[measure].is_set)
            hold_to(inquiry, measure, limits->of[measure].value, STATUS_FAIL, ANSWER_BEYOND_LIMIT);
    }
    if (inquiry->own)
        hold_to_own_spread(inquiry, same_model ? STATUS_FAIL : STATUS_WARN);
    else if (output->largest_error > ROUNDING_STEPS * output->step)
        (same_model ? hold_same_model : hold_other_model)(inquiry, limits);
}

struct answer_concern answer_concern_of(const struct agreement *agreement,
                                        const struct output_agreement *output,
                                        const struct answer_limits *limits)
{
    struct inquiry inquiry = {agreement,
                              output,
                              answer_own_spread(agreement, output),
                              {.status = STATUS_PASS, .output = output}};
    if (has_new_non_finite(&inquiry))
        raise_concern(&inquiry, STATUS_FAIL, ANSWER_NOT_FINITE, 0, 0);
    else if (answer_is_comparable(agreement, output))
        hold_values(&inquiry, limits);
    else if (output->non_finite > 0 && output->non_finite + output->padding == output->values)
        raise_concern(&inquiry, STATUS_WARN, ANSWER_NEVER_FINITE, 0, 0);
    else if (!agreement->other_inputs)
        raise_concern(&inquiry, limits->is_any_set ? STATUS_FAIL : STATUS_WARN, ANSWER_OTHER_SIZE,
                      0, 0);
    return inquiry.concern;
}

struct answer_concern answer_gravest_concern(const struct agreement *agreement,
                                             const struct answer_limits *limits)
{
    struct answer_concern gravest = {.status = STATUS_PASS};
    for (size_t i = 0; i < agreement->outputs.count; i++) {
        struct answer_concern concern =
            answer_concern_of(agreement, &agreement->outputs.items[i], limits);
        if (concern.status < gravest.status)
            gravest = concern;
    }
    return gravest;
}
