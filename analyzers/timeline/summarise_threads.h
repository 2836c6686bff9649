/* How the workload's threads fared in the inferences after warm-up, and who competed with them. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_SUMMARISE_THREADS_H
#define PERFGATE_ANALYZERS_TIMELINE_SUMMARISE_THREADS_H

#include "analyzers/timeline/state.h"

void summarise_threads(const struct timeline *timeline, const struct tally *steady,
                       struct thread_summary *threads);

#endif
