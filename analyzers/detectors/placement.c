#include "analyzers/detectors/placement.h"

#include "analyzers/models/model.h"
#include "base/clock.h"

#include <math.h>

/* A gap between slices that is longer than both of these is more than the cost of tracing. */
#define LEAST_HIDDEN_WORK_NS (50.0 * NS_PER_US)
static const double LEAST_HIDDEN_SHARE = 0.02;

const char *placement_family(const char *name)
{
    static const char *const backends[][2] = {{"EthosUBackend", "ethos-u"},
                                              {"ArmBackend", "ethos-u"},
                                              {"Ethos-U", "ethos-u"},
                                              {"VgfBackend", "vgf"},
                                              {"Edge TPU", "edgetpu"}};
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (strcmp(name, backends[i][0]) == 0)
            return backends[i][1];
    }
    const char *family = delegate_family(span_of(name));
    return *family ? family : name;
}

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

static void copy_node(json_t *entry, const json_t *node)
{
    static const char *const kept[] = {"output", "inputs",       "outputs", "elements",
                                       "module", "module_class", "source",  "source_text"};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        json_copy_member(entry, node, kept[i]);
    if (json_flag(node, "between_regions"))
        json_set_flag(entry, "splits_region", true);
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

    /* A delegate that lists what it refuses would have taken the rest, had they been within reach.
     */
    const json_t *refused = json_object_get(evidence->delegation, "refused");
    json_set_text(entry, "cause",
                  !refused || json_has(refused, part->name) ? "refused" : "stranded");
    if (*json_text(refused, part->name))
        json_set_text(entry, "reason", json_text(refused, part->name));
    const json_t *node = model_node(evidence->graph, part->subgraph, part->node);
    if (part->in_model && part->role == ROLE_OPERATOR)
        copy_node(entry, part->in_model);
    else if (evidence->trace->operators.naming == NODES_BY_INDEX && node &&
             model_same_operator(json_text(node, "name"), part->name))
        copy_node(entry, node);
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
    if (*seen && strcmp(seen, "DELEGATE") != 0)
        json_set_text(placement, "observed_delegate", seen);
    add_operators(evidence, delegate, placement);
    if (evidence->trace->operators.cpu_is_usual)
        json_set_flag(placement, "cpu_is_usual", true);
    if (evidence->trace->operators.naming == NODES_BY_INSTRUCTION)
        json_set_flag(placement, "compiled", true);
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
            copy_node(entry, node);
        }
    }
}

