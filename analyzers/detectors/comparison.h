/* Sets a noisy figure against the other side or the baseline, and words the outcome. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_COMPARISON_H
#define PERFGATE_ANALYZERS_DETECTORS_COMPARISON_H

#include "analyzers/detectors/detector.h"
#include "analyzers/stats/figures.h"
#include "base/units.h"

/* Add the interval to the evidence and the message, and set the status. False with no old one. */
bool comparison_judge(enum figure_kind kind, struct judgement *judgement);

struct formatted figure_format(enum figure_kind kind, double value);

/* Set "<stem>_ns" or "<stem>_bytes". */
void figure_set(json_t *evidence, const char *stem, enum figure_kind kind, double value);

#endif
