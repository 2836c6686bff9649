/* Judges the operators that ran off a delegate, by the gate and by the old side. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_FALLBACK_GATE_H
#define PERFGATE_ANALYZERS_DETECTORS_FALLBACK_GATE_H

#include "analyzers/detectors/detector.h"

/* Set the status and the next step, and add to the message why. */
void fallback_apply_gate(struct judgement *judgement);

/* The operators are ggml's, whose backends stand in the place of delegates. */
bool fallback_has_backends(const struct judgement *judgement);

#endif