static json_t *from_graph(const json_t *graph, const char *named)
{
    enum { RANKS = 4 };
    const char *seen = placement_delegate_in(graph), *delegate = *named ? named : seen;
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

static void count_kinds(const json_t *graph, json_t *placement)
{
    const json_t *entry;
    size_t i;
    json_array_foreach (json_object_get(placement, "operators"), i, entry) {
        const char *name = json_text(entry, "name");
        if (json_flag(entry, "splits_region")) {
            json_t *between = json_member_object(placement, "between_regions");
            json_set_whole(between, name, json_number(between, name) + 1);
        }
        if (model_is_conversion(name)) {
            json_t *conversions = json_member_object(placement, "conversions");
            json_set_whole(conversions, "count", json_number(conversions, "count") + 1);
            json_set_whole(conversions, "elements",
                           json_number(conversions, "elements") + json_number(entry, "elements"));
        }
    }
    if (json_flag(graph, "placed"))
        json_set_flag(placement, "compiled", true);
    if (graph && json_flag(placement, "compiled"))
        json_set_flag(placement, "is_float", !json_flag(graph, "quantized"));
}

void placement_say_between(struct judgement *judgement)
{
    enum { LISTED_TYPES = 12 };
    json_t *between = json_object_get(judgement->evidence, "between_regions"), *count;
    struct buffer list = {0};
    const char *name;
    size_t listed = 0;
    json_object_foreach (between, name, count) {
        if (listed++ < LISTED_TYPES)
            buffer_printf(&list, "%s%.0f %s", list.length ? ", " : "", json_number_value(count),
                          name);
    }
    if (listed > 0)
        judgement_because(judgement, "between the regions: %s%s", list.data,
                          listed > LISTED_TYPES ? " and others" : "");
    buffer_release(&list);
}

static const char *kind_of_refusal(const char *name, const char *reason)
{
    static const char *const marks[][2] = {{"Operation is not supported", "operator"},
                                           {"Not supported op", "operator"},
                                           {"Not supported custom op", "operator"},
                                           {"type", "tensors"},
                                           {"shape", "tensors"},
                                           {"dim", "tensors"},
                                           {"1D", "tensors"},
                                           {"2D", "tensors"},
                                           {"3D", "tensors"},
                                           {"4D", "tensors"},
                                           {"broadcast", "tensors"},
                                           {"int32", "tensors"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strcasestr(reason, marks[i][0]))
            return marks[i][1];
    }
    /* Older versions give an unknown custom operator's name as the reason. */
    return !*reason ? "unstated" : strcmp(reason, name) == 0 ? "operator" : "other";
}

static void add_refusals(const json_t *stated, json_t *placement)
{
    const char *name;
    json_t *reason;
    json_object_foreach (json_object_get(stated, "refused"), name, reason) {
        json_t *refusal = json_append_object(json_member_array(placement, "refusals"));
        json_set_text(refusal, "name", name);
        json_object_set(refusal, "reason", reason);
        json_set_text(refusal, "kind", kind_of_refusal(name, json_string_value(reason)));
    }
}

static void name_backends(const struct evidence *evidence, json_t *placement)
{
    if (json_has(evidence->workload, "delegate"))
        json_set_text(placement, "requested_delegate", json_text(evidence->workload, "delegate"));
    bool ran = json_flag(placement, "delegate_ran");
    const char *logged = json_text(evidence->delegation, ran ? "delegate" : "second_delegate");
    if (!json_has(placement, "observed_delegate"))
        json_set_text(placement, "observed_delegate",
                      *logged                                          ? logged
                      : ran || json_has(placement, "delegate_kernels") ? "unknown"
                                                                       : "none");
}

/*
 * A delegate that takes nothing may log nothing, and the log then tells only of the next one. Gives
 * what it would have said, or NULL. XNNPACK takes only leavings, and an external one has any name.
 */
static json_t *statement_of_absence(const struct evidence *evidence)
{
    const char *asked = delegate_family(span_of(json_text(evidence->workload, "delegate"))),
               *logged = delegate_family(span_of(json_text(evidence->delegation, "delegate")));
    bool could_be_it = strcmp(asked, logged) == 0 || strcmp(logged, "external") == 0 ||
                       json_text_is(evidence->delegation, "second_delegate", asked) ||
                       (strcmp(asked, "external") == 0 && strcmp(logged, "xnnpack") != 0);
    if (!*asked || !*logged || strcmp(asked, "xnnpack") == 0 || could_be_it)
        return NULL;
    json_t *stated = json_pack("{s:s,s:s,s:s,s:i}", "delegate", asked, "second_delegate", logged,
                               "coverage", "none", "partitions", 0);
    json_copy_member(stated, evidence->delegation, "refusal");
    return stated;
}

static json_t *from_best_evidence(const struct evidence *evidence)
{
    const json_t *stated = evidence->delegation;
    const char *named = json_text(
        json_has(evidence->workload, "delegate") ? evidence->workload : stated, "delegate");
    json_t *placement = NULL;
    if (evidence->trace && evidence->trace->operators.present)
        placement = from_trace(evidence, named);
    else if (json_has(stated, "coverage"))
        placement = from_log(stated);
    else if (json_flag(evidence->graph, "placed") ||
             (json_text_is(evidence->graph, "format", "tflite") && *named &&
              json_flag(evidence->workload, "static")))
        placement = from_graph(evidence->graph, named);
    return placement;
}

json_t *placement_of(const struct evidence *evidence)
{
    static const char *const passed_on[] = {"coverage", "delegated_nodes", "total_nodes", "gpu_api",
                                            "refusal"};
    json_t *absence = statement_of_absence(evidence);
    struct evidence known = *evidence;
    known.delegation = absence ? absence : evidence->delegation;
    json_t *placement = from_best_evidence(&known);
    if (placement) {
        count_kinds(known.graph, placement);
        name_backends(&known, placement);
        add_refusals(known.delegation, placement);
        for (size_t i = 0; i < COUNT_OF(passed_on); i++)
            json_copy_member(placement, known.delegation, passed_on[i]);
    }
    json_decref(absence);
    return placement;
}
