/* What a result keeps of two sides' matched operators. */

#include "analyzers/detectors/ranking.h"
#include "analyzers/detectors/standouts.h"

#include <stdlib.h>

enum { KEPT_CHANGES = 60 };

static enum operator_state state_of(const struct operator_match *match)
{
    if (!match->new || !match->old)
        return match->new ? OPERATOR_ADDED : OPERATOR_REMOVED;
    return match->new->kind == KIND_OPERATOR && match->old->kind != KIND_OPERATOR
               ? OPERATOR_LEFT_DELEGATE
               : OPERATOR_SAME;
}

static struct operator_change describe(const struct operator_match *match)
{
    const struct breakdown_part *shown = match->new ? match->new : match->old;
    struct operator_change change = {.kind = shown->kind,
                                     .state = state_of(match),
                                     .node = optional_node(match->new ? match->new->node : NO_NODE),
                                     .old_node =
                                         optional_node(match->old ? match->old->node : NO_NODE),
                                     .new_ns = match->new_ns,
                                     .old_ns = match->old_ns,
                                     .change_ns = match->new_ns - match->old_ns,
                                     .noise_ns = round(standout_noise_ns(match)),
                                     .reshaped = match->reshaped};
    set_text(&change.name, shown->name);
    set_text(&change.label, shown->label);
    return change;
}

struct ranked_match {
    const struct operator_match *match;
    double change_ns;
};

void operator_changes_keep(const match_list *matches, operator_change_list *kept)
{
    VECTOR(struct ranked_match) all = {0};
    for (size_t i = 0; i < matches->count; i++) {
        const struct operator_match *match = &matches->items[i];
        *vector_push(&all) = (struct ranked_match){match, match->new_ns - match->old_ns};
    }
    RANK_BY(&all, struct ranked_match, change_ns);
    /* Sorted, the largest in size lie at the two ends. */
    size_t head = 0, tail = all.count;
    for (size_t i = 0; i < MIN(all.count, KEPT_CHANGES); i++) {
        if (fabs(all.items[head].change_ns) >= fabs(all.items[tail - 1].change_ns))
            head++;
        else
            tail--;
    }
    for (size_t i = 0; i < all.count; i++) {
        if (i < head || i >= tail)
            *vector_push(kept) = describe(all.items[i].match);
    }
    free(all.items);
}
