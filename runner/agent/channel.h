/*
 * perfgate's end of an agent (see agent.h). Orders are queued, and sent while news is awaited, so
 * that any number of them cost one round trip.
 */
#ifndef PERFGATE_RUNNER_AGENT_CHANNEL_H
#define PERFGATE_RUNNER_AGENT_CHANNEL_H

#include "base/child.h"
#include "runner/agent/frame.h"
#include "runner/agent/turn_order.h"

struct mailbox {
    int64_t channel;
    struct buffer frames;
    size_t taken; /* of their bytes */
};

/* {0} is one that does not run. */
struct agent {
    struct child session; /* in which it runs */
    int64_t patience_ns, silent_ns;
    struct buffer orders, news;
    VECTOR(struct mailbox) mailboxes;
    int64_t last_channel;
    const char *script_ahead; /* see link_script_ahead() */
    int64_t ahead;            /* its channel */
    bool takes_turns;         /* so that it gives the probes their orders, and ours are dropped */
    bool is_lost;             /* its link ended, fell silent, or brought nonsense */
};

/* One process there. {0} is none, on which channel_stop() does nothing. */
struct channel {
    struct agent *agent;
    int64_t number;
};

/* Once `session` has given the greeting, and after it `news`. It is lost if silent for that long.
 */
void agent_open(struct agent *agent, struct span news, int64_t patience_ns);
/* It then ends all that it started. Channels that are still open find it lost. */
void agent_close(struct agent *agent);

struct channel channel_start(struct agent *agent, enum channel_use use, const char *script);
void channel_send(struct channel channel, enum frame_kind kind, int64_t number, struct span bytes);
void channel_stop(struct channel *channel, int64_t patience_ns);

/*
 * Let the agent give two probes their turns, for which later orders wait. With NULL, once those
 * are collected, take them back.
 */
void channel_hand_over(struct channel new, struct channel old, const struct turn_order *order);

/*
 * Its next news, which holds until the agent's next call; of kind 0 if none came in that time.
 * False once the agent is lost.
 */
bool channel_receive(struct channel channel, int64_t wait_ns, struct frame *news);

#endif
