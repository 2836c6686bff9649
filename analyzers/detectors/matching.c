/* Lines up two sides' operators as an edit script would, since a new layer renumbers the rest. */
#include "analyzers/detectors/breakdown.h"
#include "analyzers/traces/names.h"
#include "base/map.h"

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

/* A part's place in a model of layers: its type, its layer and, if wanted, its kind. */
static uint64_t place_of(const struct breakdown *side, size_t position, bool with_kind)
{
    enum { MIXER = 1000003, OUTSIDE = -1, LAST = -2 };
    const struct breakdown_part *part = &side->parts.items[position];
    int layer = (int)optional_or(part->layer, OUTSIDE);
    uint64_t kind = with_kind ? hash_bytes(breakdown_kind_of(part)) : 0;
    return (hash_bytes(span_of(part->name)) * MIXER + kind) * MIXER +
           (uint32_t)(layer == side->layers - 1 ? LAST : layer);
}

/* Pair the parts that are still free and have the same place, in their order. */
static void pair_by_place(const struct breakdown *new, const struct breakdown *old, bool with_kind,
                          uint32_t *partners, bool *is_taken)
{
    struct map firsts = {0};
    uint32_t count = (uint32_t)old->parts.count, *nexts = xcalloc(count, sizeof *nexts);
    for (uint32_t i = count; i-- > 0;) {
        if (is_taken[i])
            continue;
        uint64_t place = place_of(old, i, with_kind);
        nexts[i] = MIN(map_get(&firsts, place), count);
        map_put(&firsts, place, i);
    }
    for (size_t i = 0; i < new->parts.count; i++) {
        uint64_t place = place_of(new, i, with_kind);
        uint32_t partner = map_get(&firsts, place);
        if (partners[i] != MAP_MISSING || partner >= count)
            continue;
        partners[i] = partner;
        is_taken[partner] = true;
        map_put(&firsts, place, nexts[partner]);
    }
    map_release(&firsts);
    free(nexts);
}

/* Two builds order a layer's nodes differently, and may name them so, but keep their layers. */
static match_list match_by_layer(const struct breakdown *new, double new_ns,
                                 const struct breakdown *old, double old_ns)
{
    uint32_t *partners = xcalloc(new->parts.count, sizeof *partners);
    bool *is_taken = xcalloc(old->parts.count, sizeof *is_taken);
    for (size_t i = 0; i < new->parts.count; i++)
        partners[i] = MAP_MISSING;
    pair_by_place(new, old, true, partners, is_taken);
    pair_by_place(new, old, false, partners, is_taken);
    match_list matches = {0};
    for (size_t i = 0; i < new->parts.count; i++) {
        bool is_paired = partners[i] != MAP_MISSING;
        take_step(&matches, is_paired ? STEP_MATCH : STEP_ADD,
                  &(struct parts){&new->parts.items[i], 1, new_ns},
                  &(struct parts){is_paired ? &old->parts.items[partners[i]] : NULL, 1, old_ns});
    }
    for (size_t i = 0; i < old->parts.count; i++) {
        if (!is_taken[i])
            take_step(&matches, STEP_REMOVE, NULL,
                      &(struct parts){&old->parts.items[i], 1, old_ns});
    }
    free(partners);
    free(is_taken);
    return matches;
}

match_list breakdown_match(const struct breakdown *new, double new_ns, const struct breakdown *old,
                           double old_ns)
{
    double inside_share = 1 - fmin(new->outside_share, old->outside_share);
    if (new->layers > 0 && old->layers > 0)
        return match_by_layer(new, new_ns * inside_share, old, old_ns * inside_share);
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
