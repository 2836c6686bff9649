/* How a regression is split among its causes. */
#include "tests/support/judging.h"
#include "tests/support/unit.h"

static const double LAYER_NS = 1e6;

struct made_up {
    /* One letter a node: c is a convolution in the delegate, C a larger one, s one that is three
     * times as slow, and G a GATHER on the CPU. */
    const char *nodes;
    double factor; /* of all times */
    const char *findings;
};

static double cost_of(char letter)
{
    return (letter == 'C' || letter == 's' ? 3 : 1) * LAYER_NS;
}

static double latency_of(struct made_up side)
{
    double sum_ns = 0;
    for (const char *at = side.nodes; *at; at++)
        sum_ns += cost_of(*at);
    return sum_ns * side.factor;
}

/* `findings` is {check: evidence}, as for unit_json(). */
static void add_findings(struct observed_side *side, const char *findings)
{
    const char *check;
    json_t *all = unit_json(findings), *evidence;
    json_object_foreach (all, check, evidence) {
        ck_assert(finding_is_empty(observed_finding(side, check)));
        struct named_finding *added = vector_push(&side->findings);
        added->check = check;
        ck_assert(finding_take(&added->finding, check, evidence, &(struct error){0}));
    }
}

static struct observed_side *side_of(struct made_up made_up, bool graph_fits)
{
    struct operator_time parts[32] = {
        {.role = ROLE_PARTITION, .name = "TfLiteXNNPackDelegate", .node = NO_NODE, .calls = 1}};
    json_t *graph = unit_json("{'subgraphs': [[]]}"),
           *nodes = json_array_get(json_object_get(graph, "subgraphs"), 0);
    size_t count = strlen(made_up.nodes);
    for (size_t i = 0; i < count; i++) {
        bool on_cpu = made_up.nodes[i] == 'G';
        parts[i + 1] =
            (struct operator_time){.role = on_cpu ? ROLE_OPERATOR : ROLE_KERNEL,
                                   .name = on_cpu ? "GATHER" : "Convolution (NHWC, F32) IGEMM",
                                   .node = (int)i,
                                   .time_ns = cost_of(made_up.nodes[i]),
                                   .calls = 1};
        json_array_append_new(nodes, json_pack("{s:s,s:s}", "name", on_cpu ? "GATHER" : "CONV_2D",
                                               "inputs", made_up.nodes[i] == 'C' ? "5x5" : "3x3"));
    }
    if (!graph_fits)
        json_array_append_new(nodes, json_pack("{s:s}", "name", "CONV_2D"));
    struct trace_summary trace = {
        .operators = {.present = true,
                      .all = {parts, count + 1, 0},
                      .inference_ns = latency_of(made_up) / made_up.factor}};
    struct observed_side *side = observed_side(
        unit_printf(
            "{'inferences': 100, 'workload': {'delegate': 'xnnpack', 'fresh_mebibyte_ns': 3e5},"
            " 'metrics': {'latency_ns': {'median': %f}}}",
            latency_of(made_up)),
        (struct evidence){.graph = graph, .trace = &trace});
    add_findings(side, made_up.findings ? made_up.findings : "{}");
    return side;
}

static const json_t *causes_of(struct made_up new, struct made_up old, bool graph_fits)
{
    const pair_list *pairs = steady_pairs(20, latency_of(new), latency_of(old));
    const struct check *check =
        judged_check("latency", NULL,
                     (struct case_to_judge){.new_side = side_of(new, graph_fits),
                                            .old_side = side_of(old, graph_fits),
                                            .pairs = pairs});
    return json_at(check_as_stored(check), "evidence.causes");
}

#define THREADS(members) "{'thread_oversubscription': {'usable_cpus': 4, " members "}}"
#define RISE(bytes) "{'allocation_spike': {'usual_rise_bytes': " bytes "}}"

