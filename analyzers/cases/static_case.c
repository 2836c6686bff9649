#include "analyzers/cases/static_case.h"

#include "analyzers/detectors/placement.h"
#include "analyzers/gate/baseline.h"
#include "analyzers/gate/verdict.h"

static json_t *observe_graph(const json_t *graph, const char *delegate)
{
    json_t *side = json_object(), *workload = json_member_object(side, "workload");
    json_t *model = json_member_object(workload, "model");
    json_set_flag(workload, "static", true);
    json_set_text(model, "name", json_text(graph, "source"));
    json_copy_member(model, graph, "format");
    json_copy_member(model, graph, "size_bytes");
    if (*delegate)
        json_set_text(workload, "delegate", delegate);
    verdict_observe(side, &(struct evidence){.workload = workload, .graph = graph});
    return side;
}

/* A model that lost its delegate is still held to it. */
static const char *wanted_delegate(const json_t *result_case, const struct static_case *input)
{
    if (input->delegate && *input->delegate)
        return placement_family(input->delegate);
    const char *own = placement_delegate_in(input->graph);
    const json_t *stored = baseline_entry(input->baseline, json_text(result_case, "id"));
    const char *old = input->old_graph ? placement_delegate_in(input->old_graph)
                                       : json_text(json_object_get(stored, "facts"), "delegate");
    bool can_be_compiled =
        json_flag(input->graph, "placed") || json_text_is(input->graph, "format", "tflite");
    return *own || !can_be_compiled || strcmp(old, "none") == 0 ? own : old;
}

json_t *static_case_gates(const json_t *given)
{
    json_t *gates = given ? json_deep_copy(given) : json_object();
    for (const struct detector *const *detector = detectors; *detector; detector++) {
        if (!(*detector)->judges_a_file)
            json_set_flag(gates, (*detector)->name, false);
    }
    return gates;
}

void static_case_judge(json_t *result_case, const struct static_case *input)
{
    json_t *gates = static_case_gates(input->gates);
    struct case_to_judge sides = {
        .gates = gates,
        .new_side = observe_graph(input->graph, wanted_delegate(result_case, input)),
        .old_side = input->old_graph ? observe_graph(input->old_graph, "") : NULL,
        .baseline = input->baseline,
        .config_ids = input->config_ids};
    json_member_object(result_case, "environment");
    verdict_judge(result_case, &sides);
    json_set_flag(result_case, "static", true);
    json_decref(sides.new_side);
    json_decref(sides.old_side);
    json_decref(gates);
}

void static_case_add(json_t *result, const struct static_case *input)
{
    const char *name = json_text(input->graph, "source");
    json_t *cases = json_object_get(result, "cases"), *result_case = json_object();
    json_set_format(result_case, "id", "%s/static/default", name);
    for (int repeat = 2; json_find(cases, "id", json_text(result_case, "id")); repeat++)
        json_set_format(result_case, "id", "%s/static/default#%d", name, repeat);
    json_set_text(result_case, "benchmark", name);
    json_set_text(result_case, "target", "static");
    json_set_format(result_case, "title", "%s / static%s%s", name,
                    input->old_graph ? " / against " : "", json_text(input->old_graph, "source"));
    json_copy_member(result_case, input->graph, "source");
    json_copy_member(result_case, input->graph, "format");
    static_case_judge(result_case, input);
    json_array_append_new(cases, result_case);
}
