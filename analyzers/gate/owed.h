/* The rule that green means proven: which checks a case owes, and the verdict that they give it. */
#ifndef PERFGATE_ANALYZERS_GATE_OWED_H
#define PERFGATE_ANALYZERS_GATE_OWED_H

#include "analyzers/detectors/detector.h"

/* Whether the side, which may be NULL, gives the detector anything to judge. */
bool has_evidence_for(const struct observed_side *side, const struct detector *detector);

/*
 * Ask before the check is made. A case owes each gate that the config sets and, if it is compared,
 * each default gate that its kind of workload gives evidence for.
 */
bool owed_check(const struct judgement *judgement, bool is_compared);

/* Give a case its verdict from its checks and its error. Call it again when those change. */
void owed_decide(struct case_result *judged);

#endif
