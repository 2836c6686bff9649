/* One side's share of the timed launches: a fresh process, run alone and then in turns. */
#ifndef PERFGATE_RUNNER_SAMPLING_TIMED_SIDE_H
#define PERFGATE_RUNNER_SAMPLING_TIMED_SIDE_H

#include "runner/sampling/sampler.h"

/* Set the first two members, and leave the rest zero. */
struct timed_side {
    const struct sampler *sampler;
    enum side side;
    double typical_ns; /* the steady time of one inference, once it has run alone */
    double launch_ns;  /* how long its last run alone took */
    /* How many inferences warm a slow model up; 0 for any other. */
    size_t slow_warmup;
    double quickest_ns; /* of its last run alone */
    bool is_cpu_bound;  /* when it last ran alone until it settled, it never slept or blocked */
    int cpu;            /* on which it last ran alone */
    bool has_slept;     /* in its turns so far */
    bool is_paused;
    bool is_at_prompts;
    double prompt_ns;  /* of a language model's latest prompt, in any launch; 0 before the first */
    double refill_ns;  /* what it takes to get ready for each prompt, where it cannot rewind */
    size_t inferences; /* in its turns so far */
    double own_ns, doubt_ns; /* of the same */
    double last_doubt_ns;    /* of its last run alone */
    size_t sample_count;
    struct run_order sent_ahead; /* the first round of its warm-up, or {0} */
    struct timed_side *queued;   /* the other side, whose start follows that round; or NULL */
    struct optional available_bytes;
    value_table once;   /* of the metrics that a launch gives once */
    value_table steady; /* every value after warm-up, in turns too */
};

/*
 * Load, warm up, and run alone for about `alone_ns`. Each launch is added to the case's samples.
 * Stop the side even on failure.
 */
bool timed_side_start(struct timed_side *timed, int64_t alone_ns, struct error *error);

/*
 * Over a link, before timed_side_start() of both: let the second start as soon as the first has run
 * alone, where it can be foreseen when that is. Stop both even on failure.
 */
bool timed_side_queue(struct timed_side *first, struct timed_side *second, int64_t alone_ns,
                      struct error *error);

/* For a slow model, before timed_side_start(): load and warm up while the other side does. */
bool timed_side_start_ahead(struct timed_side *timed, struct error *error);

/* Once it has run alone: later launches, if it is slow, only warm up before their turns. */
void timed_side_learn_warmup(struct timed_side *timed);

/*
 * Run `count` inferences, or a program once, and add a value of each metric to the pair. Just
 * before them, `lead_in` more are run and dropped.
 */
bool timed_side_turn(struct timed_side *timed, size_t lead_in, size_t count, struct pair *pair,
                     struct error *error);

/*
 * Run one slice; call it again while `is_paused`. Each inference is then a turn, unless `pair` is
 * NULL.
 */
bool timed_side_slice(struct timed_side *timed, struct slice_order order, struct pair *pair,
                      struct error *error);

/*
 * End any paused token, and go on with prompts. Its count of inferences starts anew. A quick prompt
 * is run once to warm up, and so is the very first, to learn its length.
 */
bool timed_side_turn_to_prompts(struct timed_side *timed, struct error *error);

/* Where it takes no turns: add prompts for about that long to its launch. */
bool timed_side_prompt_alone(struct timed_side *timed, int64_t alone_ns, struct error *error);

/* Add its last launch to the pair as if that were a turn. */
void timed_side_count_launch(struct timed_side *timed, struct pair *pair);

/* Add the metrics that a pair has once for each side. */
void timed_side_describe(const struct timed_side *timed, struct pair *pair);

/* It may then be started again. */
void timed_side_stop(struct timed_side *timed);

#endif
