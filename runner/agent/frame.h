/*
 * What passes between perfgate and its agent on a board, over one stream each way. A frame is the
 * line "KIND CHANNEL NUMBER LENGTH", and then that many bytes. A channel is one process there.
 */
#ifndef PERFGATE_RUNNER_AGENT_FRAME_H
#define PERFGATE_RUNNER_AGENT_FRAME_H

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/span.h"

/* The probe's one argument that makes it the agent, and the line that it then starts with. */
#define AGENT_ARGUMENT "--agent"
#define AGENT_GREETING "agent 1\n"

/* The agent holds back what is not awaited for at most this long, and is never silent for longer.
 */
#define AGENT_PERIOD_NS (500 * NS_PER_MS)
#define LONGEST_FRAME (16 * MIB)

enum frame_kind {
    /* Orders. */
    FRAME_START = 'S',  /* run these bytes as a script; the number is an enum channel_use */
    FRAME_GIVE = 'G',   /* bytes for its standard input */
    FRAME_STOP = 'K',   /* as child_stop(), with the number as its patience; no more news follows */
    FRAME_WATCH = 'W',  /* record it; the number is 1 if it reports its own inferences */
    FRAME_FINISH = 'F', /* that recording, and send it */
    FRAME_TURNS = 'T',  /* a turn_order as text; the number is the channel of the old side */
    /* Later orders wait for the turns to end, and for it to have answered that many in its life.
     * A FRAME_STOP among them ends the wait, since it may hang. */
    FRAME_AWAIT = 'A',
    /* News. All that a process logged before a reply comes before that reply. */
    FRAME_OUTPUT = 'o',
    FRAME_LOG = 'l',    /* its standard error; the number is the board's time */
    FRAME_END = 'e',    /* the number is its wait status */
    FRAME_TRACE = 't',  /* a part of the recording */
    FRAME_TRACED = 'f', /* the last: the members of struct watched, as the number and the bytes */
    FRAME_BEAT = 'b',
};

enum channel_use { USE_SCRIPT, USE_PROBE, USE_PROBE_ON_TERMINAL };

struct frame {
    int64_t kind, channel, number;
    struct span bytes;
};

void frame_add(struct buffer *out, struct frame frame);

enum frame_state { FRAME_IS_WHOLE, FRAME_IS_PARTIAL, FRAME_IS_MALFORMED };

/* The cursor moves only past a whole frame, whose bytes are borrowed from it. */
enum frame_state frame_take(struct span *stream, struct frame *frame);

#endif
