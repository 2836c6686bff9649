#include "analyzers/detectors/breakdown.h"

#include "analyzers/detectors/json_members.h"
#include "analyzers/models/model.h"
#include "formats/ggml_nodes.h"

#include <stdlib.h>
#include <string.h>

enum operator_kind operator_kind_of(enum slice_role role)
{
    return role == ROLE_OPERATOR ? KIND_OPERATOR
           : role == ROLE_KERNEL ? KIND_KERNEL
                                 : KIND_PARTITION;
}

struct optional optional_node(int node)
{
    return node == NO_NODE ? (struct optional){0} : optional_of(node);
}

struct operator_source operator_source_of(const json_t *node)
{
    struct operator_source origin = {0};
    set_text(&origin.module, json_text_or_null(node, "module"));
    set_text(&origin.module_class, json_text_or_null(node, "module_class"));
    set_text(&origin.source, json_text_or_null(node, "source"));
    set_text(&origin.source_text, json_text_or_null(node, "source_text"));
    return origin;
}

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

static void note_certainty(struct breakdown_part *entry, const struct operator_time *part,
                           size_t launches)
{
    /* What is left of a whole microsecond in a mean of several. */
    static const double ROUNDING_NS = 100;
    double usual_ns = operator_usual_ns(part);
    entry->error = part->typical_error;
    entry->rounding = usual_ns > 0 ? ROUNDING_NS / usual_ns : 0;
    entry->launch_count = launches;
    for (size_t i = 0; i < launches; i++)
        entry->launches[i] = usual_ns > 0 ? (float)(part->launches_ns[i] / usual_ns) : 1;
}

/* Its share is still a time, or cycles. */
static void add_part(struct breakdown *breakdown, const struct operator_summary *operators,
                     size_t position, int number, const json_t *node)
{
    const struct operator_time *part = &operators->all.items[position];
    struct breakdown_part *entry = vector_push(&breakdown->parts);
    const char *name = node && part->role == ROLE_KERNEL ? json_text(node, "name") : part->name;
    /* ExecuTorch numbers XNNPACK's kernels, from 1 again in each partition. */
    const char *mark = part->role == ROLE_KERNEL ? strstr(name, " #") : NULL;
    set_format(&entry->name, "%.*s", (int)(mark ? (size_t)(mark - name) : strlen(name)), name);
    set_format(&entry->shapes, "%s > %s", json_text(node, "inputs"), json_text(node, "outputs"));
    set_text(&entry->label, part->label);
    struct span kind = span_of(or_empty(part->label));
    int layer;
    if (operators->naming == NODES_BY_LAYER && ggml_take_layer(&kind, &layer)) {
        entry->layer = optional_of(layer);
        breakdown->layers = MAX(breakdown->layers, layer + 1);
    }
    entry->kind = operator_kind_of(part->role);
    entry->node = number;
    entry->position = position;
    double time_ns = operators->is_fitted ? part->time_ns : operator_usual_ns(part);
    entry->share = time_ns > 0 || part->time_ns > 0 ? time_ns : part->cycles;
    note_certainty(entry, part, operators->launches);
}

/* ONNX Runtime may choose another order in each launch. What it added itself comes last. */
static int as_in_the_file(const void *left, const void *right)
{
    const struct breakdown_part *a = left, *b = right;
    int order = ORDER_OF((unsigned)a->node, (unsigned)b->node);
    return order ? order : ORDER_OF(a->position, b->position);
}

static void turn_into_shares(struct breakdown *breakdown, const struct operator_summary *operators)
{
    double whole = 0;
    for (size_t i = 0; i < breakdown->parts.count; i++)
        whole += breakdown->parts.items[i].share;
    if (operators->is_fitted)
        breakdown->outside_share = fmax(1 - whole / operators->inference_ns, 0);
    if (!(whole > 0) || !isfinite(whole))
        breakdown_release(breakdown);
    for (size_t i = 0; i < breakdown->parts.count; i++)
        breakdown->parts.items[i].share /= whole;
}

struct breakdown breakdown_of(const struct trace_summary *trace, const json_t *graph)
{
    struct breakdown breakdown = {0};
    if (!trace || !trace->operators.present)
        return breakdown;
    const struct operator_summary *operators = &trace->operators;
    int *nodes = xcalloc(operators->all.count, sizeof *nodes);
    bool by_index = operators->naming == NODES_BY_INDEX, has_kernels = false;
    bool is_placed = by_index && graph && place_kernels(operators, graph, nodes);
    for (size_t i = 0; i < operators->all.count; i++)
        has_kernels |= operators->all.items[i].role == ROLE_KERNEL;

    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        int number = part->role != ROLE_KERNEL || operators->naming == NODES_BY_LABEL ? part->node
                     : is_placed && is_heavy_kernel(part)                             ? nodes[i]
                                                                                      : NO_NODE;
        const json_t *node = by_index ? model_node(graph, part->subgraph, number)
                             : part->role == ROLE_OPERATOR ? part->in_model
                                                           : NULL;
        if (part->calls > 0 && (part->role != ROLE_PARTITION || !has_kernels))
            add_part(&breakdown, operators, i, number, node);
    }
    free(nodes);
    if (operators->naming == NODES_BY_LABEL)
        vector_sort(&breakdown.parts, as_in_the_file);
    turn_into_shares(&breakdown, operators);
    return breakdown;
}

struct span breakdown_kind_of(const struct breakdown_part *part)
{
    struct span kind = span_of(or_empty(part->label));
    if (part->layer.is_set)
        ggml_take_layer(&kind, &(int){0});
    return kind;
}

void breakdown_release(struct breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->parts.count; i++) {
        free(breakdown->parts.items[i].name);
        free(breakdown->parts.items[i].label);
        free(breakdown->parts.items[i].shapes);
    }
    free(breakdown->parts.items);
    *breakdown = (struct breakdown){0};
}
