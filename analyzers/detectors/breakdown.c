#include "analyzers/detectors/breakdown.h"

#include "analyzers/models/model.h"

#include <stdlib.h>
#include <string.h>

/* XNNPACK fuses, drops and adds light operators, but gives each of these exactly one kernel. */
static bool is_heavy_node(const json_t *node)
{
    static const char *const names[] = {"CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV",
                                        "FULLY_CONNECTED", "BATCH_MATMUL"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (json_text_is(node, "name", names[i]))
            return true;
    }
    return false;
}

static bool is_heavy_kernel(const struct operator_time *part)
{
    static const char *const starts[] = {"Convolution (", "Deconvolution (", "Fully Connected (",
                                         "Dynamic Fully Connected (", "Batch Matrix Multiply ("};
    for (size_t i = 0; i < COUNT_OF(starts) && part->role == ROLE_KERNEL; i++) {
        if (span_starts_with(span_of(part->name), starts[i]))
            return true;
    }
    return false;
}

/* Certain only if every heavy node is met exactly once, in the graph's order, between the same CPU
 * operators. */
static bool place_kernels(const struct operator_summary *operators, const json_t *graph, int *nodes)
{
    int next = 0, count = (int)json_array_size(model_nodes(graph, 0));
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        bool is_on_cpu = part->role == ROLE_OPERATOR && part->subgraph == 0 && part->calls > 0;
        if (!is_on_cpu && !is_heavy_kernel(part))
            continue;
        while (next < count && !is_heavy_node(model_node(graph, 0, next)) &&
               !(is_on_cpu && next == part->node))
            next++;
        if (next == count || (is_on_cpu ? next != part->node : part->calls != 1))
            return false;
        nodes[i] = next++;
    }
    while (next < count && !is_heavy_node(model_node(graph, 0, next)))
        next++;
    return next == count;
}

static void add_part(json_t *parts, const struct operator_time *part, int number,
                     const json_t *node)
{
    json_t *entry = json_append_object(parts);
    const char *name = node && part->role == ROLE_KERNEL ? json_text(node, "name") : part->name;
    /* ExecuTorch numbers XNNPACK's kernels, from 1 again in each partition. */
    const char *mark = part->role == ROLE_KERNEL ? strstr(name, " #") : NULL;
    json_set_format(entry, "name", "%.*s", (int)(mark ? (size_t)(mark - name) : strlen(name)),
                    name);
    json_set_text(entry, "kind", role_name(part->role));
    if (number != NO_NODE)
        json_set_whole(entry, "node", number);
    json_set_format(entry, "shapes", "%s > %s", json_text(node, "inputs"),
                    json_text(node, "outputs"));
    json_set_real(entry, "share",
                  part->typical_ns > 0 ? part->typical_ns
                  : part->time_ns > 0  ? part->time_ns
                                       : part->cycles);
}

static json_t *as_shares(json_t *parts)
{
    double whole = 0;
    json_t *entry;
    size_t i;
    json_array_foreach (parts, i, entry)
        whole += json_number(entry, "share");
    json_array_foreach (parts, i, entry)
        json_set_real(entry, "share", json_number(entry, "share") / whole);
    if (whole > 0)
        return parts;
    json_decref(parts);
    return NULL;
}

json_t *breakdown_of(const struct evidence *evidence)
{
    if (!evidence->trace || !evidence->trace->operators.present)
        return NULL;
    const struct operator_summary *operators = &evidence->trace->operators;
    int *nodes = xcalloc(operators->all.count, sizeof *nodes);
    bool by_index = operators->naming == NODES_BY_INDEX, has_kernels = false;
    bool is_placed =
        by_index && evidence->graph && place_kernels(operators, evidence->graph, nodes);
    for (size_t i = 0; i < operators->all.count; i++)
        has_kernels |= operators->all.items[i].role == ROLE_KERNEL;

    json_t *parts = json_array();
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        int number = part->role != ROLE_KERNEL            ? part->node
                     : is_placed && is_heavy_kernel(part) ? nodes[i]
                                                          : NO_NODE;
        const json_t *node = by_index ? model_node(evidence->graph, part->subgraph, number)
                             : part->role == ROLE_OPERATOR ? part->in_model
                                                           : NULL;
        if (part->calls > 0 && (part->role != ROLE_PARTITION || !has_kernels))
            add_part(parts, part, number, node);
    }
    free(nodes);
    return as_shares(parts);
}
