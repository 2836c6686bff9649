/*
 * A busy machine moves all operators of a launch together, so each is measured against others of
 * the same launch: a node against the nodes of its type, and a type against types that moved less.
 */
#include "analyzers/detectors/standouts.h"

#include "analyzers/detectors/ranking.h"
#include "analyzers/stats/stats.h"
#include "analyzers/traces/names.h"
#include "base/map.h"

#include <stdlib.h>

/* In standard errors. High, since hundreds of nodes are tried, each on a few launches. */
static const double BEYOND_NOISE = 4;
/* Of a time: what one launch may be off by, and what all of a side's may, for its layout. */
static const double NOISE_OF_A_LAUNCH = 0.026, NOISE_OF_A_LAYOUT = 0.004;
/* Of an inference: less is too little to measure another operator against. */
static const double LEAST_REFERENCE = 0.02;
enum { LEAST_LAUNCHES = 3, LAUNCHES_TO_SPARE_ONE = 5, MOST_NODES = 3, MOST_TRIED = 16 };

/* The sum of some operators on one side. */
struct sum {
    double time_ns, launches_ns[MOST_PROFILED_LAUNCHES];
    double error_ns, rounding_ns;
    size_t launches;
};

struct group {
    const struct operator_match *first;
    struct sum new, old;
    size_t nodes, reshaped;
    bool is_the_rest;
    double size_ns; /* of its change */
};

typedef VECTOR(struct group) group_list;

static struct sum sum_of(const struct breakdown_part *part, double time_ns)
{
    struct sum sum = {.time_ns = time_ns,
                      .error_ns = part->error * time_ns,
                      .rounding_ns = part->rounding * time_ns,
                      .launches = part->launch_count};
    for (size_t i = 0; i < part->launch_count; i++)
        sum.launches_ns[i] = part->launches[i] * time_ns;
    return sum;
}

static void sum_add(struct sum *sum, const struct sum *more)
{
    sum->time_ns += more->time_ns;
    sum->error_ns = hypot(sum->error_ns, more->error_ns);
    sum->rounding_ns += more->rounding_ns;
    sum->launches = more->launches;
    for (size_t i = 0; i < more->launches; i++)
        sum->launches_ns[i] += more->launches_ns[i];
}

static struct group group_of(const struct operator_match *match)
{
    return (struct group){.first = match,
                          .new = sum_of(match->new, match->new_ns),
                          .old = sum_of(match->old, match->old_ns),
                          .nodes = 1,
                          .reshaped = match->reshaped,
                          .size_ns = fabs(match->new_ns - match->old_ns)};
}

static void group_add(struct group *group, const struct group *more)
{
    group->first = group->first ? group->first : more->first;
    sum_add(&group->new, &more->new);
    sum_add(&group->old, &more->old);
    group->nodes += more->nodes;
    group->reshaped += more->reshaped;
    group->size_ns = fabs(group->new.time_ns - group->old.time_ns);
}

static double ratio_of(const struct group *group)
{
    return group->new.time_ns / fmax(group->old.time_ns, 1);
}

/* The standard error of the launches' median, from how far they lie from it. */
static double error_of_median(double *values, size_t count)
{
    double median = stats_median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - median);
    stats_sort(values, count);
    size_t kept = count - (count >= LAUNCHES_TO_SPARE_ONE);
    return M_PI_2 * stats_mean(values, kept) / sqrt((double)kept - 1);
}

/* Of a sum's time, as a share of it; or of its ratio to a reference, which may be NULL. */
static double noise_of(const struct sum *sum, const struct sum *reference)
{
    double time_ns = fmax(sum->time_ns, 1), rounding = sum->rounding_ns / time_ns;
    double shares[MOST_PROFILED_LAUNCHES];
    for (size_t i = 0; i < sum->launches; i++) {
        shares[i] = sum->launches_ns[i] / time_ns;
        if (reference)
            shares[i] *= reference->time_ns / fmax(reference->launches_ns[i], 1);
    }
    if (reference)
        rounding += reference->rounding_ns / fmax(reference->time_ns, 1);
    return hypot(rounding, sum->launches >= LEAST_LAUNCHES
                               ? hypot(NOISE_OF_A_LAYOUT, error_of_median(shares, sum->launches))
                               : hypot(NOISE_OF_A_LAUNCH, sum->error_ns / time_ns));
}

