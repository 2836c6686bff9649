/* Where operators ran, by the times in a trace or a profile. */
#include "analyzers/detectors/placement_sources.h"
#include "analyzers/detectors/ranking.h"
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

/* A placement in the making, and what it is made from. */
struct placing {
    const struct evidence *evidence;
    const struct operator_summary *operators;
    const struct delegate_log *log;
    const char *delegate; /* as the trace names its partitions */
    struct fallback_finding *placement;
};

static void count_partitions(const struct placing *placing)
{
    const struct operator_summary *operators = placing->operators;
    double partitions = 0, kernels = 0;
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->role == ROLE_PARTITION && same_text(family_of(part), placing->delegate))
            partitions += part->calls;
        kernels += part->role == ROLE_KERNEL ? part->calls : 0;
    }
    /* Gaps and kernels do not say whose they are, so they may be those of a second delegate. */
    bool owns_the_unnamed =
        !*delegate_seen(operators) && !same_text(placing->log->coverage, "none");
    if (owns_the_unnamed && operators->gaps_are_delegated)
        partitions = count_hidden_partitions(operators, placing->evidence->graph);
    struct fallback_finding *placement = placing->placement;
    /* benchmark_model's profile shows XNNPACK's kernels in place of its partitions. */
    placement->partitions =
        partitions > 0 || kernels == 0 ? optional_of(round(partitions)) : placing->log->partitions;
    placement->delegate_kernels = round(kernels);
    placement->delegate_ran = tristate_of(partitions > 0 || (kernels > 0 && owns_the_unnamed));
}

static struct fallback_operator *add_operator(const struct placing *placing,
                                              const struct operator_time *part, double time_ns,
                                              const char *ran_on)
{
    struct fallback_operator *entry = vector_push(&placing->placement->operators);
    set_text(&entry->name, part->name);
    set_text(&entry->label, part->label);
    set_text(&entry->ran_on, ran_on);
    entry->node = optional_node(part->node);
    entry->subgraph = optional_of(part->subgraph);
    entry->time_ns = optional_of(round(time_ns));
    if (part->role == ROLE_OPERATOR && placing->operators->naming == NODES_BY_INDEX)
        entry->inner_ns = round(part->inner_ns);
    entry->cycles = round(fmax(part->cycles, 0));
    entry->count = part->nodes > 1 ? round(part->nodes) : 0;

    /* A delegate that lists what it refuses would have taken the rest, if within reach. */
    const json_t *refused = placing->log->refused;
    entry->cause = !refused || json_has(refused, part->name) ? FALLBACK_REFUSED : FALLBACK_STRANDED;
    if (*json_text(refused, part->name))
        set_text(&entry->reason, json_text(refused, part->name));
    const json_t *node = model_node(placing->evidence->graph, part->subgraph, part->node);
    if (part->in_model && part->role == ROLE_OPERATOR)
        placement_copy_node(entry, part->in_model);
    else if (placing->operators->naming == NODES_BY_INDEX && node &&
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

/* Newer profiles show XNNPACK's kernels, such as "Add (ND)", in place of its partitions. */
static void add_xnnpack_kernels(const struct placing *placing)
{
    const struct operator_summary *operators = placing->operators;
    double time_ns = 0;
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->role == ROLE_PARTITION && same_text(family_of(part), "xnnpack"))
            return;
        time_ns += part->role == ROLE_KERNEL && strstr(part->name, " (N") ? part->time_ns : 0;
    }
    if (time_ns > 0 && operators->naming == NODES_BY_INDEX && *delegate_seen(operators) &&
        !same_text(placing->delegate, "xnnpack"))
        add_operator(placing,
                     &(struct operator_time){
                         .role = ROLE_PARTITION, .name = "TfLiteXNNPackDelegate", .node = NO_NODE},
                     time_ns, "xnnpack");
}

/* The second delegate's time is shared among its nodes as they shared it on the plain CPU. */
static void add_second_delegate(const struct placing *placing)
{
    const struct operator_summary *operators = placing->operators;
    const struct operator_summary *plain =
        placing->evidence->placement ? &placing->evidence->placement->operators : NULL;
    double second_ns = 0, plain_ns = 0;
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->role != ROLE_PARTITION || same_text(family_of(part), placing->delegate))
            continue;
        second_ns += part->time_ns;
        if (!plain)
            add_operator(placing, part, part->time_ns, family_of(part));
    }
    if (!plain)
        add_xnnpack_kernels(placing);
    for (int pass = 0; plain && pass < 2; pass++) {
        for (size_t i = 0; i < plain->all.count; i++) {
            const struct operator_time *part = &plain->all.items[i];
            if (part->role != ROLE_OPERATOR || ran_on_cpu(operators, part))
                continue;
            if (pass == 0)
                plain_ns += part->time_ns + 1;
            else
                add_operator(placing, part, second_ns * (part->time_ns + 1) / plain_ns, "xnnpack");
        }
    }
}

