/* Splits a change in latency among what the two sides' traces show. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_CAUSES_H
#define PERFGATE_ANALYZERS_DETECTORS_CAUSES_H

#include "analyzers/detectors/detector.h"

/* Add `causes` to the latency check's evidence, and for a regression, say them. */
void causes_explain(struct judgement *judgement);

#endif
