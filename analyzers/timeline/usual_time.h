/* What an operator takes when nothing interrupts it, and the inferences' times as numbers. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_USUAL_TIME_H
#define PERFGATE_ANALYZERS_TIMELINE_USUAL_TIME_H

#include "analyzers/timeline/summary.h"
#include "base/series.h"

/*
 * From its time in each inference, which this sorts: the mean of those that are not far above the
 * lower quartile. A profile does not say when an operator was preempted, and on a busy machine that
 * may be most of the time.
 */
void usual_time_set(struct operator_time *part, double *times_ns, size_t count);

/* The durations from position `first` on. The caller frees the items. */
series inference_durations(const inference_list *inferences, size_t first);

#endif
