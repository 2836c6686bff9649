/*
 * Whose turn is next. It depends only on its members and on which turns ended paused, so an agent
 * can take the turns by itself, and perfgate can then follow the replies with a copy.
 */
#ifndef PERFGATE_RUNNER_AGENT_TURN_ORDER_H
#define PERFGATE_RUNNER_AGENT_TURN_ORDER_H

#include "base/buffer.h"
#include "base/random.h"
#include "base/span.h"

struct turn_order {
    struct random random;
    int64_t counts[2]; /* of each side's inferences: in a turn, or in all its slices */
    int64_t rounds;    /* of whole turns */
    int64_t slice_ns;  /* 0 for whole turns */
    int64_t by_cpu_time;
    int64_t rests[2];   /* for how many rounds each side still stands back */
    int64_t returns[2]; /* and for how many it will, once it has run its count */

    /* These start as 0. */
    int64_t step; /* two to a round */
    size_t first;
    bool has_ended[2], is_paused[2];
};

struct turn {
    size_t side;
    int64_t count; /* to start; with 0, it goes on from its pause */
};

/* False once they are over. After each slice, call turn_order_note(). */
bool turn_order_next(struct turn_order *order, struct turn *turn);
void turn_order_note(struct turn_order *order, size_t side, bool is_paused);

/* One that has not started, as text and back. */
void turn_order_write(struct turn_order order, struct buffer *out);
bool turn_order_read(struct span text, struct turn_order *order);

#endif
