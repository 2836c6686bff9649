/* Lines up two sides' operators as an edit script would, since a new layer renumbers the rest. */
#include "analyzers/detectors/breakdown.h"

#include <stdlib.h>
#include <string.h>

/* Past this, only the common start and end are matched. */
#define MOST_CELLS (32 * MIB)
/* Names only settle ties, since an exporter may number them anew. */
enum {
    COST_RENAMED = 1,
    COST_RESHAPED = 1 << 13,
    COST_UNMATCHED = 2 * COST_RESHAPED,
    COST_IMPOSSIBLE = 5 * COST_RESHAPED
};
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
    return (same_text(new->shapes, old->shapes) ? 0 : COST_RESHAPED) +
           (same_text(new->label, old->label) ? 0 : COST_RENAMED);
}

static const struct breakdown_part *take_first(struct parts *parts, double *time_ns)
{
    *time_ns = round(parts->items->share * parts->latency_ns);
    parts->count--;
    return parts->items++;
}

/* For the first part of each side, or of the one side that the step takes. */
static void take_step(match_list *matches, enum step step, struct parts *new, struct parts *old)
{
    struct operator_match *match = vector_push(matches);
    match->reshaped = step == STEP_MATCH && cost_of(new->items, old->items) >= COST_RESHAPED;
    if (step != STEP_REMOVE)
        match->new = take_first(new, &match->new_ns);
    if (step != STEP_ADD)
        match->old = take_first(old, &match->old_ns);
}

/* For each pair of positions, the first step of the cheapest script from there to the end. */
static uint8_t *plan_steps(struct parts new, struct parts old)
{
    size_t width = old.count + 1;
    uint8_t *steps = xcalloc(new.count + 1, width);
    uint64_t *costs = xcalloc(2 * width, sizeof *costs);
    for (size_t i = new.count + 1; i-- > 0;) {
        uint64_t *row = costs + i % 2 * width, *below = costs + (i + 1) % 2 * width;
        for (size_t j = width; j-- > 0;) {
            uint64_t match = j < old.count && i < new.count
                                 ? below[j + 1] + cost_of(&new.items[i], &old.items[j])
                                 : UINT64_MAX;
            uint64_t add = i < new.count ? below[j] + COST_UNMATCHED : UINT64_MAX;
            uint64_t remove = j < old.count ? row[j + 1] + COST_UNMATCHED : UINT64_MAX;
            uint64_t best = MIN(match, MIN(add, remove));
            row[j] = best == UINT64_MAX ? 0 : best;
            steps[i * width + j] = best == match ? STEP_MATCH
                                   : best == add ? STEP_ADD
                                                 : STEP_REMOVE;
        }
    }
    free(costs);
    return steps;
}

static bool fits_a_plan(const struct parts *new, const struct parts *old)
{
    return (new->count + 1) * (old->count + 1) <= MOST_CELLS;
}

/* Takes all the parts of both. */
static void align(match_list *matches, struct parts *new, struct parts *old)
{
    size_t new_count = new->count, old_count = old->count;
    uint8_t *steps = fits_a_plan(new, old) ? plan_steps(*new, *old) : NULL;
    while (new->count > 0 || old->count > 0) {
        size_t i = new_count - new->count, j = old_count - old->count;
        enum step step = steps            ? steps[i * (old_count + 1) + j]
                         : new->count > 0 ? STEP_ADD
                                          : STEP_REMOVE;
        take_step(matches, step, new, old);
    }
    free(steps);
}

match_list breakdown_match(const struct breakdown *new, double new_ns, const struct breakdown *old,
                           double old_ns)
{
    double inside_share = 1 - fmin(new->outside_share, old->outside_share);
    struct parts new_parts = {new->parts.items, new->parts.count, new_ns *inside_share},
                 old_parts = {old->parts.items, old->parts.count, old_ns * inside_share};
    unsigned free_cost = fits_a_plan(&new_parts, &old_parts) ? 0 : COST_RENAMED;
    match_list matches = {0};
    while (new_parts.count > 0 && old_parts.count > 0 &&
           cost_of(new_parts.items, old_parts.items) <= free_cost)
        take_step(&matches, STEP_MATCH, &new_parts, &old_parts);

    size_t common_end = 0;
    while (new_parts.count > 0 && old_parts.count > 0 &&
           cost_of(&new_parts.items[new_parts.count - 1], &old_parts.items[old_parts.count - 1]) <=
               free_cost) {
        new_parts.count--;
        old_parts.count--;
        common_end++;
    }
    align(&matches, &new_parts, &old_parts);
    new_parts.count = old_parts.count = common_end;
    while (new_parts.count > 0)
        take_step(&matches, STEP_MATCH, &new_parts, &old_parts);
    return matches;
}
