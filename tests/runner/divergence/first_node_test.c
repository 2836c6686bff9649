#include "runner/divergence/first_node.h"

#include "base/random.h"
#include "tests/support/unit.h"

enum { NODES = 6, VALUES = 5000 };

/* A chain, each of whose tensors has that much noise. NaN spoils one value. */
static inner_tensors chain(const double *noise, const char *prefix, const char *type)
{
    inner_tensors tensors = {0};
    for (size_t i = 0; i < NODES; i++) {
        tensor_indexes reads = {0};
        if (i > 0)
            *vector_push(&reads) = i - 1;
        bool is_last = i + 1 == NODES;
        struct inner_tensor *tensor =
            inner_add(&tensors, span_of(is_last ? "y" : unit_printf("%s%zu", prefix, i)),
                      span_of(unit_printf("n%zu", i)), span_of(type), reads);
        tensor->is_output = is_last;
        struct random values = {i}, errors = {~i};
        for (size_t j = 0; j < VALUES; j++) {
            double error = isnan(noise[i]) && j > 0 ? 0 : noise[i] * (random_unit(&errors) - 0.5);
            inner_sketch(tensor, random_unit(&values) - 0.5 + error);
        }
    }
    return tensors;
}

static const json_t *find(inner_tensors new, double seen)
{
    inner_tensors old = chain((double[NODES]){0}, "t", "MatMul");
    struct divergence found = {0};
    first_node_find(&new, &old, seen, &found);
    json_t *written = unit_keep_json(record_to_json(&divergence_record, &found));
    record_release(&divergence_record, &found);
    inner_release(&new);
    inner_release(&old);
    return written;
}

static const struct {
    double noise[NODES], seen;
    const char *node, *because;
} chains[] = {
    {{0, 0, 1, 0.5, 0.4, 0.4}, 0.4, "n2", NULL},
    /* After quantising, the first tensor differs too, and from nothing. */
    {{0.01, 0.03, 0.06, 2, 0.4, 0.4}, 0.4, "n3", NULL},
    /* A softmax that is sure of itself hides most of the difference. */
    {{0.03, 0.04, 1.5, 1, 0.5, 0.05}, 0.05, "n2", NULL},
    /* A node that only brings back an earlier difference is no cause. */
    {{0.02, 0.05, 0.1, 0.2, 0.05, 0.3}, 0.3, NULL, "little by little"},
    /* Rounding rises and falls before the fault. */
    {{0.08, 0.02, 0.22, 0.25, 3, 3}, 1, "n4", NULL},
    /* A later node only makes more of it. */
    {{0, 0.1, 0.1, 0.5, 0.3, 0.3}, 0.3, "n1", NULL},
    /* A difference that reaches no output is no cause. */
    {{0, 2, 1e-6, 1e-6, 0.3, 0.3}, 0.3, "n4", NULL},
    {{0, 1, 1, NAN, NAN, NAN}, INFINITY, "n3", NULL},
    {{0, NAN, 0, 0, NAN, NAN}, INFINITY, "n4", NULL},
    {{0.03, 0.06, 0.1, 0.2, 0.3, 0.4}, 0.4, NULL, "little by little, from node n0 on"},
    {{0, 0, 0.01, 0.01, 0.01, 0.01}, 1, NULL, "fused kernel"},
    {{0, 0, 1, 1, 1, 1}, INFINITY, NULL, "fused kernel"},
    {{0}, 0, NULL, "is gone"},
};

TEST_EACH(a_node_is_named_only_if_it_explains_the_outputs, chains)
{
    const json_t *found = find(chain(chains[row].noise, "t", "MatMul"), chains[row].seen);
    ck_assert_str_eq(json_text(found, "node"), or_empty(chains[row].node));
    assert_contains(json_text(found, "unknown_because"), or_empty(chains[row].because));
}

static const double BROKEN[NODES] = {0, 0, 0.1, 0.1, 0.1, 0.1};

TEST(a_sketch_keeps_the_size_of_a_difference)
{
    const json_t *found = find(chain(BROKEN, "t", "MatMul"), 0.1);
    ck_assert_double_eq_tol(json_number(found, "difference"), 0.1, 0.01);
}

TEST(renamed_tensors_go_by_their_order_if_the_nodes_are_alike)
{
    assert_json(find(chain(BROKEN, "renamed", "MatMul"), 0.1), "{'node': 'n2'}");
    assert_json(
        find(chain(BROKEN, "renamed", "Conv"), 0.1),
        "{'node': null, 'unknown_because': 'the two models have too few tensors in common'}");
}

TEST(a_node_that_was_split_is_named_as_it_was)
{
    inner_tensors new = chain(BROKEN, "t", "MatMul");
    set_text(&new.items[1].name, "integers");
    set_text(&new.items[2].type, "Mul");
    assert_json(find(new, 0.1), "{'node': 'n2', 'type': 'MatMul', 'is_rebuilt': true}");
}
