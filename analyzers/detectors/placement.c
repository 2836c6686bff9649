#include "analyzers/detectors/placement.h"

#include "analyzers/models/model.h"
#include "base/clock.h"

#include <math.h>

/* A gap between slices that is longer than both of these is more than the cost of tracing. */
#define LEAST_HIDDEN_WORK_NS (50.0 * NS_PER_US)
static const double LEAST_HIDDEN_SHARE = 0.02;

static const char *family_of(const struct operator_time *partition)
{
    const char *family = delegate_family(span_of(partition->name));
    return *family ? family : partition->name;
}

/* Flex runs TensorFlow's operators on the CPU, and XNNPACK takes what any other delegate leaves. */
static const char *delegate_seen(const struct operator_summary *operators)
{
    const char *seen = "";
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->role == ROLE_PARTITION && strcmp(family_of(part), "flex") != 0 &&
            (!*seen || strcmp(seen, "xnnpack") == 0))
            seen = family_of(part);
    }
    return seen;
}

static bool is_long_gap(const struct operator_summary *operators, double gap_ns)
{
    return gap_ns > LEAST_HIDDEN_WORK_NS && gap_ns > LEAST_HIDDEN_SHARE * operators->inference_ns;
}

/* The nodes that have no slice were delegated. After the last slice, only the graph or time can
 * tell. */
static double count_hidden_partitions(const struct operator_summary *operators, const json_t *graph)
{
    double partitions = 0;
    int next_node = 0;
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->role != ROLE_OPERATOR || part->subgraph != 0 || part->calls == 0)
            continue;
        bool measurable = part->gap_before_ns > LEAST_HIDDEN_WORK_NS / 10;
        partitions +=
            (part->node > next_node && measurable) || is_long_gap(operators, part->gap_before_ns);
        next_node = MAX(next_node, part->node + 1);
    }
    bool nodes_remain = graph ? model_node(graph, 0, next_node) != NULL
                              : next_node == 0 || is_long_gap(operators, operators->tail_ns);
    return partitions + nodes_remain;
}

static void count_partitions(const struct evidence *evidence, const char *delegate,
                             json_t *placement)
{
    const struct operator_summary *operators = &evidence->trace->operators;
    double partitions = 0, kernels = 0;
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->role == ROLE_PARTITION && strcmp(family_of(part), delegate) == 0)
            partitions += part->calls;
        kernels += part->role == ROLE_KERNEL ? part->calls : 0;
    }
    if (!*delegate_seen(operators) && operators->gaps_are_delegated &&
        !json_text_is(evidence->delegation, "coverage", "none"))
        partitions = count_hidden_partitions(operators, evidence->graph);
    /* benchmark_model's profile shows XNNPACK's kernels in place of its partitions. */
    if (partitions > 0 || kernels == 0)
        json_set_whole(placement, "partitions", partitions);
    else
        json_copy_member(placement, evidence->delegation, "partitions");
    if (kernels > 0)
        json_set_whole(placement, "delegate_kernels", kernels);
    json_set_flag(placement, "delegate_ran",
                  partitions > 0 || (kernels > 0 && !*delegate_seen(operators)));
}

static json_t *add_operator(const struct evidence *evidence, const struct operator_time *part,
                            double time_ns, json_t *placement)
{
    json_t *entry = json_append_object(json_member_array(placement, "operators"));
    json_set_text(entry, "name", part->name);
    json_object_set_new(entry, "node",
                        part->node == NO_NODE ? json_null() : json_integer(part->node));
    json_set_whole(entry, "subgraph", part->subgraph);
    json_set_whole(entry, "time_ns", time_ns);
    if (part->nodes > 1)
        json_set_whole(entry, "count", part->nodes);

    /* A delegate that lists what it refuses would have taken the rest, had they been within reach.
     */
    const json_t *refused = json_object_get(evidence->delegation, "refused");
    json_set_text(entry, "cause",
                  !refused || json_has(refused, part->name) ? "refused" : "stranded");
    if (*json_text(refused, part->name))
        json_set_text(entry, "reason", json_text(refused, part->name));
    const json_t *node = model_node(evidence->graph, part->subgraph, part->node);
    if (json_text_is(node, "name", part->name)) {
        json_copy_member(entry, node, "output");
        json_copy_member(entry, node, "inputs");
        json_copy_member(entry, node, "outputs");
    }
    return entry;
}

static bool ran_on_cpu(const struct operator_summary *operators, const struct operator_time *wanted)
{
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->role == ROLE_OPERATOR && part->node == wanted->node &&
            part->subgraph == wanted->subgraph)
            return true;
    }
    return false;
}

