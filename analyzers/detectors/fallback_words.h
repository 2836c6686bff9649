/* Puts a placement (see placement.h) into words. The status and the next step are set elsewhere. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_FALLBACK_WORDS_H
#define PERFGATE_ANALYZERS_DETECTORS_FALLBACK_WORDS_H

#include "analyzers/detectors/detector.h"

/* The message and the reasons, for a delegate that ran only a part of the model. */
void fallback_describe(struct judgement *judgement);

/* A reason for each of the slowest few operators, and for each other type that was refused. */
void fallback_list_operators(struct judgement *judgement);

/* A reason that sets the delegate observed beside the one asked for, unless they are the same. */
void fallback_compare_backends(struct judgement *judgement);

#endif
