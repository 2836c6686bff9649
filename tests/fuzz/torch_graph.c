/* The libFuzzer target for the JSON inside an ETRecord. */
#include "analyzers/models/torch_graph.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct graph graph;
    struct node_list list;
    graph_init(&graph, "etrecord", (struct span){(const char *)bytes, length});
    node_list_init_subgraph(&list, &graph, span_of("forward"));
    torch_graph_read(&list, graph.file.bytes, true);
    node_list_release(&list);
    graph_finish(&graph);
    exercise_graph(graph.root);
    json_decref(graph.root);
    return 0;
}
