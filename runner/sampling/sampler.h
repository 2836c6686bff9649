/* What sampling knows of a case. It reaches processes and the clock only through a launcher. */
#ifndef PERFGATE_RUNNER_SAMPLING_SAMPLER_H
#define PERFGATE_RUNNER_SAMPLING_SAMPLER_H

#include "analyzers/stats/paired.h"
#include "records/check.h"
#include "runner/agent/turn_order.h"
#include "runner/launch/run_order.h"

/* What one order gave. It holds until that side's next. */
struct run_outcome {
    value_table values; /* of each metric of each inference, latency included */
    double duration_ns; /* from the first start to the last end */
    struct run_usage usage;
    bool is_paused; /* in the middle of a run in slices; it then has nothing else */
    double peak_bytes, init_ns;
    struct optional available_bytes; /* left on the device with this side loaded */
    /* Where one typical time stands for all that the workload ran; else 0. */
    size_t stated_count;
    double stated_first_ns;
    size_t sample_count; /* of the config's `samples` that the workload takes */
};

typedef bool round_of_launches(void *context, struct error *error);

struct launcher {
    /* It stands still while the device cools or reconnects, and for rounds that are discarded. */
    int64_t (*now_ns)(void *state);
    /* Start a fresh process, and load it. Stop the side even on failure. */
    bool (*start)(void *state, enum side side, struct error *error);
    /* Let the side's next start, and then that many inferences, begin in the background. */
    bool (*start_ahead)(void *state, enum side side, size_t inferences, struct error *error);
    /* NULL on failure; else it has at least one inference. */
    const struct run_outcome *(*run)(void *state, enum side side, struct run_order order,
                                     struct error *error);
    /* Start a run that pauses after each slice; or with a count of 0, go on with it. */
    const struct run_outcome *(*run_slice)(void *state, enum side side, struct slice_order order,
                                           struct error *error);
    /* Keep each working thread on one CPU, counting from that one. */
    void (*stay_on)(void *state, enum side side, int cpu);
    /* For a language model: from now on, an inference is a prompt and no longer a token. */
    void (*turn_to_prompts)(void *state, enum side side);
    /* Safe on a side that is not running. */
    void (*stop)(void *state, enum side side);
    /* Do a round, and again if the device spoilt it; see attempt.h. */
    bool (*attempt)(void *state, round_of_launches *round, void *context, struct error *error);
    /* Whether the judge, given the samples so far, would give some check that status. */
    bool (*has_check)(void *state, enum status status);
    /* From now on, each inference takes the next of `cycle` samples; see runner/probe/feed.h. */
    void (*rotate)(void *state, enum side side, size_t from, size_t cycle);
    /* With `has_agent`: it takes these turns, and runs only collect them until NULL is given. */
    void (*hand_over)(void *state, const struct turn_order *order);
    /*
     * With `has_agent`: queue this run behind those of start_ahead, to be collected after them.
     * Whatever is ordered next, of either side, waits until it has ended.
     */
    void (*run_ahead)(void *state, enum side side, struct run_order order);
};

struct side_traits {
    bool stays_loaded; /* else each run is a whole launch of a program */
    bool prints_times;
    bool times_itself; /* so other work's delay stays in its times */
    bool can_pause;    /* within an inference, and cheaply */
    bool has_one_thread;
    int64_t timeout_ns;
    int64_t period_ns; /* between the starts of paced inferences, or 0 */
};

struct sampler {
    const struct launcher *launcher;
    void *state;
    const char *label; /* starts each line of progress */
    size_t side_count;
    struct side_traits traits[SIDE_COUNT];
    metric_list metrics; /* those of each inference, with latency first */
    struct test_plan plan;
    /* Optional. Says when there are enough pairs, in the place of the plan. */
    bool (*is_answered)(const void *question, const pair_list *pairs);
    const void *question;
    size_t most_pairs;                /* by which it does, or 0 */
    int64_t min_time_ns, max_time_ns; /* 0 if not set */
    bool may_take_turns;
    bool needs_long_turns;   /* each order crosses a link, while the device's clocks fall */
    bool has_agent;          /* each order crosses a link, but many can go as one */
    bool may_start_together; /* nothing of a start is gated */
    bool shares_weights;     /* both sides load one file, which they may map */
    bool has_prompts;        /* it is a language model, so each launch ends with prompts */
    bool has_time_budget;    /* which turns cannot be held against, since they cost the caches */
    uint64_t seed;           /* for the order of the sides */
    struct case_samples *samples; /* to fill */
};

static inline int64_t sampler_now_ns(const struct sampler *sampler)
{
    return sampler->launcher->now_ns(sampler->state);
}

/* Whether one more round, as long as the mean so far, would end in time. */
static inline bool sampler_next_fits(const struct sampler *sampler, int64_t start_ns, size_t rounds,
                                     int64_t allowance_ns)
{
    int64_t spent_ns = sampler_now_ns(sampler) - start_ns;
    return spent_ns + spent_ns / (int64_t)rounds <= allowance_ns;
}

/* A short max_time is shared out, so that it still holds several launches. */
static inline int64_t sampler_share_of_time(const struct sampler *sampler, int64_t usual_ns,
                                            int64_t shares)
{
    return sampler->max_time_ns ? MIN(usual_ns, sampler->max_time_ns / shares) : usual_ns;
}

#endif
