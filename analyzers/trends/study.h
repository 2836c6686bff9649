/* What is learnt of each series alone, and then from comparing it with the others. */
#ifndef PERFGATE_ANALYZERS_TRENDS_STUDY_H
#define PERFGATE_ANALYZERS_TRENDS_STUDY_H

#include "analyzers/stats/pieces.h"
#include "analyzers/trends/trend_limits.h"
#include "records/dated_series.h"
#include "records/result.h"
#include "records/trends.h"

/* A step or a creep, by the indices of its series. */
struct shift {
    bool is_creep;
    enum change_cause cause;
    double before, after;
    size_t index;           /* of the first changed value, most likely */
    size_t from, to;        /* surely unchanged at the one, and changed at the other */
    size_t new_environment; /* the index in that range at which it changed, or 0 */
    bool same_workload;     /* these two as in a trend_change */
    double disturbance;
};

struct study {
    const struct dated_series *series;
    piece_list pieces; /* with levels in the series' own unit */
    VECTOR(struct shift) shifts;
    VECTOR(size_t) new_environments; /* the index of each first value in one */
    double noise, earlier_noise;     /* as fractions: now, and before it last changed */
    size_t noise_since;              /* 0 if it never did */
};

void study_init(struct study *study, const struct dated_series *dated, struct trend_limits limits);
void study_release(struct study *study);

/* The index in (from, to] that is nearest to `near` and has a new environment, or 0. */
size_t study_new_environment(const struct study *study, size_t from, size_t to, size_t near);

/* causes.c: set each shift's cause. */
void studies_assign_causes(struct study *studies, size_t count);

/* noisy_devices.c: fill the trends' list of them. */
void studies_find_noisy_devices(const struct study *studies, size_t count, struct trends *trends);

/* bisection.c: append none, one, or if both the model and the runtime changed, two. Each is a
 * shell's line. */
void bisection_add_commands(string_list *commands, const struct dated_series *dated,
                            const struct trend_change *change);

#endif
