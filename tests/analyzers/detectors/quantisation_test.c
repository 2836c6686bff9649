#include "analyzers/detectors/quantisation.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static void add_tensor(json_t *graph, const char *kind, int layer, const char *type, int elements)
{
    json_t *tensor = json_pack("{s:s,s:s,s:i}", "kind", kind, "type", type, "elements", elements);
    if (layer != NO_LAYER)
        json_set_whole(tensor, "layer", layer);
    json_object_set_new(json_member_object(graph, "tensors"), unit_printf("%d.%s", layer, kind),
                        tensor);
}

static json_t *model(int layers, bool is_mixed)
{
    json_t *graph = unit_json("{}");
    add_tensor(graph, "output", NO_LAYER, is_mixed ? "Q6_K" : "Q8_0", 5);
    for (int layer = 0; layer < layers; layer++) {
        add_tensor(graph, "attn_norm", layer, "F32", 1);
        add_tensor(graph, "attn_q", layer, is_mixed ? "Q5_0" : "Q8_0", 10);
        add_tensor(graph, "ffn_up", layer, is_mixed ? "Q5_0" : "Q8_0", 30);
        add_tensor(graph, "ffn_down", layer, !is_mixed ? "Q8_0" : layer ? "Q4_K" : "Q6_K", 30);
    }
    return graph;
}

static const char *words_for(const json_t *old, const json_t *new)
{
    retyped_list changes = quantisation_changes(old, new);
    string_list phrases = {0};
    quantisation_describe(&changes, &phrases);
    struct buffer *text = unit_buffer();
    for (size_t i = 0; i < phrases.count; i++)
        buffer_printf(text, "%s; ", phrases.items[i]);
    strings_release(&phrases);
    free(changes.items);
    return buffer_text(text);
}

TEST(alike_changes_share_a_phrase_and_the_largest_leads)
{
    ck_assert_str_eq(words_for(model(3, false), model(4, true)),
                     "ffn_up and attn_q in 3 layers went from Q8_0 to Q5_0; "
                     "ffn_down in 2 layers went from Q8_0 to Q4_K; "
                     "ffn_down in layer 0 went from Q8_0 to Q6_K; output went from Q8_0 to Q6_K; ");
}

TEST(added_tensors_and_missing_graphs_are_no_change)
{
    ck_assert_str_eq(words_for(model(2, true), model(3, true)), "");
    ck_assert_str_eq(words_for(NULL, model(3, true)), "");
    ck_assert_str_eq(words_for(model(3, true), NULL), "");
}