/* The second delegate's time is shared among its nodes as they shared it on the plain CPU. */
static void add_second_delegate(const struct evidence *evidence, const char *delegate,
                                json_t *placement)
{
    const struct operator_summary *operators = &evidence->trace->operators;
    const struct operator_summary *plain =
        evidence->placement ? &evidence->placement->operators : NULL;
    double second_ns = 0, plain_ns = 0;
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->role != ROLE_PARTITION || strcmp(family_of(part), delegate) == 0)
            continue;
        second_ns += part->time_ns;
        if (!plain)
            json_set_text(add_operator(evidence, part, part->time_ns, placement), "ran_on",
                          family_of(part));
    }
    for (int pass = 0; plain && pass < 2; pass++) {
        for (size_t i = 0; i < plain->all.count; i++) {
            const struct operator_time *part = &plain->all.items[i];
            if (part->role != ROLE_OPERATOR || ran_on_cpu(operators, part))
                continue;
            if (pass == 0)
                plain_ns += part->time_ns + 1;
            else
                json_set_text(add_operator(evidence, part,
                                           second_ns * (part->time_ns + 1) / plain_ns, placement),
                              "ran_on", "xnnpack");
        }
    }
}

/* Profiling can make a GPU many times slower, but leaves the CPU's operators as they were. */
static double inference_time(const struct evidence *evidence, const char *delegate)
{
    double traced_ns = evidence->trace->operators.inference_ns;
    double timed_ns = json_number(json_object_get(evidence->metrics, "latency_ns"), "median");
    return strcmp(delegate, "gpu") == 0 && timed_ns > 0 && traced_ns > 2 * timed_ns ? timed_ns
                                                                                    : traced_ns;
}

static void add_operators(const struct evidence *evidence, const char *delegate, json_t *placement)
{
    const struct operator_summary *operators = &evidence->trace->operators;
    json_t *list = json_member_array(placement, "operators");
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->role == ROLE_OPERATOR && (part->calls > 0 || part->time_ns > 0))
            json_set_text(add_operator(evidence, part, part->time_ns, placement), "ran_on", "cpu");
    }
    add_second_delegate(evidence, delegate, placement);
    json_sort_descending(list, "time_ns");

    double total_ns = 0, count = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        total_ns += json_number(json_array_get(list, i), "time_ns");
        count += json_number_or(json_array_get(list, i), "count", 1);
    }
    double whole_ns = fmax(fmax(inference_time(evidence, delegate), total_ns), 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        json_set_real(json_array_get(list, i), "time_share",
                      json_number(json_array_get(list, i), "time_ns") / whole_ns);
    json_set_whole(placement, "operator_count", count);
    json_set_whole(placement, "time_ns", total_ns);
    json_set_real(placement, "time_share", total_ns / whole_ns);
}

static json_t *from_trace(const struct evidence *evidence, const char *named)
{
    json_t *placement = json_object();
    const char *seen = delegate_seen(&evidence->trace->operators);
    /* A log's name for the delegate is better than a profile's bare "DELEGATE". */
    const char *delegate = *named && strcmp(seen, "DELEGATE") != 0 ? named : seen;
    count_partitions(evidence, delegate, placement);
    bool tried = json_flag(placement, "delegate_ran") || evidence->trace->operators.saw_delegation;
    const char *shown = *named                                   ? named
                        : *seen && strcmp(seen, "DELEGATE") != 0 ? seen
                        : tried                                  ? "unknown"
                                                                 : "none";
    json_set_text(placement, "delegate", shown);
    add_operators(evidence, delegate, placement);
    return placement;
}

/* A log counts nodes and names the refused types, but says nothing of time. */
static json_t *from_log(const json_t *stated)
{
    json_t *placement = json_object(), *list = json_member_array(placement, "operators");
    json_copy_member(placement, stated, "delegate");
    json_copy_member(placement, stated, "partitions");
    json_set_flag(placement, "delegate_ran", !json_text_is(stated, "coverage", "none"));
    if (json_text_is(stated, "coverage", "complete")) {
        json_set_whole(placement, "operator_count", 0);
        json_set_real(placement, "time_share", 0);
        return placement;
    }
    json_set_flag(placement, "operators_incomplete", true);
    if (json_has(stated, "total_nodes"))
        json_set_whole(placement, "operator_count",
                       json_number(stated, "total_nodes") - json_number(stated, "delegated_nodes"));
    const char *name;
    json_t *reason;
    json_object_foreach (json_object_get(stated, "refused"), name, reason) {
        json_t *entry = json_append_object(list);
        json_set_text(entry, "name", name);
        json_object_set_new(entry, "node", json_null());
        json_object_set_new(entry, "time_ns", json_null());
        json_set_text(entry, "cause", "refused");
        json_object_set(entry, "reason", reason);
    }
    return placement;
}

json_t *placement_of(const struct evidence *evidence)
{
    const json_t *stated = evidence->delegation;
    const char *named = json_text(
        json_has(evidence->workload, "delegate") ? evidence->workload : stated, "delegate");
    json_t *placement = NULL;
    if (evidence->trace && evidence->trace->operators.present)
        placement = from_trace(evidence, named);
    else if (json_has(stated, "coverage"))
        placement = from_log(stated);
    static const char *const passed_on[] = {"coverage", "delegated_nodes", "total_nodes", "gpu_api",
                                            "refusal"};
    for (size_t i = 0; placement && i < COUNT_OF(passed_on); i++)
        json_copy_member(placement, stated, passed_on[i]);
    return placement;
}
