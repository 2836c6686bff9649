#include "analyzers/inspect/tensor_summary.h"

#include "analyzers/detectors/quantisation.h"
#include "analyzers/models/graph.h"

#include <stdlib.h>

void tensor_summary_add_types(json_t *summary)
{
    json_t *by_type = json_object(), *tensor;
    const char *name;
    json_object_foreach (json_object_get(summary, "tensors"), name, tensor) {
        json_t *total = json_member_object(by_type, json_text(tensor, "type"));
        if (!json_has(total, "type"))
            json_array_append(json_member_array(summary, "tensor_types"), total);
        json_copy_member(total, tensor, "type");
        graph_count(total, "elements", json_number(tensor, "elements"));
        graph_count(total, "size_bytes", json_number(tensor, "size_bytes"));
        graph_count(json_member_object(total, "kinds"), json_text(tensor, "kind"), 1);
    }
    json_sort_descending(json_object_get(summary, "tensor_types"), "size_bytes");
    json_decref(by_type);
}

static bool agree_in(const json_t *old, const json_t *new, const char *key)
{
    return json_equal(json_object_get(old, key), json_object_get(new, key));
}

void tensor_summary_add_changes(json_t *changes, const json_t *old_graph, const json_t *new_graph)
{
    json_t *old_tensors = json_object_get(old_graph, "tensors"),
           *new_tensors = json_object_get(new_graph, "tensors"), *ignored;
    if (!old_tensors || !new_tensors)
        return;
    json_t *all = json_copy(new_tensors);
    json_object_update_missing(all, old_tensors);
    const char *name;
    json_object_foreach (all, name, ignored) {
        json_t *old = json_object_get(old_tensors, name), *new = json_object_get(new_tensors, name);
        if (!agree_in(old, new, "type") || !agree_in(old, new, "shape"))
            json_object_set_new(json_member_object(changes, "tensors"), name,
                                json_pack("{s:O?,s:O?}", "old", old, "new", new));
    }
    json_decref(all);

    retyped_list retyped = quantisation_changes(old_graph, new_graph);
    string_list phrases = {0};
    quantisation_describe(&retyped, &phrases);
    for (size_t i = 0; i < phrases.count; i++)
        json_array_append_new(json_member_array(changes, "retyped"), json_string(phrases.items[i]));
    strings_release(&phrases);
    free(retyped.items);
}