/* The standard error of its change, if it would take `expected_ns` had it moved like the others. */
static double noise_ns_of(const struct group *group, const struct group *reference,
                          double expected_ns)
{
    return hypot(noise_of(&group->new, reference ? &reference->new : NULL) *
                     fmin(group->new.time_ns, fmax(expected_ns, group->new.time_ns / 2)),
                 noise_of(&group->old, reference ? &reference->old : NULL) * expected_ns);
}

double standout_noise_ns(const struct operator_match *match)
{
    if (match->new && match->old) {
        struct group group = group_of(match);
        return noise_ns_of(&group, NULL, match->old_ns);
    }
    struct sum sum = sum_of(match->new ? match->new : match->old, match->new_ns + match->old_ns);
    return noise_of(&sum, NULL) * sum.time_ns;
}

static struct standout standout_of(const struct group *group, double part_ns)
{
    return (struct standout){.first = group->first,
                             .nodes = group->nodes,
                             .new_ns = group->new.time_ns,
                             .old_ns = group->old.time_ns,
                             .part_ns = part_ns,
                             .reshaped = group->reshaped == group->nodes,
                             .is_the_rest = group->is_the_rest};
}

/* 0 unless most of its change is its own, and beyond the noise. */
static double own_part_ns(const struct group *group, double common_ratio, double noise_ns)
{
    double change_ns = group->new.time_ns - group->old.time_ns,
           own_ns = group->new.time_ns - group->old.time_ns *common_ratio;
    if (own_ns * change_ns <= 0 || fabs(own_ns) < fabs(change_ns) / 2 ||
        fabs(own_ns) <= BEYOND_NOISE * noise_ns)
        return 0;
    bool others_moved = fabs(change_ns) - fabs(own_ns) > noise_ns;
    return others_moved ? own_ns : change_ns;
}

struct search {
    group_list nodes; /* those that are left, largest change first */
    double whole_ns, least_ns;
    standout_list found;
};

static bool same_type(const struct group *left, const struct group *right)
{
    return same_text(left->first->new->name, right->first->new->name);
}

/* The usual ratio of the other nodes of its type. NaN if they are too small to say. */
static double ratio_of_others(const struct search *search, const struct group *node)
{
    weighted_list ratios = {0};
    double weight_ns = 0;
    for (size_t i = 0; i < search->nodes.count; i++) {
        const struct group *other = &search->nodes.items[i];
        if (other == node || !same_type(other, node))
            continue;
        *vector_push(&ratios) = (struct weighted){ratio_of(other), other->old.time_ns};
        weight_ns += other->old.time_ns;
    }
    double ratio = weighted_median_and_release(&ratios, NAN);
    double least_ns = fmin(LEAST_REFERENCE * search->whole_ns, node->old.time_ns / 2);
    return weight_ns >= least_ns ? ratio : NAN;
}

/* A few launches may agree by chance, so no node is trusted beyond the usual one. */
static double usual_noise(const struct search *search)
{
    weighted_list noises = {0};
    for (size_t i = 0; i < search->nodes.count; i++) {
        const struct group *node = &search->nodes.items[i];
        *vector_push(&noises) = (struct weighted){noise_ns_of(node, NULL, node->old.time_ns) /
                                                      fmax(node->old.time_ns, 1),
                                                  node->old.time_ns};
    }
    return weighted_median_and_release(&noises, 0);
}

static double fastest_launch_ns(const struct sum *sum)
{
    double fastest_ns = sum->time_ns;
    for (size_t i = 0; i < sum->launches; i++)
        fastest_ns = fmin(fastest_ns, sum->launches_ns[i]);
    return fastest_ns;
}

/* A long node may be preempted in most launches, but is truly slower only if it is so in all. */
static bool shows_in_every_launch(const struct group *node, double part_ns)
{
    const struct sum *slower = part_ns > 0 ? &node->new : &node->old;
    return slower->time_ns - fastest_launch_ns(slower) < fabs(part_ns) * 2 / 3;
}

