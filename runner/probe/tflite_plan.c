#include "runner/probe/tflite_plan.h"

#include "formats/tflite.h"

#include <string.h>

struct step {
    struct tflite_place place;
    struct tflite_node *node;
    struct tflite_registration *registration;
};

/* Graphs come in their order, and again whenever a new shape makes TFLite delegate anew. */
static int witness_graph(struct tflite_context *graph, struct tflite_delegate *witness)
{
    struct tflite_plan *plan = witness->data;
    plan->functions = *graph;
    for (size_t i = 0; i < plan->graphs.count; i++) {
        if (plan->graphs.items[i] == graph)
            return 0;
    }
    *vector_push(&plan->graphs) = graph;
    return 0;
}

struct tflite_delegate *tflite_plan_witness(struct tflite_plan *plan)
{
    plan->graphs.count = 0;
    plan->witness = (struct tflite_delegate){
        .data = plan, .prepare = witness_graph, .flags = TFLITE_ALLOWS_DYNAMIC_TENSORS};
    return &plan->witness;
}

static bool find_step(const struct tflite_plan *plan, struct tflite_place place, struct step *step)
{
    step->place = place;
    return (size_t)place.subgraph < plan->graphs.count &&
           plan->functions.get_node(plan->graphs.items[place.subgraph], place.node, &step->node,
                                    &step->registration) == 0;
}

/* Walks the nodes that will run, in all graphs. */
struct walk {
    const struct tflite_plan *plan;
    size_t graphs_begun;
    struct tflite_integers *order;
    int position;
    struct step step;
};

static bool walk_on(struct walk *walk)
{
    const struct tflite_plan *plan = walk->plan;
    while (!walk->order || walk->position == walk->order->count) {
        if (walk->graphs_begun == plan->graphs.count ||
            plan->functions.get_plan(plan->graphs.items[walk->graphs_begun++], &walk->order) != 0)
            return false;
        walk->position = 0;
    }
    struct tflite_place place = {(int)walk->graphs_begun - 1, walk->order->items[walk->position++]};
    return find_step(plan, place, &walk->step);
}

static bool is_partition(const struct step *step)
{
    return step->registration->code == TFLITE_OPERATOR_DELEGATE;
}

const struct tflite_delegate *tflite_plan_delegate_at(const struct tflite_plan *plan,
                                                      struct tflite_place place)
{
    struct step step;
    return find_step(plan, place, &step) && is_partition(&step) ? step.node->delegate : NULL;
}

static bool belongs_to(const struct step *step, const struct tflite_delegate *delegate)
{
    const char *name = step->registration->custom_name;
    return is_partition(step) &&
           (delegate ? step->node->delegate == delegate : name && strstr(name, "XNNPack"));
}

struct tflite_coverage tflite_plan_coverage(const struct tflite_plan *plan, int subgraph,
                                            const struct tflite_delegate *delegate)
{
    struct tflite_coverage coverage = {0};
    for (struct walk walk = {.plan = plan}; walk_on(&walk);) {
        const struct step *step = &walk.step;
        if (subgraph >= 0 && step->place.subgraph != subgraph)
            continue;
        int nodes = is_partition(step) ? step->node->replaced->nodes->count : 1;
        coverage.nodes += nodes;
        coverage.delegated_nodes += belongs_to(step, delegate) ? nodes : 0;
        coverage.partitions += belongs_to(step, delegate);
    }
    return coverage;
}

void tflite_plan_show_partitions(const struct tflite_plan *plan)
{
    for (struct walk walk = {.plan = plan}; walk_on(&walk);) {
        if (is_partition(&walk.step))
            walk.step.node->delegate->flags &= ~(int64_t)TFLITE_PROFILES_ITSELF;
    }
}

void tflite_plan_reserve_rest(struct tflite_plan *plan)
{
    for (struct walk walk = {.plan = plan}; walk_on(&walk);) {
        /* TFLite goes by the type to say that a custom operator has no kernel. */
        if (!is_partition(&walk.step) && walk.step.registration->code != CUSTOM_OPERATOR)
            *vector_push(&plan->hidden) =
                (struct tflite_hidden){walk.step.place, TFLITE_OPERATOR_NONE};
    }
}

void tflite_plan_disguise(struct tflite_plan *plan)
{
    for (size_t i = 0; i < plan->hidden.count; i++) {
        struct tflite_hidden *hidden = &plan->hidden.items[i];
        struct step step;
        if (!find_step(plan, hidden->place, &step))
            continue;
        int32_t shown = step.registration->code;
        step.registration->code = hidden->code;
        hidden->code = shown;
    }
}
