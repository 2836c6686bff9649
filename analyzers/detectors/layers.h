/* A language model's depth, with which its cache and its graph splits grow. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_LAYERS_H
#define PERFGATE_ANALYZERS_DETECTORS_LAYERS_H

#include "analyzers/detectors/detector.h"

/* How many times as many layers the new side has, and at least 1. More becomes a reason. */
double layers_explain_growth(struct judgement *judgement);

#endif
