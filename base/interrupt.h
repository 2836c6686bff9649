/* Ctrl-C, SIGTERM and SIGHUP as a request that long work polls, so that it can tidy up. */
#ifndef PERFGATE_BASE_INTERRUPT_H
#define PERFGATE_BASE_INTERRUPT_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Make a closed pipe (SIGPIPE) and a limit on file sizes (SIGXFSZ) show as failed writes. Programs
 * started afterwards get the default actions for both.
 */
void interrupt_survive_failed_writes(void);

/* Does that too. */
void interrupt_catch_signals(void);

bool interrupted(void);

/* Ends early on an interrupt, whichever thread took the signal. */
void interruptible_sleep_ns(int64_t duration_ns);

#endif
