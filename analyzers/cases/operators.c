#include "analyzers/cases/operators.h"

#include "analyzers/detectors/breakdown.h"
#include "base/map.h"

#include <stdlib.h>

enum { LISTED_OPERATORS = 10 };

static int slowest_first(const void *left, const void *right)
{
    const struct operator_time *a = *(const void *const *)left, *b = *(const void *const *)right;
    if (a->time_ns != b->time_ns)
        return ORDER_OF(b->time_ns, a->time_ns);
    if (a->cycles != b->cycles)
        return ORDER_OF(b->cycles, a->cycles);
    return a->node != b->node ? ORDER_OF(a->node, b->node) : ORDER_OF(a, b);
}

static struct slow_operator describe(const struct operator_time *part,
                                     const struct operator_summary *operators)
{
    struct slow_operator entry = {.kind = operator_kind_of(part->role),
                                  .node = optional_node(part->node),
                                  .cycles = round(fmax(part->cycles, 0))};
    set_text(&entry.name, part->name);
    set_text(&entry.label, part->label);
    if (operators->inference_cycles > 0) {
        entry.time_share = optional_of(part->cycles / operators->inference_cycles);
    } else {
        entry.time_ns = optional_of(round(part->time_ns));
        entry.time_share = optional_of(part->time_ns / operators->inference_ns);
    }
    if (part->role == ROLE_OPERATOR)
        entry.origin = operator_source_of(part->in_model);
    return entry;
}

json_t *operators_all(const struct operator_summary *operators)
{
    json_t *list = json_array();
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        struct slow_operator described = describe(part, operators);
        json_t *entry = record_to_json(&slow_operator_record, &described);
        record_release(&slow_operator_record, &described);
        json_array_append_new(list, entry);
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

/* A kernel's own number counts within its delegate, and would be taken for a node's. */
static void name_kernel_by_its_node(struct slow_operator *entry, const struct breakdown *breakdown,
                                    size_t position)
{
    for (size_t i = 0; i < breakdown->parts.count; i++) {
        const struct breakdown_part *part = &breakdown->parts.items[i];
        if (part->position == position) {
            set_text(&entry->name, part->name);
            entry->node = optional_node(part->node);
        }
    }
}

slow_operator_list operators_slowest(const struct operator_summary *operators,
                                     const struct breakdown *breakdown)
{
    struct map with_kernels = {0};
    for (size_t i = 0; i < operators->all.count; i++) {
        if (operators->all.items[i].role == ROLE_KERNEL)
            map_put(&with_kernels, group_of(operators, &operators->all.items[i]), 0);
    }
    VECTOR(const struct operator_time *) parts = {0};
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        bool has_kernels = map_get(&with_kernels, group_of(operators, part)) != MAP_MISSING;
        if (part->calls > 0 && (part->role != ROLE_PARTITION || !has_kernels))
            *vector_push(&parts) = part;
    }
    vector_sort(&parts, slowest_first);
    slow_operator_list list = {0};
    for (size_t i = 0; i < MIN(parts.count, LISTED_OPERATORS); i++) {
        const struct operator_time *part = parts.items[i];
        *vector_push(&list) = describe(part, operators);
        if (breakdown && part->role == ROLE_KERNEL && operators->naming == NODES_BY_INDEX)
            name_kernel_by_its_node(&list.items[i], breakdown,
                                    (size_t)(part - operators->all.items));
    }
    free(parts.items);
    map_release(&with_kernels);
    return list;
}
