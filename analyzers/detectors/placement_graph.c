/* Where operators will run, by a model whose file settles it. */
#include "analyzers/detectors/placement_sources.h"
#include "analyzers/models/model.h"

void placement_copy_node(json_t *entry, const json_t *node)
{
    static const char *const kept[] = {"output", "inputs",       "outputs", "elements",
                                       "module", "module_class", "source",  "source_text"};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        json_copy_member(entry, node, kept[i]);
    if (json_flag(node, "between_regions"))
        json_set_flag(entry, "splits_region", true);
}

const char *placement_delegate_in(const json_t *graph)
{
    const char *seen = "", *name;
    json_t *item;
    size_t i;
    json_array_foreach (json_object_get(graph, "delegates"), i, item) {
        if (!*seen || strcmp(seen, "xnnpack") == 0)
            seen = placement_family(json_text(item, "backend"));
    }
    json_object_foreach (json_object_get(graph, "operators"), name, item) {
        if (model_is_cortex_m_kernel(graph, name))
            return "cortex-m";
    }
    return seen;
}

/* Conversions only follow from the other fallbacks, so they come last. */
static int rank_of(const json_t *node)
{
    return 2 * model_is_conversion(json_text(node, "name")) + !json_flag(node, "between_regions");
}

static void add_nodes_of_rank(const json_t *graph, const char *delegate, int rank, json_t *list)
{
    const json_t *nodes, *node;
    size_t subgraph, index;
    json_array_foreach (json_object_get(graph, "subgraphs"), subgraph, nodes) {
        json_array_foreach (nodes, index, node) {
            const json_t *region = model_region_of(graph, node);
            const char *ran_on = region ? placement_family(json_text(region, "backend")) : "cpu";
            if (rank_of(node) != rank || json_flag(node, "is_control") ||
                (region && strcmp(ran_on, delegate) == 0) ||
                model_is_cortex_m_kernel(graph, json_text(node, "name")))
                continue;
            json_t *entry = json_append_object(list);
            json_copy_member(entry, node, "name");
            json_set_whole(entry, "node", (double)index);
            json_set_whole(entry, "subgraph", (double)subgraph);
            json_object_set_new(entry, "time_ns", json_null());
            json_set_text(entry, "cause", "refused");
            json_set_text(entry, "ran_on", ran_on);
            placement_copy_node(entry, node);
        }
    }
}

json_t *placement_from_graph(const json_t *graph, const char *named)
{
    enum { RANKS = 4 };
    const char *seen = placement_delegate_in(graph),
               *delegate = *named  ? named
                           : *seen ? seen
                                   : json_text(graph, "compiled_for");
    json_t *placement = json_object(), *list = json_member_array(placement, "operators");
    const json_t *region;
    size_t i, partitions = 0;
    json_array_foreach (json_object_get(graph, "delegates"), i, region)
        partitions += strcmp(placement_family(json_text(region, "backend")), delegate) == 0;
    for (int rank = 0; rank < RANKS; rank++)
        add_nodes_of_rank(graph, delegate, rank, list);
    json_set_text(placement, "delegate", *delegate ? delegate : "none");
    json_set_flag(placement, "delegate_ran",
                  partitions > 0 || (*seen && strcmp(seen, delegate) == 0));
    json_set_whole(placement, "partitions", (double)partitions);
    json_set_whole(placement, "operator_count", (double)json_array_size(list));
    json_set_text(placement, "observed_delegate", *seen ? seen : "none");
    json_set_flag(placement, "from_graph", true);
    json_set_flag(placement, "compiled", true);
    json_copy_member(placement, graph, "estimated_cycles");
    return placement;
}
