/* How long the turns of the next pair go on, from what the pairs so far have shown. */
#ifndef PERFGATE_RUNNER_SAMPLING_PAIR_LENGTH_H
#define PERFGATE_RUNNER_SAMPLING_PAIR_LENGTH_H

#include "base/clock.h"
#include "runner/sampling/sampler.h"

#define TURNS_IN_A_PAIR_NS (160 * NS_PER_MS)
/* From this length on, an inference is a turn by itself, or is cut into several. */
#define SLOW_INFERENCE_NS (25 * NS_PER_MS)
enum { WANTED_PAIRS = 10 };

/* The turns go on until both are reached, but never past the last. */
struct pair_length {
    size_t inferences; /* of each side */
    size_t in_a_turn;  /* the same on both, since a turn starts with cold caches */
    size_t rounds;     /* of whole turns, where they must be counted beforehand */
    size_t lead_in;    /* so many more come first in each turn, and do not count */
    size_t in_slices; /* how many in all if they can be paused, or 0 if they are too short for it */
    int64_t slice_ns;
    size_t head_start; /* of one side, in slices */
    bool is_staggered; /* that is half an inference, and the leader runs one more */
    int64_t time_ns;
    int64_t longest_ns;
    int64_t spared_ns; /* that a short max_time took off */
};

/* `typical_ns` is one inference of each side, or one launch of a program. */
struct pair_length pair_length_next(const struct sampler *sampler,
                                    const double typical_ns[SIDE_COUNT]);

/* The same for the prompts that follow a language model's tokens. Both sides' refills take
 * that long for each. */
struct pair_length pair_length_of_prompts(const struct sampler *sampler,
                                          const double prompt_ns[SIDE_COUNT], double refills_ns);

#endif
