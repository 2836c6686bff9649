#include "analyzers/cases/operators.h"

#include "analyzers/models/model.h"
#include "base/map.h"

#include <stdlib.h>

enum { LISTED_OPERATORS = 10 };

static int slowest_first(const void *left, const void *right)
{
    const struct operator_time *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return ORDER_OF(b->time_ns, a->time_ns);
    return a->cycles != b->cycles ? ORDER_OF(b->cycles, a->cycles) : ORDER_OF(a->node, b->node);
}

static json_t *add_entry(json_t *list, const struct operator_time *part,
                         const struct operator_summary *operators)
{
    json_t *entry = json_append_object(list);
    json_set_text(entry, "name", part->name);
    json_set_text(entry, "kind", role_name(part->role));
    if (part->node != NO_NODE)
        json_set_whole(entry, "node", part->node);
    if (part->label)
        json_set_text(entry, "label", part->label);
    if (operators->inference_cycles > 0) {
        json_set_real(entry, "time_share", part->cycles / operators->inference_cycles);
    } else {
        json_set_whole(entry, "time_ns", part->time_ns);
        json_set_real(entry, "time_share", part->time_ns / operators->inference_ns);
    }
    if (part->cycles > 0)
        json_set_whole(entry, "cycles", part->cycles);
    if (part->role == ROLE_OPERATOR)
        model_copy_source(entry, part->in_model);
    return entry;
}

json_t *operators_all(const struct operator_summary *operators)
{
    json_t *list = json_array();
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        json_t *entry = add_entry(list, part, operators);
        json_set_real(entry, "calls", part->calls);
        if (part->role == ROLE_OPERATOR && !part->label)
            json_copy_member(entry, part->in_model, "label");
        if (part->inner_ns > 0)
            json_set_whole(entry, "inner_ns", part->inner_ns);
        if (part->inner_ns > 0 && part->role == ROLE_PARTITION)
            json_set_whole(entry, "unattributed_ns", MAX(part->time_ns - part->inner_ns, 0));
        if (part->with_warmup.time_ns > 0)
            json_object_set_new(entry, "with_warmup",
                                json_pack("{s:f,s:f}", "time_ns", part->with_warmup.time_ns,
                                          "inner_ns", part->with_warmup.inner_ns));
    }
    return list;
}

/* Only a profile of instructions says which partition a kernel belongs to. */
static uint32_t group_of(const struct operator_summary *operators, const struct operator_time *part)
{
    return operators->naming == NODES_BY_INSTRUCTION ? (uint32_t)part->node : 0;
}

json_t *operators_slowest(const struct operator_summary *operators)
{
    struct map with_kernels = {0};
    for (size_t i = 0; i < operators->all.count; i++) {
        if (operators->all.items[i].role == ROLE_KERNEL)
            map_put(&with_kernels, group_of(operators, &operators->all.items[i]), 0);
    }
    VECTOR(struct operator_time) parts = {0};
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        bool has_kernels = map_get(&with_kernels, group_of(operators, part)) != MAP_MISSING;
        if (part->calls > 0 && (part->role != ROLE_PARTITION || !has_kernels))
            *vector_push(&parts) = *part;
    }
    vector_sort(&parts, slowest_first);
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(parts.count, LISTED_OPERATORS); i++)
        add_entry(list, &parts.items[i], operators);
    free(parts.items);
    map_release(&with_kernels);
    return list;
}
