/* Judges the operators that fell back, by the gate and by the old side. */
#include "analyzers/detectors/fallback_parts.h"
#include "analyzers/detectors/json_members.h"
#include "analyzers/detectors/placement.h"
#include "analyzers/models/model.h"
#include "base/units.h"

/* `allow` is the gate's list of types, or NULL. */
static bool is_allowed(const json_t *allow, const char *type)
{
    for (size_t i = 0; i < json_array_size(allow); i++) {
        if (model_same_operator(json_text_at(allow, i), type))
            return true;
    }
    return false;
}

/* Where both sides name every operator, their types are compared instead. */
static bool has_more_than_old(const struct fallback_finding *finding,
                              const struct fallback_facts *old)
{
    struct optional old_total = fallback_facts_total(old);
    return (finding->operators_incomplete || old->count.value > 0) && old_total.is_set &&
           optional_or(finding->operator_count, 1) > old_total.value;
}

/* Then a type that only the new log names may have fallen back all along. */
static bool names_none_of_its_fallbacks(const struct fallback_facts *old,
                                        const struct fallback_finding *finding)
{
    return json_object_size(old->by_type) == 0 &&
           (old->count.is_set ? old->count.value > 0 : finding->operators_incomplete);
}

struct offenders {
    struct buffer new, forbidden;
    const char *slowest_unallowed;
};

/* By type and count, since one more layer renumbers every node after it. */
static struct offenders find_offenders(const struct fallback_facts *new,
                                       const struct fallback_facts *old, const json_t *allow)
{
    struct offenders offenders = {0};
    const char *type;
    json_t *count;
    json_object_foreach (new->by_type, type, count) {
        if (is_allowed(allow, type))
            continue;
        bool is_new = old->by_type && json_number_value(count) > fallback_facts_count_of(old, type);
        if (!offenders.slowest_unallowed || (is_new && offenders.new.length == 0))
            offenders.slowest_unallowed = type;
        struct buffer *list = is_new ? &offenders.new : allow ? &offenders.forbidden : NULL;
        if (list) {
            buffer_separate(list, ", ");
            buffer_add_text(list, type);
        }
    }
    return offenders;
}

/* Freeing a stranded operator takes mending a refused one. */
static const char *type_to_mend(const struct fallback_finding *finding, const char *type)
{
    const struct fallback_operator *slowest = fallback_operator_named(finding, type);
    if (!slowest || slowest->cause != FALLBACK_STRANDED)
        return type;
    for (size_t i = 0; i < finding->operators.count; i++) {
        if (finding->operators.items[i].cause == FALLBACK_REFUSED)
            return finding->operators.items[i].name;
    }
    /* A second delegate's partition hides the ones that were refused. */
    return placement_is_partition(slowest) && finding->refusals.count > 0
               ? finding->refusals.items[0].name
               : type;
}

/* Conversions between regions go away with the operator that they surround. NULL for none. */
static const char *splitter_behind(const struct fallback_finding *finding, const json_t *allow,
                                   const char *type)
{
    for (size_t i = 0; i < finding->operators.count; i++) {
        const struct fallback_operator *entry = &finding->operators.items[i];
        if (entry->splits_region && !model_is_conversion(entry->name) &&
            (same_text(entry->name, type) ||
             (model_is_conversion(type) && !is_allowed(allow, entry->name))))
            return entry->name;
    }
    return NULL;
}

static const char *substitute_for(const struct fallback_finding *finding, const char *type)
{
    static const char *const substitutes[][2] = {{"SQUEEZE", "RESHAPE"},
                                                 {"EXPAND_DIMS", "RESHAPE"},
                                                 {"PACK", "RESHAPE and CONCATENATION"},
                                                 {"UNPACK", "SPLIT and RESHAPE"},
                                                 {"ADD_N", "ADD"}};
    for (size_t i = 0; i < COUNT_OF(substitutes); i++) {
        if (same_text(type, substitutes[i][0]))
            return substitutes[i][1];
    }
    const struct refusal *refusal = fallback_refusal_of(finding, type);
    return refusal && refusal->kind == REFUSAL_TENSORS
               ? "a form whose tensor types and shapes the delegate supports"
               : "operators that the delegate supports";
}

