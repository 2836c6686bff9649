/* What a file's recordings hold, with no judgement. */
#ifndef PERFGATE_ANALYZERS_INSPECT_INSPECTION_H
#define PERFGATE_ANALYZERS_INSPECT_INSPECTION_H

#include "analyzers/recordings/recording.h"

/*
 * For a trace: format, the facts of its contents, damage, processes [] with inferences, and for the
 * one process that fits, inferences, metrics and slowest_operators. For a log: format and runs [].
 * Further recordings in an archive are under `others`.
 */
json_t *inspection_of(const recording_list *recordings);

#endif
