/* The causes that only a language model shows: its layers, its quantisation and its build. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_CAUSES_LANGUAGE_H
#define PERFGATE_ANALYZERS_DETECTORS_CAUSES_LANGUAGE_H

#include "analyzers/detectors/detector.h"
#include "analyzers/detectors/split.h"

/* Each moves many operators, so they come before any single one. */
void language_claim(struct split *split);

/* State those differences between the sides to which no time could be tied. */
void language_note_the_rest(const struct split *split, struct judgement *judgement);

/* How many times as many layers the new side has, and at least 1. More becomes a reason. */
double layers_explain_growth(struct judgement *judgement);

#endif
