/* The cases of a config: each benchmark, on each target, with each value of its sweeps. */
#ifndef PERFGATE_RUNNER_CONFIG_PLAN_H
#define PERFGATE_RUNNER_CONFIG_PLAN_H

#include "base/lock.h"
#include "base/pattern.h"
#include "base/sha256.h"
#include "records/manifest.h"
#include "records/samples.h"
#include "runner/config/config.h"
#include "runner/targets/target.h"

enum { PLAN_MOST_CASES = 10000, MOST_SHARDS = 1000 };

/* The index counts from 1. {0} is the whole plan. */
struct shard {
    size_t index, count;
};

/* See model_list_weights() in analyzers/models/model.h. The runner reads no model itself. */
typedef json_t *weights_lister(const char *model_path);

/* For a case that is one comparison of a longer job, such as a bisection. All is borrowed. */
struct part_of_job {
    const char *label; /* starts each line of progress, and the job then states the outcome */
    /* Optional. Says when there are enough pairs, in the place of the gates. */
    bool (*is_answered)(const void *context, const pair_list *pairs);
    const void *context;
    size_t most_pairs; /* by which it does */
};

struct plan_case {
    char *id;                        /* benchmark/target/settings */
    char *title;                     /* the same, for reading */
    char *settings, *settings_title; /* the last part of each */
    const json_t *benchmark;         /* as written */
    json_t *chosen;                  /* the same, with one value for each sweep */
    const char *folder;              /* the config's */
    const char *target_name;
    const json_t *target;
    struct device *device; /* once the plan is spread */
    /*
     * Benchmark keys with one value each, `runtime` always among them. A command also has
     * `command_as_written`, and if it runs in a copy of a revision, `tree`, its `folder` there
     * and `unmoved`. A side that was built has `built`.
     */
    json_t *sides[SIDE_COUNT];
    size_t side_count;
    weights_lister *list_weights; /* or NULL */
    struct sample_packs *packs;   /* the plan's */
    json_t *gates;
    metric_list metrics;     /* that each launch gives beside latency: see `values` in launch.h */
    metric_list new_metrics; /* of those, the ones that the old side's revision need not print */
    int64_t min_time_ns, max_time_ns, sustain_ns; /* 0 if not set */
    bool may_take_turns, is_traced;
    json_t *commits;   /* the `git` object of its result; NULL if no side names a revision */
    bool is_unchanged; /* the other side was dropped for being the same */
    struct sha256 surroundings; /* see case_digest_survey() */
    struct part_of_job part;
};

/* Borrows from the config, which must outlive it. */
struct plan {
    const struct config *config;
    VECTOR(struct plan_case) cases;
    device_list devices;
    struct sample_packs *packs;
    size_t whole_count; /* of cases in all shards together, once the plan is spread */
    json_t *config_ids; /* of every case, before a filter or a shard drops any; once spread */
    struct shard shard; /* set it before the plan is spread */
    bool is_dry;        /* it will not be run, so its sides keep `build` and are not built */
    VECTOR(struct lock) locks; /* on the copies of revisions that its cases use */
    struct shard_split *split; /* what a merge must know of this shard; or NULL */
};

/* Release the plan even on failure. */
bool plan_build(struct plan *plan, const struct config *config, struct error *error);
void plan_release(struct plan *plan);
void plan_case_release(struct plan_case *planned);

/* Ask each target for its devices, and repeat its cases for each of them. */
bool plan_spread(struct plan *plan, struct error *error);

/*
 * Keep the case whose id is the filter, or else those in whose id it is found as a regular
 * expression. Fails if that leaves none.
 */
bool plan_filter(struct plan *plan, const char *filter, struct error *error);

#endif
