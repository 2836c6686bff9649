/* Where operators ran, by the times in a trace or a profile. */
#include "analyzers/detectors/placement_sources.h"
#include "analyzers/models/model.h"
#include "base/clock.h"

#include <math.h>

/* A gap between slices that is longer than both of these is more than the cost of tracing. */
#define LEAST_HIDDEN_WORK_NS (50.0 * NS_PER_US)
static const double LEAST_HIDDEN_SHARE = 0.02;

static const char *family_of(const struct operator_time *partition)
{
    return placement_family(partition->name);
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

/* Nodes with no slice were delegated. After the last slice, only the graph or time can tell. */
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
    /* Gaps and kernels do not say whose they are, so they may be those of a second delegate. */
    bool owns_the_unnamed =
        !*delegate_seen(operators) && !json_text_is(evidence->delegation, "coverage", "none");
    if (owns_the_unnamed && operators->gaps_are_delegated)
        partitions = count_hidden_partitions(operators, evidence->graph);
    /* benchmark_model's profile shows XNNPACK's kernels in place of its partitions. */
    if (partitions > 0 || kernels == 0)
        json_set_whole(placement, "partitions", partitions);
    else
        json_copy_member(placement, evidence->delegation, "partitions");
    if (kernels > 0)
        json_set_whole(placement, "delegate_kernels", kernels);
    json_set_flag(placement, "delegate_ran", partitions > 0 || (kernels > 0 && owns_the_unnamed));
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
    if (part->cycles > 0)
        json_set_whole(entry, "cycles", part->cycles);
    if (part->label)
        json_set_text(entry, "label", part->label);
    if (part->nodes > 1)
        json_set_whole(entry, "count", part->nodes);

    /* A delegate that lists what it refuses would have taken the rest, if within reach. */
    const json_t *refused = json_object_get(evidence->delegation, "refused");
    json_set_text(entry, "cause",
                  !refused || json_has(refused, part->name) ? "refused" : "stranded");
    if (*json_text(refused, part->name))
        json_set_text(entry, "reason", json_text(refused, part->name));
    const json_t *node = model_node(evidence->graph, part->subgraph, part->node);
    if (part->in_model && part->role == ROLE_OPERATOR)
        placement_copy_node(entry, part->in_model);
    else if (evidence->trace->operators.naming == NODES_BY_INDEX && node &&
             model_same_operator(json_text(node, "name"), part->name))
        placement_copy_node(entry, node);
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

/* Where no graph shows the regions, the order in which a profile's parts ran does. */
static void add_cpu_operators(const struct evidence *evidence, json_t *placement)
{
    const struct operator_summary *operators = &evidence->trace->operators;
    size_t first = SIZE_MAX, last = 0;
    bool by_order = operators->naming != NODES_BY_INDEX && !json_flag(evidence->graph, "placed");
    for (size_t i = 0; by_order && i < operators->all.count; i++) {
        if (operators->all.items[i].role != ROLE_OPERATOR) {
            first = MIN(first, i);
            last = i;
        }
    }
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->role != ROLE_OPERATOR || (part->calls == 0 && part->time_ns == 0))
            continue;
        json_t *entry = add_operator(evidence, part, part->time_ns, placement);
        json_set_text(entry, "ran_on", "cpu");
        if (i > first && i < last)
            json_set_flag(entry, "splits_region", true);
    }
}

static void weigh_conversions(const struct operator_summary *operators, double whole,
                              json_t *placement)
{
    double converting = 0, delegated = 0;
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        double cost = operators->inference_cycles > 0 ? part->cycles : part->time_ns;
        converting += part->role == ROLE_OPERATOR && model_is_conversion(part->name) ? cost : 0;
        delegated += part->role == ROLE_PARTITION ? cost : 0;
    }
    if (converting == 0 || delegated == 0)
        return;
    json_t *conversions = json_member_object(placement, "conversions");
    json_set_real(conversions, "share", converting / whole);
    json_set_real(conversions, "delegate_share", delegated / whole);
}

static void add_operators(const struct evidence *evidence, const char *delegate, json_t *placement)
{
    const struct operator_summary *operators = &evidence->trace->operators;
    json_t *list = json_member_array(placement, "operators");
    add_cpu_operators(evidence, placement);
    add_second_delegate(evidence, delegate, placement);
    bool in_cycles = operators->inference_cycles > 0;
    const char *cost = in_cycles ? "cycles" : "time_ns";
    json_sort_descending(list, cost);

    double total = 0, count = 0;
    size_t i;
    json_t *entry;
    json_array_foreach (list, i, entry) {
        total += json_number(entry, cost);
        count += json_number_or(entry, "count", 1);
    }
    double whole = in_cycles ? operators->inference_cycles : inference_time(evidence, delegate);
    whole = fmax(fmax(whole, total), 1);
    json_array_foreach (list, i, entry) {
        json_set_real(entry, "time_share", json_number(entry, cost) / whole);
        if (in_cycles)
            json_object_set_new(entry, "time_ns", json_null());
    }
    json_set_whole(placement, "operator_count", count);
    /* A target with no counter gives only zeros, which are no evidence of a small share. */
    if (in_cycles && total == 0 && count > 0)
        return;
    json_set_whole(placement, cost, total);
    json_set_real(placement, "time_share", total / whole);
    weigh_conversions(operators, whole, placement);
}

json_t *placement_from_trace(const struct evidence *evidence, const char *named)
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
    if (*seen && strcmp(seen, "DELEGATE") != 0)
        json_set_text(placement, "observed_delegate", seen);
    add_operators(evidence, delegate, placement);
    if (evidence->trace->operators.cpu_is_usual)
        json_set_flag(placement, "cpu_is_usual", true);
    if (evidence->trace->operators.naming == NODES_BY_INSTRUCTION)
        json_set_flag(placement, "compiled", true);
    return placement;
}
