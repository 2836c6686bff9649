/* An ETDump counts in ticks, and does not say of what. */
#ifndef PERFGATE_ANALYZERS_PROFILES_TICKS_H
#define PERFGATE_ANALYZERS_PROFILES_TICKS_H

#include "analyzers/recordings/recording.h"

struct ticks {
    enum { TICKS_UNSTATED, TICKS_OF_A_CLOCK, TICKS_IN_CYCLES } kind;
    double hertz; /* of that clock */
};

/* "ns", "cycles", or a clock's rate such as "500MHz". NULL leaves them unstated. */
bool ticks_parse(struct ticks *ticks, const char *text, struct error *error);

/*
 * Correct an ETDump that was read as nanoseconds; anything else is left alone. Unstated ticks are
 * cycles if it ran on an Ethos-U or a Cortex-M, which joining it to its model first helps to tell.
 */
void ticks_apply(struct ticks ticks, struct recording *recording);

#endif
