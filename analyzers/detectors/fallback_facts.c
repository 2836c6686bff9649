/* What a side's facts, and so a baseline, keep of where its operators ran. */
#include "analyzers/detectors/fallback_parts.h"
#include "analyzers/detectors/json_members.h"
#include "analyzers/models/model.h"

void fallback_facts_store(const struct fallback_finding *finding, json_t *facts)
{
    if (finding->gpu_api)
        json_set_text(facts, "gpu_api", finding->gpu_api);
    if ((finding->compiled || finding->cpu_is_usual) && *or_empty(finding->delegate) &&
        !same_text(finding->delegate, "unknown"))
        json_set_text(facts, "delegate", finding->delegate);
    if (finding->is_plain_cpu)
        return;
    json_t *by_type = json_member_object(facts, "fallback_operators");
    for (size_t i = 0; i < finding->operators.count; i++) {
        const struct fallback_operator *entry = &finding->operators.items[i];
        json_set_whole(by_type, entry->name,
                       json_number(by_type, entry->name) + fallback_operator_nodes(entry));
    }
    /* With no name listed, only the count tells "none" from "none that the log names". */
    if ((finding->operators_incomplete || finding->operators.count == 0) &&
        finding->operator_count.is_set)
        json_set_whole(facts, "fallback_count", finding->operator_count.value);
}

struct fallback_facts fallback_facts_of(const json_t *facts)
{
    return (struct fallback_facts){.by_type = json_object_get(facts, "fallback_operators"),
                                   .count = json_optional(facts, "fallback_count"),
                                   .partitions = json_optional(facts, "partitions"),
                                   .delegate = json_text(facts, "delegate"),
                                   .gpu_api = json_text(facts, "gpu_api")};
}

struct optional fallback_facts_total(const struct fallback_facts *facts)
{
    double named = 0;
    const char *type;
    json_t *count;
    json_object_foreach (facts->by_type, type, count)
        named += json_number_value(count);
    double total = MAX(optional_or(facts->count, -1), named > 0 ? named : -1);
    return total >= 0 ? optional_of(total) : (struct optional){0};
}

bool fallback_facts_lack_delegate(const struct fallback_finding *new,
                                  const struct fallback_facts *old)
{
    /* Cortex-M's kernels are a delegate with no partitions. */
    return new->delegate_ran == STATED_FALSE && old->partitions.is_set &&
           old->partitions.value == 0 && !same_text(old->delegate, "cortex-m");
}

/* A profile that was judged without its model lacks the namespaces. */
double fallback_facts_count_of(const struct fallback_facts *facts, const char *type)
{
    if (json_has(facts->by_type, type))
        return json_number(facts->by_type, type);
    const char *stored;
    json_t *count;
    json_object_foreach (facts->by_type, stored, count) {
        if (model_same_operator(stored, type))
            return json_number_value(count);
    }
    return 0;
}
