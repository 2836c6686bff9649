#include "analyzers/detectors/placement.h"

#include "analyzers/detectors/placement_sources.h"
#include "analyzers/models/model.h"

const char *placement_family(const char *name)
{
    static const char *const backends[][2] = {{"EthosUBackend", "ethos-u"},
                                              {"ArmBackend", "ethos-u"},
                                              {"Ethos-U", "ethos-u"},
                                              {"VgfBackend", "vgf"},
                                              {"Edge TPU", "edgetpu"}};
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (strcmp(name, backends[i][0]) == 0)
            return backends[i][1];
    }
    const char *family = delegate_family(span_of(name));
    return *family ? family : name;
}

/* A log counts nodes and names the refused types, but says nothing of time. */
static json_t *from_log(const json_t *stated)
{
    json_t *placement = json_object(), *list = json_member_array(placement, "operators");
    json_copy_member(placement, stated, "delegate");
    json_copy_member(placement, stated, "partitions");
    json_set_flag(placement, "delegate_ran", !json_text_is(stated, "coverage", "none"));
    if (json_text_is(stated, "coverage", "complete")) {
        json_set_whole(placement, "operator_count", 0);
        json_set_real(placement, "time_share", 0);
        return placement;
    }
    json_set_flag(placement, "operators_incomplete", true);
    if (json_has(stated, "total_nodes"))
        json_set_whole(placement, "operator_count",
                       json_number(stated, "total_nodes") - json_number(stated, "delegated_nodes"));
    const char *name;
    json_t *reason;
    json_object_foreach (json_object_get(stated, "refused"), name, reason) {
        json_t *entry = json_append_object(list);
        json_set_text(entry, "name", name);
        json_object_set_new(entry, "node", json_null());
        json_object_set_new(entry, "time_ns", json_null());
        json_set_text(entry, "cause", "refused");
        json_object_set(entry, "reason", reason);
    }
    return placement;
}

static void count_kinds(const json_t *graph, json_t *placement)
{
    const json_t *entry;
    size_t i;
    json_array_foreach (json_object_get(placement, "operators"), i, entry) {
        const char *name = json_text(entry, "name");
        if (json_flag(entry, "splits_region")) {
            json_t *between = json_member_object(placement, "between_regions");
            json_set_whole(between, name, json_number(between, name) + 1);
        }
        if (model_is_conversion(name)) {
            json_t *conversions = json_member_object(placement, "conversions");
            json_set_whole(conversions, "count", json_number(conversions, "count") + 1);
            json_set_whole(conversions, "elements",
                           json_number(conversions, "elements") + json_number(entry, "elements"));
        }
    }
    if (json_flag(graph, "placed"))
        json_set_flag(placement, "compiled", true);
    if (graph && json_flag(placement, "compiled"))
        json_set_flag(placement, "is_float", !json_flag(graph, "quantized"));
}

void placement_say_between(struct judgement *judgement)
{
    enum { LISTED_TYPES = 12 };
    json_t *between = json_object_get(judgement->evidence, "between_regions"), *count;
    struct buffer list = {0};
    const char *name;
    size_t listed = 0;
    json_object_foreach (between, name, count) {
        if (listed++ < LISTED_TYPES)
            buffer_printf(&list, "%s%.0f %s", list.length ? ", " : "", json_number_value(count),
                          name);
    }
    if (listed > 0)
        judgement_because(judgement, "between the regions: %s%s", list.data,
                          listed > LISTED_TYPES ? " and others" : "");
    buffer_release(&list);
}

static const char *kind_of_refusal(const char *name, const char *reason)
{
    static const char *const marks[][2] = {{"Operation is not supported", "operator"},
                                           {"Not supported op", "operator"},
                                           {"Not supported custom op", "operator"},
                                           {"type", "tensors"},
                                           {"shape", "tensors"},
                                           {"dim", "tensors"},
                                           {"1D", "tensors"},
                                           {"2D", "tensors"},
                                           {"3D", "tensors"},
                                           {"4D", "tensors"},
                                           {"broadcast", "tensors"},
                                           {"int32", "tensors"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strcasestr(reason, marks[i][0]))
            return marks[i][1];
    }
    /* Older versions give an unknown custom operator's name as the reason. */
    return !*reason ? "unstated" : strcmp(reason, name) == 0 ? "operator" : "other";
}

