/* Runs every detector on a case, and turns their checks into its verdict. */
#ifndef PERFGATE_ANALYZERS_GATE_VERDICT_H
#define PERFGATE_ANALYZERS_GATE_VERDICT_H

#include "analyzers/gate/case_to_judge.h"

/*
 * Complete a case that has its entry and environment. It takes over each side's `result`. A side
 * with lost evidence or a damaged trace makes it an error, unless a check fails.
 */
void verdict_judge(struct case_result *judged, const struct case_to_judge *input);

#endif
