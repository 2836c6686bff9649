/* What the runtime's log says of where operators ran. */
#include "analyzers/detectors/json_members.h"
#include "analyzers/detectors/placement_sources.h"

static struct delegate_log log_as_written(const json_t *stated)
{
    return (struct delegate_log){.delegate = json_text(stated, "delegate"),
                                 .second_delegate = json_text(stated, "second_delegate"),
                                 .coverage = json_text(stated, "coverage"),
                                 .refusal = json_text(stated, "refusal"),
                                 .gpu_api = json_text(stated, "gpu_api"),
                                 .partitions = json_optional(stated, "partitions"),
                                 .delegated_nodes = json_optional(stated, "delegated_nodes"),
                                 .total_nodes = json_optional(stated, "total_nodes"),
                                 .flex_nodes = json_number(stated, "flex_nodes"),
                                 .fallback_nodes = json_optional(stated, "fallback_nodes"),
                                 .fallback_types = json_object_get(stated, "fallback_types"),
                                 .naming_step = json_text_or_null(stated, "naming_step"),
                                 .cpu_is_usual = json_flag(stated, "cpu_is_usual"),
                                 .refused = json_object_get(stated, "refused")};
}

/*
 * A delegate that takes nothing may log nothing, and the log then tells only of the next one. This
 * gives what the first would have said. XNNPACK takes only what others leave, and an external
 * delegate can have any name.
 */
struct delegate_log placement_read_log(const struct evidence *evidence)
{
    struct delegate_log log = log_as_written(evidence->delegation);
    const char *asked = delegate_family(span_of(or_empty(evidence->side->workload.delegate))),
               *logged = delegate_family(span_of(log.delegate)),
               *created = json_text(evidence->delegation, "created");
    /* A refusal of the whole model names no delegate. XNNPACK is tried without being asked for. */
    if (*log.refusal && !*log.coverage && !json_flag(evidence->delegation, "is_applied")) {
        log.coverage = "none";
        log.partitions = optional_of(0);
        if (!*log.delegate)
            log.delegate = *asked ? asked : same_text(created, "xnnpack") ? "" : created;
    }
    bool could_be_it = same_text(asked, logged) || same_text(logged, "external") ||
                       same_text(log.second_delegate, asked) ||
                       (same_text(asked, "external") && !same_text(logged, "xnnpack"));
    if (!*asked || !*logged || same_text(asked, "xnnpack") || could_be_it)
        return log;
    return (struct delegate_log){.delegate = asked,
                                 .second_delegate = logged,
                                 .coverage = "none",
                                 .refusal = log.refusal,
                                 .gpu_api = "",
                                 .partitions = optional_of(0)};
}

/* A log counts nodes and names the refused types, but says nothing of time. */
void placement_from_log(const struct delegate_log *log, struct fallback_finding *placement)
{
    bool has_only_flex = !*log->coverage && !*log->delegate;
    set_text(&placement->delegate, *log->delegate  ? log->delegate
                                   : has_only_flex ? "unknown"
                                                   : "none");
    placement->partitions = log->partitions;
    placement->cpu_is_usual = log->cpu_is_usual;
    placement->delegate_ran = tristate_of(!same_text(log->coverage, "none"));
    if (same_text(log->coverage, "complete")) {
        placement->operator_count = placement->time_share = optional_of(0);
        return;
    }
    placement->operators_incomplete = !log->fallback_types;
    placement->operator_count = log->fallback_nodes;
    set_text(&placement->naming_step, log->naming_step);
    if (log->total_nodes.is_set)
        placement->operator_count =
            optional_of(log->total_nodes.value - log->delegated_nodes.value);
    if (has_only_flex) {
        struct fallback_operator *entry = vector_push(&placement->operators);
        set_text(&entry->name, "TfLiteFlexDelegate");
        set_text(&entry->ran_on, "flex");
        entry->count = log->flex_nodes;
    }
    const char *name;
    json_t *value;
    json_object_foreach (log->fallback_types ? log->fallback_types : log->refused, name, value) {
        struct fallback_operator *entry = vector_push(&placement->operators);
        set_text(&entry->name, name);
        set_text(&entry->reason, json_text_or_null(log->refused, name));
        entry->count = json_number_value(value) > 1 ? json_number_value(value) : 0;
        entry->cause = FALLBACK_REFUSED;
    }
}

static enum refusal_kind kind_of_refusal(const char *name, const char *reason)
{
    static const char *const of_operators[] = {
        "Operation is not supported", "Not supported op",   "Not supported custom op",
        "Unsupported operation type", "Unsupported opType", "CPU only op"};
    static const char *const of_tensors[] = {"type", "shape", "dim",       "1D",   "2D",
                                             "3D",   "4D",    "broadcast", "int32"};
    for (size_t i = 0; i < COUNT_OF(of_operators); i++) {
        if (strcasestr(reason, of_operators[i]))
            return REFUSAL_OPERATOR;
    }
    for (size_t i = 0; i < COUNT_OF(of_tensors); i++) {
        if (strcasestr(reason, of_tensors[i]))
            return REFUSAL_TENSORS;
    }
    /* Older versions give an unknown custom operator's name as the reason. */
    return !*reason ? REFUSAL_UNSTATED : same_text(reason, name) ? REFUSAL_OPERATOR : REFUSAL_OTHER;
}

void placement_add_log(const struct delegate_log *log, struct fallback_finding *placement)
{
    const char *name;
    json_t *reason;
    json_object_foreach (log->refused, name, reason) {
        struct refusal *refusal = vector_push(&placement->refusals);
        set_text(&refusal->name, name);
        set_text(&refusal->reason, or_empty(json_string_value(reason)));
        refusal->kind = kind_of_refusal(name, refusal->reason);
    }
    set_text(&placement->coverage, *log->coverage ? log->coverage : NULL);
    set_text(&placement->gpu_api, *log->gpu_api ? log->gpu_api : NULL);
    set_text(&placement->refusal, *log->refusal ? log->refusal : NULL);
    placement->delegated_nodes = log->delegated_nodes;
    placement->total_nodes = log->total_nodes;
}
