/* Lines up two sides' operators as an edit script would, since a new layer renumbers the rest. */
#include "analyzers/detectors/breakdown.h"

#include <stdlib.h>
#include <string.h>

/* Past this, only the common start and end are matched. */
#define MOST_CELLS (32 * MIB)
enum { COST_RESHAPED = 1, COST_UNMATCHED = 2, COST_IMPOSSIBLE = 5 };
enum step { STEP_MATCH, STEP_ADD, STEP_REMOVE };

struct part {
    const json_t *entry;
    const char *name, *shapes;
    double time_ns;
};

struct parts {
    struct part *items;
    size_t count;
};

static struct parts parts_of(const json_t *breakdown, double latency_ns)
{
    struct parts parts = {xcalloc(json_array_size(breakdown), sizeof(struct part)),
                          json_array_size(breakdown)};
    for (size_t i = 0; i < parts.count; i++) {
        const json_t *entry = json_array_get(breakdown, i);
        parts.items[i] = (struct part){entry, json_text(entry, "name"), json_text(entry, "shapes"),
                                       json_number(entry, "share") * latency_ns};
    }
    return parts;
}

static unsigned cost_of(const struct part *new, const struct part *old)
{
    if (strcmp(new->name, old->name) != 0)
        return COST_IMPOSSIBLE;
    return strcmp(new->shapes, old->shapes) != 0 ? COST_RESHAPED : 0;
}

/* Either may be NULL. */
static void add_change(json_t *changes, const struct part *new, const struct part *old)
{
    json_t *change = json_append_object(changes);
    const struct part *either = new ? new : old;
    if (!either)
        return;
    json_copy_member(change, either->entry, "name");
    json_copy_member(change, either->entry, "kind");
    json_copy_member(change, new ? new->entry : NULL, "node");
    json_object_set(change, "old_node", json_object_get(old ? old->entry : NULL, "node"));
    json_set_whole(change, "new_ns", new ? new->time_ns : 0);
    json_set_whole(change, "old_ns", old ? old->time_ns : 0);
    bool is_matched = old && new;
    bool left = is_matched && json_text_is(new->entry, "kind", "operator") &&
                !json_text_is(old->entry, "kind", "operator");
    json_set_text(change, "state",
                  !old   ? "added"
                  : !new ? "removed"
                  : left ? "left_delegate"
                         : "same");
    if (is_matched && cost_of(new, old) == COST_RESHAPED)
        json_set_flag(change, "reshaped", true);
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

static void align(json_t *changes, struct parts new, struct parts old)
{
    uint8_t *steps = (new.count + 1) * (old.count + 1) <= MOST_CELLS ? plan_steps(new, old) : NULL;
    for (size_t i = 0, j = 0; i < new.count || j < old.count;) {
        enum step step = steps           ? steps[i * (old.count + 1) + j]
                         : i < new.count ? STEP_ADD
                                         : STEP_REMOVE;
        add_change(changes, step == STEP_REMOVE ? NULL : &new.items[i],
                   step == STEP_ADD ? NULL : &old.items[j]);
        i += step != STEP_REMOVE;
        j += step != STEP_ADD;
    }
    free(steps);
}

json_t *breakdown_changes(const json_t *new_breakdown, double new_ns, const json_t *old_breakdown,
                          double old_ns)
{
    struct parts new = parts_of(new_breakdown, new_ns), old = parts_of(old_breakdown, old_ns);
    size_t shorter = MIN(new.count, old.count), head = 0, tail = 0;
    json_t *changes = json_array();
    for (; head < shorter && cost_of(&new.items[head], &old.items[head]) == 0; head++)
        add_change(changes, &new.items[head], &old.items[head]);
    while (head + tail < shorter &&
           cost_of(&new.items[new.count - 1 - tail], &old.items[old.count - 1 - tail]) == 0)
        tail++;
    align(changes, (struct parts){new.items + head, new.count - head - tail},
          (struct parts){old.items + head, old.count - head - tail});
    for (; tail > 0; tail--)
        add_change(changes, &new.items[new.count - tail], &old.items[old.count - tail]);
    free(new.items);
    free(old.items);
    return changes;
}
