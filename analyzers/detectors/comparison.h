/* Sets a sampled metric against the other side or the baseline, and words the outcome. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_COMPARISON_H
#define PERFGATE_ANALYZERS_DETECTORS_COMPARISON_H

#include "analyzers/detectors/detector.h"

/* Add the interval to the evidence and the message, and set the status. False with no old value. */
bool comparison_judge(struct judgement *judgement);

#endif
