/* Runs a baseline's own commit again, as the other side of the cases that have none. */
#ifndef PERFGATE_WORKFLOW_BASELINE_SIDE_H
#define PERFGATE_WORKFLOW_BASELINE_SIDE_H

#include "records/case.h"
#include "runner/config/plan.h"

/*
 * Give each such case that side, or else `baseline_not_run` among its `commits`. `given` is the
 * path from --baseline, or NULL. It fails only on an interrupt.
 */
bool baseline_side_add(struct plan *plan, const char *given, bool is_offline, struct error *error);

/*
 * Whether that side spoilt the case, which must then be measured again without it. If so, `alone`
 * is a shallow copy of the case for that, and the caller releases its `commits`.
 */
bool baseline_side_drop(const struct plan_case *planned, const struct case_result *judged,
                        struct plan_case *alone);

#endif
