/* Which operators stand out, from several launches with noise in each. */
#include "analyzers/detectors/standouts.h"
#include "analyzers/stats/stats.h"
#include "base/random.h"
#include "tests/support/unit.h"

#include <stdlib.h>

enum { NODES = 100, LAUNCHES = 6, SEEDS = 50 };

/* Node 0 is a Gemm of 3 ms. Of the rest, every tenth is a LeakyRelu of 10 us, and a Conv 100 us. */
struct change {
    double of_all, of_gemm, of_relus, of_node_7; /* shares by which they got slower */
    double noise;                                /* the most that a launch is off by */
};

static const char *type_of(size_t node)
{
    return node == 0 ? "Gemm" : node % 10 == 0 ? "LeakyRelu" : "Conv";
}

/* Gives the middle launch's time. */
static double launch(struct breakdown_part *part, size_t node, double time_ns, double noise,
                     struct random *random)
{
    *part = (struct breakdown_part){
        .name = (char *)type_of(node), .node = (int)node, .launch_count = LAUNCHES};
    double factors[LAUNCHES];
    for (size_t i = 0; i < LAUNCHES; i++)
        factors[i] = 1 + noise * ((double)(random_next(random) % 2001) / 1000 - 1);
    double middle = stats_median(factors, LAUNCHES);
    for (size_t i = 0; i < LAUNCHES; i++)
        part->launches[i] = (float)(factors[i] / middle);
    return time_ns * middle;
}

/* As "Conv 7" for one node, or "9 LeakyRelu"; several are joined by commas. */
static const char *standouts_of(struct change change, uint64_t seed)
{
    static struct breakdown_part new[NODES], old[NODES];
    struct operator_match matches[NODES];
    struct random random = {seed};
    double whole_ns = 0;
    for (size_t i = 0; i < NODES; i++) {
        double old_ns = i == 0 ? 3e6 : i % 10 == 0 ? 1e4 : 1e5;
        double own = i == 0        ? change.of_gemm
                     : i % 10 == 0 ? change.of_relus
                     : i == 7      ? change.of_node_7
                                   : 0,
               new_ns = old_ns * (1 + change.of_all) * (1 + own);
        whole_ns += new_ns - old_ns;
        matches[i] = (struct operator_match){.new = &new[i], .old = &old[i]};
        matches[i].new_ns = launch(&new[i], i, new_ns, change.noise, &random);
        matches[i].old_ns = launch(&old[i], i, old_ns, change.noise, &random);
    }
    standout_list found =
        standouts_among(&(match_list){.items = matches, .count = NODES}, fabs(whole_ns) / 10);
    const char *words = "";
    for (size_t i = 0; i < found.count; i++) {
        const struct breakdown_part *part = found.items[i].first->new;
        words =
            found.items[i].nodes == 1
                ? unit_printf("%s%s%s %d", words, i ? ", " : "", part->name, part->node)
                : unit_printf("%s%s%zu %s", words, i ? ", " : "", found.items[i].nodes, part->name);
    }
    free(found.items);
    return words;
}

static const struct {
    struct change change;
    const char *found;
} changes[] = {
    {{.of_node_7 = 2.4, .noise = 0.1}, "Conv 7"},
    {{.of_node_7 = -0.8, .noise = 0.01}, "Conv 7"},
    {{.of_gemm = 0.08, .noise = 0.01}, "Gemm 0"},
    {{.of_gemm = 0.02, .noise = 0.2}, ""},
    {{.of_all = 0.08, .of_relus = 4, .noise = 0.02}, "9 LeakyRelu"},
    {{.of_relus = 4, .of_node_7 = 2, .noise = 0.02}, "Conv 7, 9 LeakyRelu"},
    {{.of_all = 0.02, .noise = 0.01}, ""},
    {{.of_all = 0.02, .noise = 0.2}, ""},
    {{.of_all = 0.5, .noise = 0.05}, ""},
};

TEST_EACH(only_what_stands_out_from_the_others_and_its_noise_is_named, changes)
{
    size_t right = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        right += same_text(standouts_of(changes[row].change, seed), changes[row].found);
    ck_assert_uint_ge(right, SEEDS - 2);
}