static void add_refusals(const json_t *stated, json_t *placement)
{
    const char *name;
    json_t *reason;
    json_object_foreach (json_object_get(stated, "refused"), name, reason) {
        json_t *refusal = json_append_object(json_member_array(placement, "refusals"));
        json_set_text(refusal, "name", name);
        json_object_set(refusal, "reason", reason);
        json_set_text(refusal, "kind", kind_of_refusal(name, json_string_value(reason)));
    }
}

static void name_backends(const struct evidence *evidence, json_t *placement)
{
    if (json_has(evidence->workload, "delegate"))
        json_set_text(placement, "requested_delegate", json_text(evidence->workload, "delegate"));
    bool ran = json_flag(placement, "delegate_ran");
    const char *logged = json_text(evidence->delegation, ran ? "delegate" : "second_delegate");
    if (!json_has(placement, "observed_delegate"))
        json_set_text(placement, "observed_delegate",
                      *logged                                          ? logged
                      : ran || json_has(placement, "delegate_kernels") ? "unknown"
                                                                       : "none");
}

/*
 * A delegate that takes nothing may log nothing, and the log then tells only of the next one. Gives
 * what it would have said, or NULL. XNNPACK takes only leavings, and an external one has any name.
 */
static json_t *statement_of_absence(const struct evidence *evidence)
{
    const char *asked = delegate_family(span_of(json_text(evidence->workload, "delegate"))),
               *logged = delegate_family(span_of(json_text(evidence->delegation, "delegate")));
    bool could_be_it = strcmp(asked, logged) == 0 || strcmp(logged, "external") == 0 ||
                       json_text_is(evidence->delegation, "second_delegate", asked) ||
                       (strcmp(asked, "external") == 0 && strcmp(logged, "xnnpack") != 0);
    if (!*asked || !*logged || strcmp(asked, "xnnpack") == 0 || could_be_it)
        return NULL;
    json_t *stated = json_pack("{s:s,s:s,s:s,s:i}", "delegate", asked, "second_delegate", logged,
                               "coverage", "none", "partitions", 0);
    json_copy_member(stated, evidence->delegation, "refusal");
    return stated;
}

static json_t *from_best_evidence(const struct evidence *evidence)
{
    const json_t *stated = evidence->delegation;
    const char *named = json_text(
        json_has(evidence->workload, "delegate") ? evidence->workload : stated, "delegate");
    json_t *placement = NULL;
    if (evidence->trace && evidence->trace->operators.present)
        placement = placement_from_trace(evidence, named);
    else if (json_has(stated, "coverage"))
        placement = from_log(stated);
    else if (json_flag(evidence->graph, "placed") ||
             (json_text_is(evidence->graph, "format", "tflite") && *named &&
              json_flag(evidence->workload, "static")))
        placement = placement_from_graph(evidence->graph, named);
    return placement;
}

json_t *placement_of(const struct evidence *evidence)
{
    static const char *const passed_on[] = {"coverage", "delegated_nodes", "total_nodes", "gpu_api",
                                            "refusal"};
    json_t *absence = statement_of_absence(evidence);
    struct evidence known = *evidence;
    known.delegation = absence ? absence : evidence->delegation;
    json_t *placement = from_best_evidence(&known);
    if (placement) {
        count_kinds(known.graph, placement);
        name_backends(&known, placement);
        add_refusals(known.delegation, placement);
        for (size_t i = 0; i < COUNT_OF(passed_on); i++)
            json_copy_member(placement, known.delegation, passed_on[i]);
    }
    json_decref(absence);
    return placement;
}
