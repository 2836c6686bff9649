/* samples.json: every value that the timed launches of a case gave, and sums of its outputs. */
#ifndef PERFGATE_RECORDS_SAMPLES_H
#define PERFGATE_RECORDS_SAMPLES_H

#include "records/agreement.h"
#include "records/values.h"

enum side { SIDE_NEW, SIDE_OLD, SIDE_COUNT };

/* "new" or "old". */
const char *side_name(enum side side);

/* Two rows of a record's table, for a member that is an array by side. */
/* clang-format off */
#define EACH_SIDE(owner, member, how, inner)                                                       \
    {.key = "new", .offset = offsetof(struct owner, member), .kind = (how), .type = &(inner)},     \
    {.key = "old", .offset = offsetof(struct owner, member) + \
         sizeof(((struct owner *)0)->member) / SIDE_COUNT, .kind = (how), .type = &(inner)}
/* clang-format on */

/* A launch while it ran alone: for a metric of each inference all its values, warm-up included. */
struct launch_sample {
    struct as_stored stored;
    value_table values;
    size_t inference_count; /* where one stated time stands for that many; else 0 */
    /* Of all its runs, turns included: how long other work held it up. 0 if that is unknown. */
    double elapsed_ns, delay_ns;
    bool times_include_delay; /* the program timed itself; else they are its own time */
};

/* For a metric of each inference, its mean in each turn. */
struct pair_side {
    struct as_stored stored;
    value_table values;
    series turn_inferences; /* what each turn counts for; empty where turns were trimmed means */
    double doubt_share;     /* of its time that may yet be other work's delay */
};

/* Two fresh processes, one of each side, that took turns. */
struct pair {
    struct as_stored stored;
    struct pair_side sides[SIDE_COUNT];
    double duration_ns;
    double spared_ns; /* that a short max_time cut from it */
};

#define SCREEN_LIT "lit"

/* The state of a device at one moment. The lists have an entry for each cluster of cores. */
struct conditions {
    struct as_stored stored;
    double at_ns; /* since the case, or the sustained run, began */
    struct optional celsius, battery_celsius, battery_percent, thermal_status;
    enum tristate throttled;
    char *throttled_by; /* the sign of that */
    char *screen;       /* after an app's launches: SCREEN_LIT if it stayed so, else what it was */
    bool battery_saver;
    series khz, cap_khz;
    string_list governors;
};

struct sustained_point {
    struct as_stored stored;
    double latency_ns;
    struct conditions conditions;
};

/* Rounds of launches that were done again, by their cause. */
struct discarded {
    struct as_stored stored;
    size_t throttled, dropped, dark;
    string_list throttled_by; /* on a board; each cause once */
};

typedef VECTOR(struct launch_sample) launch_samples;
typedef VECTOR(struct pair) pair_list;
typedef VECTOR(struct conditions) conditions_list;
typedef VECTOR(struct sustained_point) sustained_points;

struct sustained_samples {
    struct as_stored stored;
    sustained_points sides[SIDE_COUNT];
};

struct case_samples {
    struct as_stored stored;
    launch_samples launches[SIDE_COUNT];
    pair_list pairs;
    struct sustained_samples sustained;
    conditions_list conditions;
    struct discarded discarded;
    struct answers answers;
};

extern const struct record_type launch_sample_record, pair_record, conditions_record,
    sustained_point_record, discarded_record, case_samples_record;

#endif
