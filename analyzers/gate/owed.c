#include "analyzers/gate/owed.h"

#include <stdlib.h>

bool has_evidence_for(const struct observed_side *side, const struct detector *detector)
{
    return side && (detector->metric ? side_value(&side->result, detector->metric).is_set
                                     : !finding_is_empty(observed_finding(side, detector->name)));
}

static bool is_stored(const struct baseline_entry *stored, const struct detector *detector)
{
    series values = detector->metric ? baseline_values(stored, detector->metric) : (series){0};
    free(values.items);
    return values.count > 0 || (stored && json_has(stored->facts, detector->stored_fact));
}

bool owed_check(const struct judgement *judgement, bool is_compared)
{
    const struct detector *detector = judgement->detector;
    if (judgement->gate.is_set || detector->gating != GATED_BY_DEFAULT || !is_compared)
        return judgement->gate.is_set;
    const struct workload_description *workload = &judgement->new_side->result.workload;
    if (has_evidence_for(judgement->new_side, detector))
        return true;
    if (detector->reads_trace && !workload_wanted_trace(workload))
        return false;
    /* Nobody can say beforehand what an app or a file holds, but the old side shows it. */
    return workload->gives.from[detector->source] ||
           has_evidence_for(judgement->old_side, detector) ||
           is_stored(judgement->stored, detector);
}

void owed_decide(struct case_result *judged)
{
    char **error = &judged->entry.error;
    bool failed = false, proven = true, any_evidence = false;
    for (size_t i = 0; i < judged->checks.count; i++) {
        const struct check *check = &judged->checks.items[i];
        failed |= check->status == STATUS_FAIL;
        any_evidence |= !finding_is_empty(&check->evidence);
        if (!check_is_owed(check))
            continue;
        proven &= check->status == STATUS_PASS || check->status == STATUS_WARN;
        if (check->status == STATUS_NOT_CHECKED && !*error)
            set_format(error,
                       check->set_in_config ? "gates.%s is set, but %s"
                                            : "%s is required by default, but %s",
                       check->name, check->message);
    }
    if (!any_evidence && !*error)
        set_text(error, "nothing was checked: every check is off or has no data; turn one on under "
                        "gates in the config, or record the data that it needs");
    judged->verdict = failed   ? VERDICT_FAIL
                      : *error ? VERDICT_ERROR
                      : proven ? VERDICT_PASS
                               : VERDICT_INCONCLUSIVE;
}
