#include "analyzers/gate/operators.h"

#include <stdlib.h>

enum { LISTED_OPERATORS = 10 };

static int slowest_first(const void *left, const void *right)
{
    const struct operator_time *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return ORDER_OF(b->time_ns, a->time_ns);
    return a->cycles != b->cycles ? ORDER_OF(b->cycles, a->cycles) : ORDER_OF(a->node, b->node);
}

static void add_entry(json_t *list, const struct operator_time *part, double inference_ns)
{
    json_t *entry = json_append_object(list);
    json_set_text(entry, "name", part->name);
    json_set_text(entry, "kind",
                  part->role == ROLE_OPERATOR ? "operator"
                  : part->role == ROLE_KERNEL ? "kernel"
                                              : "partition");
    if (part->node != NO_NODE)
        json_set_whole(entry, "node", part->node);
    json_set_whole(entry, "time_ns", part->time_ns);
    json_set_real(entry, "time_share", part->time_ns / inference_ns);
    if (part->cycles > 0)
        json_set_whole(entry, "cycles", part->cycles);
}

json_t *operators_slowest(const struct operator_summary *operators)
{
    bool has_kernels = false;
    for (size_t i = 0; i < operators->all.count; i++)
        has_kernels |= operators->all.items[i].role == ROLE_KERNEL;
    VECTOR(struct operator_time) parts = {0};
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->calls > 0 && (part->role != ROLE_PARTITION || !has_kernels))
            *vector_push(&parts) = *part;
    }
    vector_sort(&parts, slowest_first);
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(parts.count, LISTED_OPERATORS); i++)
        add_entry(list, &parts.items[i], operators->inference_ns);
    free(parts.items);
    return list;
}