static const struct {
    struct made_up new, old;
    const char *causes;
} splits[] = {
    {{"cccccsccccc", 1, NULL},
     {"ccccccccccc", 1, NULL},
     "[{'kind': 'operator_slower', 'name': 'CONV_2D', 'node': 5, 'change_ns': 2e6}]"},
    {{"ccCcccc", 1, NULL},
     {"ccccccc", 1, NULL},
     "[{'kind': 'operator_slower', 'node': 2, 'change_ns': 2e6}]"},
    /* The GATHER renumbers the larger layer, which has not changed. */
    {{"cGcCc", 1, NULL},
     {"ccCc", 1, NULL},
     "[{'kind': 'delegate_fallback', 'node': 1, 'change_ns': 1e6}]"},
    {{"cGcCcsc", 1, NULL},
     {"ccCccc", 1, NULL},
     "[{'kind': 'operator_slower', 'node': 5, 'change_ns': 2e6}, {'kind': 'delegate_fallback', "
     "'change_ns': 1e6}]"},
    {{"ccCcc", 1, NULL},
     {"cccc", 1, NULL},
     "[{'kind': 'operators_added', 'node': 2, 'change_ns': 3e6}]"},
    {{"cccc", 1.5, NULL}, {"cccc", 1, NULL}, "[{'kind': 'unexplained', 'change_ns': 2e6}]"},
    {{"ccccsccc", 1.1, NULL},
     {"cccccccc", 1, NULL},
     "[{'kind': 'operator_slower', 'change_ns': 2.2e6}, {'kind': 'unexplained', 'change_ns': "
     "8e5}]"},
    {{"cccc", 2, THREADS("'own_wait_share': 0.375")},
     {"cccc", 1, THREADS("'own_wait_share': 0")},
     "[{'kind': 'cpu_wait', 'change_ns': 3e6}, {'kind': 'unexplained', 'change_ns': 1e6}]"},
    {{"cccc", 2, THREADS("'busy_threads': 1")},
     {"cccc", 1, THREADS("'busy_threads': 2")},
     "[{'kind': 'fewer_threads', 'change_ns': 4e6}]"},
    {{"cccc", 2, THREADS("'clock_khz': 1e6")},
     {"cccc", 1, THREADS("'clock_khz': 2e6")},
     "[{'kind': 'slow_cores', 'change_ns': 4e6}]"},
    {{"cccc", 2, THREADS("'slow_core_share': 1")},
     {"cccc", 1, THREADS("'slow_core_share': 0")},
     "[{'kind': 'slow_cores', 'change_ns': 4e6}]"},
    {{"cccc", 2, RISE("10485760")},
     {"cccc", 1, RISE("0")},
     "[{'kind': 'allocation', 'change_ns': 3e6}, {'kind': 'unexplained', 'change_ns': 1e6}]"},
    {{"c", 1.09, NULL},
     {"c", 1, NULL},
     "[{'kind': 'operator_slower', 'node': 0, 'change_ns': 9e4}]"},

    /* Gains. */
    {{"ccccc", 1, NULL},
     {"cccsc", 1, NULL},
     "[{'kind': 'operator_faster', 'node': 3, 'change_ns': -2e6}]"},
    {{"cccc", 1, NULL},
     {"ccCcc", 1, NULL},
     "[{'kind': 'operators_removed', 'node': null, 'change_ns': -3e6}]"},
    {{"cccc", 1, NULL},
     {"ccGcc", 1, NULL},
     "[{'kind': 'delegate_fallback', 'name': 'GATHER', 'change_ns': -1e6}]"},
    {{"cccc", 0.5, THREADS("'busy_threads': 2")},
     {"cccc", 1, THREADS("'busy_threads': 1")},
     "[{'kind': 'fewer_threads', 'change_ns': -2e6}]"},
};

TEST_EACH(each_cause_gets_its_part_and_the_rest_is_unexplained, splits)
{
    assert_json(causes_of(splits[row].new, splits[row].old, true), splits[row].causes);
}

TEST(a_kernel_gets_no_node_unless_the_graph_accounts_for_every_one)
{
    assert_json(
        causes_of((struct made_up){"ccsc", 1, NULL}, (struct made_up){"cccc", 1, NULL}, false),
        "[{'kind': 'operator_slower', 'name': 'Convolution (NHWC, F32) IGEMM', 'node': null}]");
}

/* Each operator takes 1 us, but for the first and the last. */
static struct observed_side *long_side(const char *name, size_t count, double first_ns,
                                       double last_ns)
{
    struct observed_side *side =
        observed_side("{'metrics': {'latency_ns': {'median': 1}}}", (struct evidence){0});
    double whole_ns = first_ns + last_ns + 1000 * (double)(count - 2);
    for (size_t i = 0; i < count; i++) {
        double time_ns = i == 0 ? first_ns : i + 1 == count ? last_ns : 1000;
        *vector_push(&side->breakdown.parts) = (struct breakdown_part){
            .name = xstrdup(i == 0 ? "FIRST" : name), .node = (int)i, .share = time_ns / whole_ns};
    }
    return side;
}

static const operator_change_list *
changes_between(struct observed_side *new_side, struct observed_side *old_side, double latency_ns)
{
    struct case_to_judge sides = {.new_side = new_side,
                                  .old_side = old_side,
                                  .pairs = steady_pairs(20, latency_ns, latency_ns)};
    return &judged_case(sides)->operator_changes;
}

static json_t *as_stored(const struct operator_change *change)
{
    return unit_keep_json(record_to_json(&operator_change_record, change));
}

TEST(of_very_many_operators_the_largest_changes_either_way_are_kept)
{
    enum { COUNT = 20000 };
    const operator_change_list *changes = changes_between(
        long_side("ADD", COUNT, 500, 1500), long_side("ADD", COUNT, 1000, 1000), COUNT * 1000.0);
    ck_assert_uint_eq(changes->count, 60);
    assert_json(as_stored(&changes->items[0]), "{'node': 19999, 'change_ns': 500}");
    assert_json(as_stored(&changes->items[59]), "{'node': 0, 'change_ns': -500}");
}

static const struct {
    size_t count;
    enum operator_state state;
} differing[] = {{100, OPERATOR_SAME}, {5800, OPERATOR_ADDED}};

TEST_EACH(too_many_operators_that_differ_count_as_added_and_removed, differing)
{
    size_t count = differing[row].count;
    struct observed_side *new = long_side("ADD", count, 1000, 1500),
                         *old = long_side("ADD", count, 1000, 1000);
    for (size_t i = 0; i < count; i++)
        set_text(&new->breakdown.parts.items[i].shapes, "other");
    ck_assert_int_eq(changes_between(new, old, 1e7)->items[0].state, differing[row].state);
}
