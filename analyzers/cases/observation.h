/* Shows one side of a case to every detector. */
#ifndef PERFGATE_ANALYZERS_CASES_OBSERVATION_H
#define PERFGATE_ANALYZERS_CASES_OBSERVATION_H

#include "analyzers/detectors/detector.h"

/*
 * For a side that has its workload and metrics: add its findings, facts, views and what its trace
 * says. `evidence.side` is set here.
 */
void observe_side(struct observed_side *side, struct evidence evidence);

#endif