/* The only node of its type is tried as a type. */
static void find_nodes(struct search *search)
{
    double usual = usual_noise(search);
    group_list *nodes = &search->nodes;
    for (size_t i = 0; i < MIN(nodes->count, MOST_TRIED) && search->found.count < MOST_NODES;) {
        struct group *node = &nodes->items[i];
        double ratio = node->size_ns >= search->least_ns ? ratio_of_others(search, node) : NAN,
               expected_ns = ratio * node->old.time_ns;
        double part_ns =
            isnan(ratio)
                ? 0
                : own_part_ns(node, ratio,
                              fmax(noise_ns_of(node, NULL, expected_ns), usual * expected_ns));
        if (fabs(part_ns) < search->least_ns || !shows_in_every_launch(node, part_ns)) {
            i++;
            continue;
        }
        *vector_push(&search->found) = standout_of(node, part_ns);
        memmove(node, node + 1, (--nodes->count - i) * sizeof *node);
    }
}

/* The same for the nodes of one group, and 0 for a node that is in none. */
static uint64_t key_in(enum standout_scope scope, const struct group *node)
{
    enum { MIXER = 1000003 };
    const struct breakdown_part *part = node->first->new;
    uint64_t type = hash_bytes(span_of(part->name));
    if (scope == OF_A_TYPE)
        return type | 1;
    if (!part->layer.is_set)
        return 0;
    return scope == OF_A_LAYER ? (uint64_t)part->layer.value + 1
                               : (type * MIXER + hash_bytes(breakdown_kind_of(part))) | 1;
}

static group_list groups_of(const struct search *search, enum standout_scope scope)
{
    group_list groups = {0};
    struct map positions = {0};
    for (size_t i = 0; i < search->nodes.count; i++) {
        const struct group *node = &search->nodes.items[i];
        uint64_t key = key_in(scope, node);
        if (key == 0)
            continue;
        if (map_get(&positions, key) == MAP_MISSING) {
            map_put(&positions, key, (uint32_t)groups.count);
            vector_push(&groups);
        }
        struct group *group = &groups.items[map_get(&positions, key)];
        group_add(group, node);
        for (size_t j = 0; j < search->found.count; j++)
            group->is_the_rest |=
                search->found.items[j].scope == OF_A_LAYER ||
                same_text(search->found.items[j].first->new->name, node->first->new->name);
    }
    map_release(&positions);
    RANK_BY(&groups, struct group, size_ns);
    return groups;
}

/* The usual ratio of the other layers, or of the other kinds of its type. NaN for none. */
static double ratio_of_peers(const group_list *groups, const struct group *group,
                             enum standout_scope scope)
{
    weighted_list ratios = {0};
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *other = &groups->items[i];
        if (other != group && (scope == OF_A_LAYER || same_type(other, group)))
            *vector_push(&ratios) = (struct weighted){ratio_of(other), other->old.time_ns};
    }
    return weighted_median_and_release(&ratios, NAN);
}

/* Otherwise a few of its nodes are to blame, and not the whole. */
static bool moved_together(const struct search *search, const struct group *group,
                           enum standout_scope scope, double common_ratio)
{
    static const double MOST = 0.6;
    double moved_ns = 0;
    size_t moved = 0;
    for (size_t i = 0; i < search->nodes.count; i++) {
        const struct group *node = &search->nodes.items[i];
        if (key_in(scope, node) == key_in(scope, group) &&
            (ratio_of(node) - common_ratio) / (ratio_of(group) - common_ratio) > 0.5) {
            moved_ns += node->old.time_ns;
            moved++;
        }
    }
    return moved > 1 && moved_ns > MOST * group->old.time_ns;
}

static void drop_nodes_of(struct search *search, const struct group *group,
                          enum standout_scope scope)
{
    size_t kept = 0;
    for (size_t i = 0; i < search->nodes.count; i++) {
        if (key_in(scope, &search->nodes.items[i]) != key_in(scope, group))
            search->nodes.items[kept++] = search->nodes.items[i];
    }
    search->nodes.count = kept;
}