bool fallback_has_backends(const struct judgement *judgement)
{
    return judgement->new_side->breakdown.layers > 0;
}

static void advise(struct judgement *judgement, const json_t *allow, const char *offender)
{
    const struct fallback_finding *finding = judgement->evidence.fallback;
    const char *type = type_to_mend(finding, offender),
               *splitter = splitter_behind(finding, allow, type);
    const struct fallback_operator *entry = fallback_operator_named(finding, type);
    if (placement_is_partition(entry) && same_text(entry->ran_on, "xnnpack")) {
        judgement_next(judgement,
                       "to see which operators those are, run again with --use_xnnpack=false");
        return;
    }
    if (placement_is_partition(entry))
        judgement_next(judgement,
                       "rewrite the model so that it converts without SELECT_TF_OPS, or allow %s",
                       type);
    else if (fallback_has_backends(judgement))
        judgement_next(
            judgement,
            "raise gpu_layers, choose a build or quantisation in which %s supports %s, or allow it",
            or_empty(finding->delegate), type);
    else if (splitter)
        judgement_next(judgement,
                       "%s splits the delegated part of the model: replace it with %s, or allow it",
                       splitter, substitute_for(finding, splitter));
    else if (model_is_conversion(type) && finding->compiled)
        judgement_next(judgement, "export the model with integer inputs and outputs, or allow %s",
                       type);
    else
        judgement_next(judgement, "replace %s with %s, or allow it", type,
                       substitute_for(finding, type));
    buffer_add_text(&judgement->next, " under gates.delegate_fallback.allow");
}

void fallback_apply_gate(struct judgement *judgement)
{
    const struct fallback_finding *finding = judgement->evidence.fallback;
    const struct side_result *side = &judgement->new_side->result;
    const json_t *allow = json_object_get(judgement->gate.settings, "allow");
    struct optional max_time_share = json_optional(judgement->gate.settings, "max_time_share");
    struct fallback_facts new = fallback_facts_of(side->facts),
                          old = fallback_facts_of(judgement->old_facts);

    bool has_no_delegate = fallback_facts_lack_delegate(finding, &old);
    if (has_no_delegate || names_none_of_its_fallbacks(&old, finding))
        old.by_type = NULL;

    struct offenders offenders = find_offenders(&new, &old, allow);
    bool regressed =
        offenders.new.length > 0 || (!has_no_delegate && has_more_than_old(finding, &old));
    bool too_slow = finding->time_share.value > optional_or(max_time_share, 1);
    if (regressed) {
        finding_comparison(&judgement->evidence)->regressed = true;
        if (offenders.new.length > 0)
            judgement_say(judgement, "; new since %s: %s", judgement->old_name, offenders.new.data);
        else
            judgement_say(judgement, "; that is more than in %s", judgement->old_name);
    }
    if (offenders.forbidden.length > 0)
        judgement_say(judgement, "; not allowed by the config: %s", offenders.forbidden.data);
    if (too_slow)
        judgement_say(judgement, "; the limit is %s", format_share(max_time_share.value).text);

    bool lacks_times =
        max_time_share.is_set && !finding->time_share.is_set && !side->workload.is_static;
    if (regressed || offenders.forbidden.length > 0 || too_slow)
        judgement->status = STATUS_FAIL;
    else if ((finding->operators_incomplete && allow) || lacks_times)
        judgement->status = STATUS_INCONCLUSIVE;
    else if (offenders.slowest_unallowed || finding->operators_incomplete)
        judgement->status = STATUS_WARN;
    else
        judgement_say(judgement, "; all are allowed by the config");

    if (offenders.slowest_unallowed)
        advise(judgement, allow, offenders.slowest_unallowed);
    else if (too_slow)
        judgement_next(
            judgement,
            "make those operators cheaper, or raise gates.delegate_fallback.max_time_share");
    else if (finding->operators_incomplete && side->workload.runtime_lacks)
        judgement_next(judgement, "to see which operators those are, use a newer build of the "
                                  "runtime's library, which has a profiler");
    else if (finding->operators_incomplete)
        judgement_next(judgement, "the log does not name those operators; %s",
                       finding->naming_step
                           ? finding->naming_step
                           : "run benchmark_model with --enable_op_profiling=true");
    buffer_release(&offenders.new);
    buffer_release(&offenders.forbidden);
}
