/* A change in the time of an inference, while its causes claim their parts of it. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_SPLIT_H
#define PERFGATE_ANALYZERS_DETECTORS_SPLIT_H

#include "analyzers/detectors/detector.h"
#include "analyzers/detectors/standouts.h"

/* Of the change: a smaller part is no cause, and is not worth a line. */
#define LEAST_SHARE 0.04
#define NOTABLE_SHARE 0.1

struct split {
    const struct observed_side *new, *old;       /* the second may be NULL */
    const json_t *old_facts;                     /* also a baseline's; or NULL */
    const json_t *new_fallbacks, *old_fallbacks; /* {type: count}, or NULL */
    double new_ns, old_ns, left_ns;
    bool is_of_prompt;  /* which the traces do not show, but only its own profiles */
    const char *each;   /* follows a time: " per token", " per prompt" or "" */
    match_list matches; /* empty unless both sides have a breakdown */
    cause_list *causes;
};

static inline double split_total_ns(const struct split *split)
{
    return split->new_ns - split->old_ns;
}

/* A time with the sign that makes it positive if it goes the way of the whole change. */
static inline double split_along(const struct split *split, double time_ns)
{
    return split_total_ns(split) < 0 ? -time_ns : time_ns;
}

static inline const struct breakdown *split_breakdown(const struct split *split,
                                                      const struct observed_side *side)
{
    return split->is_of_prompt ? &side->prompt_breakdown : &side->breakdown;
}

static inline const char *up_or_down(double new_value, double old_value)
{
    return new_value > old_value ? "up" : "down";
}

/* NULL if the part is too small to count. The cause holds until the next claim. */
struct cause *split_claim(struct split *split, enum cause_kind kind, double wanted_ns,
                          const char *format, ...) PRINTF_LIKE(4);

/* Append "12 CONV_2D take 3 ms, up from 2 ms"; or all of that after the subject. */
void split_describe(const struct split *split, const struct standout *standout, struct buffer *out);
void split_add_times(const struct split *split, const struct standout *standout, bool is_singular,
                     struct buffer *out);

/* Empty where there is none. The side may be NULL. */
const struct fallback_finding *placement_in(const struct observed_side *side);

#endif
