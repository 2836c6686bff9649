#include "analyzers/cases/static_case.h"

#include "analyzers/cases/observation.h"
#include "analyzers/detectors/placement.h"
#include "analyzers/gate/verdict.h"

#include <stdlib.h>

static struct observed_side observe_graph(const json_t *graph, const char *delegate)
{
    struct observed_side side = {0};
    struct workload_description *workload = &side.result.workload;
    workload->is_static = true;
    set_text(&workload->model.name, json_text(graph, "source"));
    set_text(&workload->model.format, json_string_value(json_object_get(graph, "format")));
    workload->model.size_bytes = optional_of(json_number_or(graph, "size_bytes", NAN));
    set_text(&workload->delegate, *delegate ? delegate : NULL);
    observe_side(&side, (struct evidence){.graph = graph});
    return side;
}

/* A model that lost its delegate is still held to it. */
static const char *wanted_delegate(const struct case_result *judged,
                                   const struct static_case *input)
{
    if (input->delegate && *input->delegate)
        return placement_family(input->delegate);
    const char *own = placement_delegate_in(input->graph);
    const struct baseline_entry *stored =
        baseline_entry(input->baseline, or_empty(judged->entry.id));
    const char *old = input->old_graph ? placement_delegate_in(input->old_graph)
                                       : json_text(stored ? stored->facts : NULL, "delegate");
    bool can_be_compiled =
        json_flag(input->graph, "placed") || json_text_is(input->graph, "format", "tflite");
    return *own || !can_be_compiled || strcmp(old, "none") == 0 ? own : old;
}

json_t *static_case_gates(const json_t *given)
{
    json_t *gates = given ? json_deep_copy(given) : json_object();
    detector_list all = detectors_for(given, NULL);
    for (size_t i = 0; i < all.count; i++) {
        if (!all.items[i].judges_a_file)
            gate_turn_off(gates, all.items[i].name);
    }
    free(all.items);
    return gates;
}

void static_case_judge(struct case_result *judged, const struct static_case *input)
{
    json_t *gates = static_case_gates(input->gates);
    struct observed_side side = observe_graph(input->graph, wanted_delegate(judged, input)),
                         old_side = input->old_graph ? observe_graph(input->old_graph, "")
                                                     : (struct observed_side){0};
    if (!judged->environment)
        judged->environment = json_object();
    judged->is_static = true;
    verdict_judge(judged, &(struct case_to_judge){.gates = gates,
                                                  .new_side = &side,
                                                  .old_side = input->old_graph ? &old_side : NULL,
                                                  .baseline = input->baseline,
                                                  .config_ids = input->config_ids});
    observed_side_release(&side);
    observed_side_release(&old_side);
    json_decref(gates);
}

static bool has_case(const struct result *result, const char *id)
{
    for (size_t i = 0; i < result->cases.count; i++) {
        if (same_text(result->cases.items[i].entry.id, id))
            return true;
    }
    return false;
}

void static_case_add(struct result *result, const struct static_case *input)
{
    const char *name = json_text(input->graph, "source");
    struct case_result judged = {0};
    struct case_entry *entry = &judged.entry;
    set_format(&entry->id, "%s/static/default", name);
    for (int repeat = 2; has_case(result, entry->id); repeat++)
        set_format(&entry->id, "%s/static/default#%d", name, repeat);
    set_text(&entry->benchmark, name);
    set_text(&entry->target, "static");
    set_format(&entry->title, "%s / static%s%s", name, input->old_graph ? " / against " : "",
               json_text(input->old_graph, "source"));
    set_text(&judged.source, name);
    set_text(&judged.format, json_string_value(json_object_get(input->graph, "format")));
    static_case_judge(&judged, input);
    add_line(&judged.notes, "nothing was timed: 'perfgate analyze' only examines a model's file, "
                            "and 'perfgate run' is the command that times models");
    *vector_push(&result->cases) = judged;
}
