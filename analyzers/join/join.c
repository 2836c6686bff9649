#include "analyzers/join/join.h"

#include "analyzers/join/strategies.h"

/* Flex and vendors name some operators their own way, so a few may differ. */
static bool join_by_index(struct operator_summary *operators, const json_t *graph,
                          struct error *error)
{
    const struct operator_time *unmatched = NULL;
    size_t matches = 0, mismatches = 0;
    for (size_t i = 0; i < operators->all.count; i++) {
        struct operator_time *part = &operators->all.items[i];
        json_t *node = model_node(graph, part->subgraph, part->node);
        if (part->role == ROLE_PARTITION && json_has(node, "region"))
            part->in_model = node;
        if (part->role != ROLE_OPERATOR || part->node == NO_NODE)
            continue;
        bool matched = model_same_operator(json_text(node, "name"), part->name);
        part->in_model = matched ? node : NULL;
        matches += matched;
        mismatches += !matched;
        unmatched = matched || unmatched ? unmatched : part;
    }
    if (!unmatched || matches >= mismatches)
        return true;
    const char *in_model =
        json_text(model_node(graph, unmatched->subgraph, unmatched->node), "name");
    return fail_input(
        error, NOT_ITS_MODEL "node %d is %s in the recording, but %s in the model" CHECK_THE_PAIR,
        unmatched->node, unmatched->name, *in_model ? in_model : "missing");
}

static bool check_kind(const struct recording *recording, const json_t *graph, struct error *error)
{
    enum node_naming naming = recording->trace.operators.naming;
    const char *format = json_text(graph, "format");
    if (naming == NODES_BY_INSTRUCTION && strcmp(format, "pte") && strcmp(format, "etrecord"))
        return fail_input(error,
                          NOT_ITS_MODEL "an ETDump needs a .pte or an ETRecord" CHECK_THE_PAIR);
    if (naming == NODES_BY_LABEL && strcmp(format, "onnx"))
        return fail_input(error,
                          NOT_ITS_MODEL "ONNX Runtime's profile needs its .onnx" CHECK_THE_PAIR);
    return !span_starts_with(span_of(recording->format), "tflite") ||
           strcmp(format, "tflite") == 0 ||
           fail_input(error,
                      NOT_ITS_MODEL "benchmark_model runs only a .tflite file" CHECK_THE_PAIR);
}

bool join_recording(struct recording *recording, const json_t *graph, struct ticks ticks,
                    struct error *error)
{
    struct operator_summary *operators = &recording->trace.operators;
    /* ONNX Runtime's numbers are not the file's, so a node has none until it is found there. */
    for (size_t i = 0; operators->naming == NODES_BY_LABEL && i < operators->all.count; i++)
        operators->all.items[i].node = NO_NODE;
    if (graph && check_kind(recording, graph, error)) {
        if (operators->naming == NODES_BY_INSTRUCTION)
            join_by_instruction(recording, graph, error);
        else if (operators->naming == NODES_BY_LABEL)
            join_by_label(recording, graph, error);
        else
            join_by_index(operators, graph, error);
    }
    ticks_apply(ticks, recording);
    return !error->kind || error_add_place(error, "%s", recording->source);
}
