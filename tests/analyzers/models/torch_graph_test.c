/* What PyTorch's schema allows, and the exported fixtures do not hold. */
#include "analyzers/models/torch_graph.h"
#include "tests/support/unit.h"

static const char *const indexes[] = {"{'name': 'rows'}", "'rows'"};

TEST_EACH(an_optional_tensor_is_an_edge_too, indexes)
{
    const json_t *program = unit_json(unit_printf(
        "{'graph_module': {'graph': {'tensor_values': {'rows': {'dtype': 14, 'sizes': []}},"
        " 'nodes': [{'target': 'argmax', 'outputs': [{'as_tensor': {'name': 'rows'}}]},"
        "  {'target': 'index', 'inputs': [{'arg': {'as_optional_tensors':"
        "   [{'as_none': []}, {'as_tensor': %s}]}}]}]}}}",
        indexes[row]));
    struct span text = span_of(unit_keep(json_dumps(program, 0)));
    struct graph graph;
    struct node_list list;
    graph_init(&graph, "etrecord", text);
    unit_keep_json(graph.root);
    node_list_init_subgraph(&list, &graph, span_of("forward"));
    torch_graph_read(&list, text, true);
    node_list_release(&list);
    assert_json(list.nodes, "[{'from': []}, {'from': [0], 'inputs': 'uint16[]'}]");
}
