#include "analyzers/detectors/quantisation.h"

#include "analyzers/detectors/detector.h"
#include "base/text.h"

#include <stdlib.h>

enum { LISTED_KINDS = 7, LISTED_REASONS = 4 };

retyped_list quantisation_changes(const json_t *old_graph, const json_t *new_graph)
{
    retyped_list changes = {0};
    const char *name;
    json_t *tensor;
    json_object_foreach (json_object_get(new_graph, "tensors"), name, tensor) {
        const json_t *old = json_object_get(json_object_get(old_graph, "tensors"), name);
        if (old && !json_text_is(old, "type", json_text(tensor, "type")))
            *vector_push(&changes) =
                (struct retyped_tensor){.kind = json_text(tensor, "kind"),
                                        .layer = json_int_or(tensor, "layer", NO_LAYER),
                                        .old_type = json_text(old, "type"),
                                        .new_type = json_text(tensor, "type"),
                                        .elements = json_number(tensor, "elements")};
    }
    return changes;
}

/* Takes over the key. */
static json_t *add_to_group(json_t *groups, char *key, double elements)
{
    json_t *group = json_member_object(groups, key);
    json_set_real(group, "elements", json_number(group, "elements") + elements);
    free(key);
    return group;
}

/* One group for each kind and pair of types, with all of its phrase but the kind as its `ending`.
 */
static json_t *group_by_kind(const retyped_list *changes)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < changes->count; i++) {
        const struct retyped_tensor *tensor = &changes->items[i];
        char *key = xprintf("%s %s %s", tensor->kind, tensor->old_type, tensor->new_type);
        json_t *group = add_to_group(groups, key, tensor->elements);
        int layers = json_int_or(group, "layers", 0) + (tensor->layer != NO_LAYER);
        struct formatted place = layers > 1 ? format_text(" in %d layers", layers)
                                 : tensor->layer != NO_LAYER
                                     ? format_text(" in layer %d", tensor->layer)
                                     : (struct formatted){0};
        json_set_whole(group, "layers", layers);
        json_set_text(group, "kind", tensor->kind);
        json_set_format(group, "ending", "%s went from %s to %s", place.text, tensor->old_type,
                        tensor->new_type);
    }
    return groups;
}

/* Takes over the groups. */
static json_t *largest_first(json_t *groups)
{
    json_t *sorted = json_array(), *group;
    const char *key;
    json_object_foreach (groups, key, group)
        json_array_append(sorted, group);
    json_sort_descending(sorted, "elements");
    json_decref(groups);
    return sorted;
}

static char *phrase_of(const json_t *group)
{
    const json_t *kinds = json_object_get(group, "kinds");
    size_t count = json_array_size(kinds);
    struct buffer text = {0};
    for (size_t i = 0; i < MIN(count, LISTED_KINDS); i++) {
        buffer_separate(&text, i + 1 == count ? " and " : ", ");
        buffer_add_text(&text, json_text_at(kinds, i));
    }
    if (count > LISTED_KINDS)
        buffer_printf(&text, " and %zu more", count - LISTED_KINDS);
    buffer_add_text(&text, json_text(group, "ending"));
    return buffer_detach(&text);
}

void quantisation_describe(const retyped_list *changes, string_list *phrases)
{
    json_t *by_kind = largest_first(group_by_kind(changes)), *by_ending = json_object(), *group;
    size_t i;
    json_array_foreach (by_kind, i, group) {
        json_t *joined = add_to_group(by_ending, xstrdup(json_text(group, "ending")),
                                      json_number(group, "elements"));
        json_copy_member(joined, group, "ending");
        json_array_append(json_member_array(joined, "kinds"), json_object_get(group, "kind"));
    }
    json_t *sorted = largest_first(by_ending);
    json_array_foreach (sorted, i, group)
        strings_take(phrases, phrase_of(group));
    json_decref(sorted);
    json_decref(by_kind);
}

void quantisation_explain(struct judgement *judgement)
{
    if (!judgement->old_side)
        return;
    retyped_list changes =
        quantisation_changes(judgement->old_side->graph, judgement->new_side->graph);
    string_list phrases = {0};
    quantisation_describe(&changes, &phrases);
    for (size_t i = 0; i < MIN(phrases.count, LISTED_REASONS); i++)
        judgement_because(judgement, "%s", phrases.items[i]);
    if (phrases.count > LISTED_REASONS)
        judgement_because(
            judgement,
            "and %zu more change%s of weight type; 'perfgate inspect OLD NEW' lists them all",
            phrases.count - LISTED_REASONS, plural(phrases.count - LISTED_REASONS));
    strings_release(&phrases);
    free(changes.items);
}
