#include "analyzers/trends/study.h"

#include <math.h>
#include <stdlib.h>

/* Noise and changes are shares of the level, so logarithms suit all but a series that holds 0. */
struct scale {
    bool logarithmic;
    double unit;
};

static struct scale choose_scale(const struct dated_series *dated)
{
    struct scale scale = {.logarithmic = true};
    for (size_t i = 0; i < dated->count; i++) {
        scale.logarithmic &= dated->values[i].value > 0;
        scale.unit += fabs(dated->values[i].value) / (double)dated->count;
    }
    scale.unit = scale.unit > 0 ? scale.unit : 1;
    return scale;
}

static double scaled(struct scale scale, double value)
{
    return scale.logarithmic ? log(value) : value / scale.unit;
}

static double unscaled(struct scale scale, double level)
{
    /* What rounding leaves of a level of 0 would make any rise from it look finite. */
    if (!scale.logarithmic && fabs(level) < 1e-9)
        return 0;
    return scale.logarithmic ? exp(level) : level * scale.unit;
}

size_t study_new_environment(const struct study *study, size_t from, size_t to, size_t near)
{
    size_t found = 0;
    for (size_t i = 0; i < study->new_environments.count; i++) {
        size_t at = study->new_environments.items[i];
        if (at > from && at <= to &&
            (!found || labs((long)at - (long)near) < labs((long)found - (long)near)))
            found = at;
    }
    return found;
}

static void note_environments(struct study *study)
{
    const char *known = NULL;
    for (size_t i = 0; i < study->series->count; i++) {
        if (dated_value_changes_environment(&study->series->values[i], &known))
            *vector_push(&study->new_environments) = i;
    }
}

static void note_noise(struct study *study, const double *deviations, size_t count)
{
    size_t since = count - 1;
    while (since > 0 && deviations[since - 1] == deviations[count - 1])
        since--;
    /* A rise in stages counts from its first. */
    while (since > 0) {
        size_t earlier = since - 1;
        while (earlier > 0 && deviations[earlier - 1] == deviations[since - 1])
            earlier--;
        if (earlier == 0 || deviations[earlier - 1] > deviations[earlier] ||
            deviations[earlier] > deviations[since])
            break;
        since = earlier;
    }
    study->noise = deviations[count - 1];
    study->earlier_noise = deviations[since ? since - 1 : 0];
    study->noise_since = since;
}

static bool is_large(double before, double after, double least)
{
    /* The margin keeps a change of exactly the limit from being lost to rounding. */
    return after != before && fabs(after - before) >= least * (1 - 1e-9) * fabs(before);
}

/* Slopes, and steps too small to report, add up for as long as they go the same way. */
struct drift {
    struct shift sum;
    bool is_gradual; /* it is more than one step */
};

static void end_drift(struct study *study, struct drift *drift, double least)
{
    if (drift->is_gradual && is_large(drift->sum.before, drift->sum.after, least))
        *vector_push(&study->shifts) = drift->sum;
    *drift = (struct drift){0};
}

static void add_to_drift(struct study *study, struct drift *drift, struct shift move, double least)
{
    if (move.after == move.before)
        return;
    if ((move.after > move.before) != (drift->sum.after > drift->sum.before))
        end_drift(study, drift, least);
    drift->is_gradual = drift->sum.is_creep || move.is_creep;
    if (!drift->sum.is_creep)
        drift->sum = move;
    drift->sum.is_creep = true;
    drift->sum.after = move.after;
    drift->sum.to = move.to;
}

/* A slight offset against the drift is a flaw of the fit, and must not end it. */
static bool goes_up(const struct piece *piece, const struct drift *drift)
{
    return drift->sum.is_creep ? drift->sum.after > drift->sum.before
                               : piece->last_level > piece->first_level;
}

static void find_shifts(struct study *study, struct trend_limits limits)
{
    struct drift drift = {0};
    for (size_t i = 0; i < study->pieces.count; i++) {
        const struct piece *piece = &study->pieces.items[i];
        if (i > 0) {
            struct shift step = {.before = piece[-1].last_level,
                                 .after = piece->first_level,
                                 .index = piece->first,
                                 .from = piece->earliest - 1,
                                 .to = piece->latest};
            if (piece->jumps && is_large(step.before, step.after, limits.least_step)) {
                end_drift(study, &drift, limits.least_creep);
                step.new_environment = study_new_environment(study, step.from, step.to, step.index);
                *vector_push(&study->shifts) = step;
            } else if (piece->jumps || (step.after > step.before) == goes_up(piece, &drift)) {
                add_to_drift(study, &drift, step, limits.least_creep);
            }
        }
        struct shift slope = {.is_creep = true,
                              .before = piece->first_level,
                              .after = piece->last_level,
                              .index = piece->first,
                              .from = piece->first,
                              .to = piece->end - 1};
        add_to_drift(study, &drift, slope, limits.least_creep);
    }
    end_drift(study, &drift, limits.least_creep);
}

void study_init(struct study *study, const struct dated_series *dated, struct trend_limits limits)
{
    *study = (struct study){.series = dated};
    if (dated->count == 0)
        return;
    struct scale scale = choose_scale(dated);
    double *values = xcalloc(dated->count, sizeof *values);
    for (size_t i = 0; i < dated->count; i++)
        values[i] = scaled(scale, dated->values[i].value);
    double *deviations = noise_deviations(values, dated->count);
    noise_remove_outliers(values, deviations, dated->count);
    pieces_fit(&study->pieces, values, dated->count, deviations);
    for (size_t i = 0; i < study->pieces.count; i++) {
        struct piece *piece = &study->pieces.items[i];
        piece->first_level = unscaled(scale, piece->first_level);
        piece->last_level = unscaled(scale, piece->last_level);
    }
    note_environments(study);
    note_noise(study, deviations, dated->count);
    find_shifts(study, limits);
    free(deviations);
    free(values);
}

void study_release(struct study *study)
{
    free(study->pieces.items);
    free(study->shifts.items);
    free(study->new_environments.items);
}