/* Profiling can make a GPU many times slower, but leaves the CPU's operators as they were. */
static double inference_time(const struct placing *placing)
{
    double traced_ns = placing->operators->inference_ns,
           timed_ns = side_value(placing->evidence->side, &latency_metric).value;
    bool is_distorted =
        same_text(placing->delegate, "gpu") && timed_ns > 0 && traced_ns > 2 * timed_ns;
    return is_distorted ? timed_ns : traced_ns;
}

/* Where no graph shows the regions, the order in which a profile's parts ran does. */
static void add_cpu_operators(const struct placing *placing)
{
    const struct operator_summary *operators = placing->operators;
    size_t first = SIZE_MAX, last = 0;
    bool by_order =
        operators->naming != NODES_BY_INDEX && !json_flag(placing->evidence->graph, "placed");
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
        struct fallback_operator *entry = add_operator(placing, part, part->time_ns, "cpu");
        entry->splits_region |= i > first && i < last;
    }
}

static void weigh_conversions(const struct operator_summary *operators, double whole,
                              struct fallback_finding *placement)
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
    placement->conversions = xcalloc(1, sizeof *placement->conversions);
    placement->conversions->share = converting / whole;
    placement->conversions->delegate_share = delegated / whole;
}

static double cost_of(const struct fallback_operator *entry, bool in_cycles)
{
    return in_cycles ? entry->cycles : entry->time_ns.value;
}

static void rank_and_total(const struct placing *placing)
{
    struct fallback_finding *placement = placing->placement;
    fallback_operator_list *list = &placement->operators;
    bool in_cycles = placing->operators->inference_cycles > 0;
    if (in_cycles)
        RANK_BY(list, struct fallback_operator, cycles);
    else
        RANK_BY(list, struct fallback_operator, time_ns.value);

    double total = 0, count = 0;
    for (size_t i = 0; i < list->count; i++) {
        total += cost_of(&list->items[i], in_cycles);
        count += fallback_operator_nodes(&list->items[i]);
    }
    double whole = in_cycles ? placing->operators->inference_cycles : inference_time(placing);
    whole = fmax(fmax(whole, total), 1);
    for (size_t i = 0; i < list->count; i++) {
        list->items[i].time_share = optional_of(cost_of(&list->items[i], in_cycles) / whole);
        if (in_cycles)
            list->items[i].time_ns = (struct optional){0};
    }
    placement->operator_count = optional_of(count);
    /* A target with no counter gives only zeros, which are no evidence of a small share. */
    if (in_cycles && total == 0 && count > 0)
        return;
    *(in_cycles ? &placement->cycles : &placement->time_ns) = optional_of(total);
    placement->time_share = optional_of(total / whole);
    weigh_conversions(placing->operators, whole, placement);
}

/* A maker's delegate gives its nodes any name, which need not be that in its messages. */
static bool is_another_name(const char *seen, const char *named, const struct delegate_log *log)
{
    if (!*seen || same_text(log->coverage, "none"))
        return false;
    if (same_text(seen, "xnnpack"))
        return same_text(named, "external") && same_text(log->coverage, "complete") &&
               same_text(log->delegate, named);
    return same_text(named, "external") ||
           (same_text(named, log->delegate) && !*delegate_family(span_of(named)));
}

void placement_from_trace(const struct evidence *evidence, const struct delegate_log *log,
                          const char *named, struct fallback_finding *placement)
{
    const struct operator_summary *operators = &evidence->trace->operators;
    const char *seen = delegate_seen(operators);
    /* Some profiles call every delegate just that. */
    bool is_anonymous = same_text(seen, "DELEGATE"), is_seen_by_name = *seen && !is_anonymous;
    bool goes_by_seen = !*named || is_anonymous || is_another_name(seen, named, log);
    struct placing placing = {evidence, operators, log, goes_by_seen ? seen : named, placement};
    count_partitions(&placing);
    bool tried = placement->delegate_ran == STATED_TRUE || operators->saw_delegation;
    set_text(&placement->delegate, *named            ? named
                                   : is_seen_by_name ? seen
                                   : tried           ? "unknown"
                                                     : "none");
    if (is_seen_by_name)
        set_text(&placement->observed_delegate, seen);
    add_cpu_operators(&placing);
    add_second_delegate(&placing);
    rank_and_total(&placing);
    placement->cpu_is_usual = operators->cpu_is_usual;
    placement->compiled = operators->naming == NODES_BY_INSTRUCTION;
}
