/* Splits a change in latency among what the two sides' traces show. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_CAUSES_H
#define PERFGATE_ANALYZERS_DETECTORS_CAUSES_H

#include "analyzers/detectors/detector.h"

/*
 * For a latency check whose comparison is made: fill its `causes` and the case's operator changes,
 * and for a regression or an improvement, say the causes.
 */
void causes_explain(struct judgement *judgement);

#endif
