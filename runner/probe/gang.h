/*
 * Halts the working threads of a probe together, and lets them go on only once each is on a CPU.
 * A short slice then seldom has one thread spinning for another that other work holds up.
 *
 * Only the thread that infers calls these, but for gang_follow(). All but gang_form() are safe in a
 * signal handler.
 */
#ifndef PERFGATE_RUNNER_PROBE_GANG_H
#define PERFGATE_RUNNER_PROBE_GANG_H

#include "runner/probe/meter.h"

/* Of the meter's other working threads. The handler of that signal must call gang_follow(). */
void gang_form(const struct meter *meter, int signal_number);
bool gang_has_members(void);

void gang_halt(void);
/* It gives up after a while on a machine that is too full. */
void gang_gather(void);
void gang_release(void);

/* In any other thread: stand still until the release. */
void gang_follow(void);

#endif
