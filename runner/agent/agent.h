/*
 * perfgate's hands on a board: one process there that starts the probes, gives them their turns
 * and records them, so that a slow link comes between no two turns. It is the probe's own program,
 * and obeys the frames of frame.h on its standard input.
 */
#ifndef PERFGATE_RUNNER_AGENT_AGENT_H
#define PERFGATE_RUNNER_AGENT_AGENT_H

#include "runner/agent/frame.h"

/* Returns the exit status, once its input has ended and all that it started has too. */
int agent_serve(void);

#endif
