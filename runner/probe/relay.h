/*
 * Passes one of a command's two outputs on to our standard error, in whole lines. In one pipe, a
 * warning could land inside a time that a full buffer had cut in two.
 */
#ifndef PERFGATE_RUNNER_PROBE_RELAY_H
#define PERFGATE_RUNNER_PROBE_RELAY_H

#include "base/buffer.h"

struct relay {
    int from, command_end; /* the pipe, which serves every run */
    struct buffer unfinished;
    struct relay *ahead; /* whatever has come on that one by then goes first; or NULL */
};

bool relay_open(struct relay *relay, struct error *error);

/* Pass on the lines that have come. False if nothing had. */
bool relay_pass(struct relay *relay);

/* Once nothing writes to it, pass on the rest, and end its last line. */
void relay_finish(struct relay *relay);

#endif
