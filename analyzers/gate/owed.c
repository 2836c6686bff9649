#include "analyzers/gate/owed.h"

#include "records/case_files.h"

/* The other default gates only warn, or have no limit. */
static const struct default_gate {
    const char *name;
    const char *evidence; /* as the workload's `gives` names it */
    const char *stored;   /* where a baseline's first run, or its facts, would have it */
} default_gates[] = {
    {"latency", "timings", "latency_ns"},
    {"peak_memory", "memory", "peak_memory_bytes"},
    {"delegate_fallback", "operators", "fallback_operators"},
};

static const struct default_gate *default_gate_of(const struct detector *detector)
{
    for (size_t i = 0; i < COUNT_OF(default_gates); i++) {
        if (strcmp(default_gates[i].name, detector->name) == 0)
            return &default_gates[i];
    }
    return NULL;
}

bool owed_by_any_comparison(const struct detector *detector)
{
    return default_gate_of(detector) != NULL;
}

static bool has_found(const json_t *side, const struct detector *detector)
{
    return json_has(json_object_get(side, "findings"), detector->name);
}

bool owed_check(const struct detector *detector, const struct judgement *judgement,
                bool is_compared)
{
    const struct default_gate *gate = default_gate_of(detector);
    if (judgement->gate || !gate || !is_compared)
        return judgement->gate != NULL;
    const json_t *workload = json_object_get(judgement->new_side, "workload");
    if (has_found(judgement->new_side, detector))
        return true;
    if (detector->reads_trace && !case_files_wanted_trace(workload))
        return false;
    /* Nobody can say beforehand what an app or a file holds, but the old side shows it. */
    return json_flag(json_object_get(workload, "gives"), gate->evidence) ||
           has_found(judgement->old_side, detector) ||
           json_has(json_object_get(judgement->stored, "facts"), gate->stored) ||
           json_has(json_array_get(json_object_get(judgement->stored, "runs"), 0), gate->stored);
}

static void state_unmade(json_t *result_case, const json_t *check)
{
    json_set_format(result_case, "error", "%s %s %s, but found %s",
                    json_flag(check, "set_in_config") ? "the gate" : "the comparison of",
                    json_text(check, "name"),
                    json_flag(check, "set_in_config") ? "is set" : "is required",
                    json_text(check, "message"));
}

void owed_decide(json_t *result_case)
{
    const json_t *checks = json_object_get(result_case, "checks");
    bool failed = false, proven = true, any_evidence = false;
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        failed |= json_text_is(check, "status", "fail");
        any_evidence |= json_object_size(json_object_get(check, "evidence")) > 0;
        if (!json_flag(check, "owed"))
            continue;
        proven &= json_text_is(check, "status", "pass") || json_text_is(check, "status", "warn");
        if (json_text_is(check, "status", "not_checked") && !json_has(result_case, "error"))
            state_unmade(result_case, check);
    }
    if (!any_evidence && !json_has(result_case, "error"))
        json_set_text(result_case, "error",
                      "no check could be made; turn a gate back on, or supply its evidence");
    json_set_text(result_case, "verdict",
                  failed                           ? "fail"
                  : json_has(result_case, "error") ? "error"
                  : proven                         ? "pass"
                                                   : "inconclusive");
}
