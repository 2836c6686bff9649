/* Where operators will run, by a model whose file settles it. */
#include "analyzers/detectors/breakdown.h"
#include "analyzers/detectors/json_members.h"
#include "analyzers/detectors/placement_sources.h"
#include "analyzers/models/model.h"

static bool is_between_regions(const json_t *node)
{
    return json_flag(node, "between_regions");
}

static const char *family_of(const json_t *region)
{
    return placement_family(json_text(region, "backend"));
}

void placement_copy_node(struct fallback_operator *entry, const json_t *node)
{
    set_text(&entry->output, json_text_or_null(node, "output"));
    set_text(&entry->inputs, json_text_or_null(node, "inputs"));
    set_text(&entry->outputs, json_text_or_null(node, "outputs"));
    entry->elements = json_optional(node, "elements");
    entry->origin = operator_source_of(node);
    entry->splits_region = is_between_regions(node);
}

/* Conversions only follow from the other fallbacks, so they come last. */
static int rank_of(const char *name, const json_t *node)
{
    return 2 * model_is_conversion(name) + !is_between_regions(node);
}

static void add_nodes_of_rank(const json_t *graph, const char *delegate, int rank,
                              fallback_operator_list *list)
{
    for (size_t subgraph = 0; model_nodes(graph, subgraph); subgraph++) {
        const json_t *node;
        size_t index;
        json_array_foreach (model_nodes(graph, subgraph), index, node) {
            const json_t *region = model_region_of(graph, node);
            const char *name = json_text(node, "name"),
                       *ran_on = region ? family_of(region) : "cpu";
            if (rank_of(name, node) != rank || json_flag(node, "is_control") ||
                (region && same_text(ran_on, delegate)) || model_is_cortex_m_kernel(graph, name))
                continue;
            struct fallback_operator *entry = vector_push(list);
            set_text(&entry->name, name);
            entry->node = optional_of((double)index);
            entry->subgraph = optional_of((double)subgraph);
            entry->cause = FALLBACK_REFUSED;
            set_text(&entry->ran_on, ran_on);
            placement_copy_node(entry, node);
        }
    }
}

void placement_from_graph(const json_t *graph, const char *named,
                          struct fallback_finding *placement)
{
    enum { RANKS = 4 };
    const char *seen = placement_delegate_in(graph),
               *delegate = *named  ? named
                           : *seen ? seen
                                   : json_text(graph, "compiled_for");
    const json_t *region;
    size_t i, partitions = 0;
    json_array_foreach (json_object_get(graph, "delegates"), i, region)
        partitions += same_text(family_of(region), delegate);
    for (int rank = 0; rank < RANKS; rank++)
        add_nodes_of_rank(graph, delegate, rank, &placement->operators);
    set_text(&placement->delegate, *delegate ? delegate : "none");
    set_text(&placement->observed_delegate, *seen ? seen : "none");
    placement->delegate_ran = tristate_of(partitions > 0 || (*seen && same_text(seen, delegate)));
    placement->partitions = optional_of((double)partitions);
    placement->operator_count = optional_of((double)placement->operators.count);
    placement->from_graph = placement->compiled = true;
    placement->estimated_cycles = json_optional(graph, "estimated_cycles");
}