static void find_groups(struct search *search, enum standout_scope scope)
{
    group_list groups = groups_of(search, scope);
    for (size_t i = 0; i < MIN(groups.count, MOST_TRIED) && search->found.count < MOST_NODES; i++) {
        const struct group *group = &groups.items[i];
        double ratio = ratio_of_peers(&groups, group, scope);
        if (isnan(ratio))
            continue;
        double part_ns =
            own_part_ns(group, ratio, noise_ns_of(group, NULL, ratio * group->old.time_ns));
        if (fabs(part_ns) < search->least_ns || !shows_in_every_launch(group, part_ns) ||
            !moved_together(search, group, scope, ratio))
            continue;
        struct standout standout = standout_of(group, part_ns);
        standout.scope = scope;
        *vector_push(&search->found) = standout;
        drop_nodes_of(search, group, scope);
    }
    free(groups.items);
}

/* The types that went less than half as far its way. */
static struct group steadier_than(const group_list *types, const struct group *type)
{
    struct group steadier = {0};
    double change = ratio_of(type) - 1;
    for (size_t i = 0; i < types->count; i++) {
        if ((ratio_of(&types->items[i]) - 1) / change < 0.5)
            group_add(&steadier, &types->items[i]);
    }
    return steadier;
}

static void find_types(struct search *search)
{
    group_list types = groups_of(search, OF_A_TYPE);
    for (size_t i = 0; i < MIN(types.count, MOST_TRIED); i++) {
        const struct group *type = &types.items[i];
        if (type->size_ns < search->least_ns)
            break;
        struct group steadier = steadier_than(&types, type);
        if (steadier.old.time_ns < LEAST_REFERENCE * search->whole_ns)
            continue;
        double ratio = ratio_of(&steadier);
        double part_ns =
            own_part_ns(type, ratio, noise_ns_of(type, &steadier, ratio * type->old.time_ns));
        if (fabs(part_ns) >= search->least_ns &&
            (type->nodes > 1 || shows_in_every_launch(type, part_ns)))
            *vector_push(&search->found) = standout_of(type, part_ns);
    }
    free(types.items);
}

static bool is_open(const struct operator_match *match)
{
    return match->new && match->old && !match->is_explained;
}

standout_list standouts_among(const match_list *matches, double least_ns)
{
    struct search search = {.least_ns = fmax(least_ns, 1)};
    for (size_t i = 0; i < matches->count; i++) {
        search.whole_ns += matches->items[i].old_ns;
        if (is_open(&matches->items[i]))
            *vector_push(&search.nodes) = group_of(&matches->items[i]);
    }
    RANK_BY(&search.nodes, struct group, size_ns);
    find_groups(&search, OF_A_KIND);
    find_groups(&search, OF_A_LAYER);
    find_nodes(&search);
    find_types(&search);
    free(search.nodes.items);
    return search.found;
}

struct standout standout_of_chosen(const match_list *matches, const bool *chosen,
                                   const bool *reference)
{
    struct group group = {0}, others = {0};
    for (size_t i = 0; i < matches->count; i++) {
        if (!is_open(&matches->items[i]) || !(chosen[i] || reference[i]))
            continue;
        struct group node = group_of(&matches->items[i]);
        group_add(chosen[i] ? &group : &others, &node);
    }
    bool can_tell = others.old.time_ns > LEAST_REFERENCE * group.old.time_ns;
    double ratio = can_tell ? ratio_of(&others) : 1;
    return standout_of(&group, own_part_ns(&group, ratio,
                                           noise_ns_of(&group, can_tell ? &others : NULL,
                                                       ratio * group.old.time_ns)));
}

struct standout standout_alone(const match_list *matches)
{
    static const double NEARLY_ALL = 0.9;
    double whole_ns = 0;
    for (size_t i = 0; i < matches->count; i++)
        whole_ns += matches->items[i].old_ns;
    for (size_t i = 0; i < matches->count; i++) {
        const struct operator_match *match = &matches->items[i];
        if (is_open(match) && match->old_ns > NEARLY_ALL * whole_ns) {
            struct group node = group_of(match);
            return standout_of(&node, match->new_ns - match->old_ns);
        }
    }
    return (struct standout){0};
}
