/* Failures that the config accepts, for a reason and until a date. */
#ifndef PERFGATE_ANALYZERS_GATE_WAIVERS_H
#define PERFGATE_ANALYZERS_GATE_WAIVERS_H

#include "records/case.h"

/* Turn each waived failure of a judged case into a warning. */
void waivers_apply(struct case_result *judged, const waiver_list *waivers, int64_t now_s);

#endif
