/* What an operator takes when nothing interrupts it. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_USUAL_TIME_H
#define PERFGATE_ANALYZERS_TIMELINE_USUAL_TIME_H

#include "analyzers/timeline/summary.h"

/*
 * From its time in each inference, which this sorts: the mean of those that are not far above the
 * lower quartile. A profile does not say when an operator was preempted, and on a busy machine that
 * may be most of the time.
 */
void usual_time_set(struct operator_time *part, double *times_ns, size_t count);

#endif
