/*
 * A Linux board as its own shell shows it, with no root: which programs it can load, what slows it,
 * and how much power it draws. Nothing here knows how the board is reached.
 */
#ifndef PERFGATE_RUNNER_BOARDS_HARDWARE_H
#define PERFGATE_RUNNER_BOARDS_HARDWARE_H

#include "runner/targets/target.h"

/* What a target's `allow` may name. */
#define HARDWARE_TROUBLES "heat", "capped_clocks", "under_voltage", "over_current"

struct hardware {
    /* The target fills in these four, which are borrowed, and leaves the rest {0}. */
    const char *name;    /* in messages */
    const json_t *entry; /* with the keys probe, allow, cool_down and power_rails */
    /* Run a script that exits 0, and append what it prints. */
    bool (*run)(void *link, const char *script, struct buffer *output, struct error *error);
    void *link;

    char *platform; /* see runner/runtimes/platform.h */
    json_t *survey; /* its files, as board_files.h gives them */
    json_t *signs;  /* the latest value of each that tells of its conditions, or NULL */
    struct conditions latest;
    const struct trouble *trouble; /* that spoils that reading, or NULL */
    int64_t latest_ns;
    json_t *top_caps; /* the highest cap so far on each cluster's clock */
    bool has_noted_over_current;
};

/* Run the script once, alone or as part of another, and give all that was printed to the second. */
extern const char hardware_script[];
void hardware_learn(struct hardware *hardware, struct span output);
void hardware_release(struct hardware *hardware);

/* For the operations of struct target that have the same names. */
const char *hardware_platform(const struct hardware *hardware); /* "" until it is learnt */
void hardware_describe(const struct hardware *hardware, json_t *environment);
bool hardware_conditions(struct hardware *hardware, bool waits, struct conditions *conditions,
                         struct error *error);
bool hardware_check_library(const struct device *device, const struct runtime *runtime,
                            const char *path, struct error *error);
void hardware_explain_missing_library(const struct device *device, const struct runtime *runtime,
                                      const char *version, struct error *error);

/* What hardware_conditions() runs, unless the board has shown no `signs`. */
extern const char hardware_signs_script[];

/* The host's file of the probe for it, which the caller frees. NULL, with the remedy, if none. */
char *hardware_probe(const struct hardware *hardware, struct error *error);

/* What to do about the trouble that the latest reading found. */
const char *hardware_remedy(const struct hardware *hardware);

#endif
