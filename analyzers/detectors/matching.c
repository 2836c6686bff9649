/* Lines up two sides' operators as an edit script would, since a new layer renumbers the rest. */
#include "analyzers/detectors/breakdown.h"

#include <stdlib.h>
#include <string.h>

/* Past this, only the common start and end are matched. */
#define MOST_CELLS (32 * MIB)
enum { COST_RESHAPED = 1, COST_UNMATCHED = 2, COST_IMPOSSIBLE = 5 };
enum step { STEP_MATCH, STEP_ADD, STEP_REMOVE };

/* A run of one side's parts, with that side's latency. */
struct parts {
    const struct breakdown_part *items;
    size_t count;
    double latency_ns;
};

static unsigned cost_of(const struct breakdown_part *new, const struct breakdown_part *old)
{
    if (!same_text(new->name, old->name))
        return COST_IMPOSSIBLE;
    return same_text(new->shapes, old->shapes) ? 0 : COST_RESHAPED;
}

/* For the first part of each side, or of the one side that the step takes. */
static void take_step(operator_change_list *changes, enum step step, struct parts *new,
                      struct parts *old)
{
    const struct breakdown_part *shown = step == STEP_REMOVE ? old->items : new->items;
    struct operator_change *change = vector_push(changes);
    set_text(&change->name, shown->name);
    change->kind = shown->kind;
    if (step == STEP_MATCH) {
        bool left = new->items->kind == KIND_OPERATOR && old->items->kind != KIND_OPERATOR;
        change->state = left ? OPERATOR_LEFT_DELEGATE : OPERATOR_SAME;
        change->reshaped = cost_of(new->items, old->items) == COST_RESHAPED;
    } else {
        change->state = step == STEP_ADD ? OPERATOR_ADDED : OPERATOR_REMOVED;
    }
    if (step != STEP_REMOVE) {
        change->node = optional_node(new->items->node);
        change->new_ns = round(new->items->share *new->latency_ns);
        new->items++;
        new->count--;
    }
    if (step != STEP_ADD) {
        change->old_node = optional_node(old->items->node);
        change->old_ns = round(old->items->share * old->latency_ns);
        old->items++;
        old->count--;
    }
    change->change_ns = change->new_ns - change->old_ns;
}

/* For each pair of positions, the first step of the cheapest script from there to the end. */
static uint8_t *plan_steps(struct parts new, struct parts old)
{
    size_t width = old.count + 1;
    uint8_t *steps = xcalloc(new.count + 1, width);
    unsigned *costs = xcalloc(2 * width, sizeof *costs);
    for (size_t i = new.count + 1; i-- > 0;) {
        unsigned *row = costs + i % 2 * width, *below = costs + (i + 1) % 2 * width;
        for (size_t j = width; j-- > 0;) {
            unsigned match = j < old.count && i < new.count
                                 ? below[j + 1] + cost_of(&new.items[i], &old.items[j])
                                 : UINT32_MAX;
            unsigned add = i < new.count ? below[j] + COST_UNMATCHED : UINT32_MAX;
            unsigned remove = j < old.count ? row[j + 1] + COST_UNMATCHED : UINT32_MAX;
            unsigned best = MIN(match, MIN(add, remove));
            row[j] = best == UINT32_MAX ? 0 : best;
            steps[i * width + j] = best == match ? STEP_MATCH
                                   : best == add ? STEP_ADD
                                                 : STEP_REMOVE;
        }
    }
    free(costs);
    return steps;
}

/* Takes all the parts of both. */
static void align(operator_change_list *changes, struct parts *new, struct parts *old)
{
    size_t new_count = new->count, old_count = old->count;
    uint8_t *steps =
        (new_count + 1) * (old_count + 1) <= MOST_CELLS ? plan_steps(*new, *old) : NULL;
    while (new->count > 0 || old->count > 0) {
        size_t i = new_count - new->count, j = old_count - old->count;
        enum step step = steps            ? steps[i * (old_count + 1) + j]
                         : new->count > 0 ? STEP_ADD
                                          : STEP_REMOVE;
        take_step(changes, step, new, old);
    }
    free(steps);
}

operator_change_list breakdown_changes(const struct breakdown *new, double new_ns,
                                       const struct breakdown *old, double old_ns)
{
    struct parts new_parts = {new->parts.items, new->parts.count, new_ns},
                 old_parts = {old->parts.items, old->parts.count, old_ns};
    operator_change_list changes = {0};
    while (new_parts.count > 0 && old_parts.count > 0 &&
           cost_of(new_parts.items, old_parts.items) == 0)
        take_step(&changes, STEP_MATCH, &new_parts, &old_parts);

    size_t common_end = 0;
    while (new_parts.count > 0 && old_parts.count > 0 &&
           cost_of(&new_parts.items[new_parts.count - 1], &old_parts.items[old_parts.count - 1]) ==
               0) {
        new_parts.count--;
        old_parts.count--;
        common_end++;
    }
    align(&changes, &new_parts, &old_parts);
    new_parts.count = old_parts.count = common_end;
    while (new_parts.count > 0)
        take_step(&changes, STEP_MATCH, &new_parts, &old_parts);
    return changes;
}
