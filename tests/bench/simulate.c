/*
 * Replays recorded noise through the sequential test, as whole runs of 240 cases.
 * Usage: simulate NOISE_FILE RUNS TRUE_CHANGE LIMIT. Prints one line of JSON.
 */
#include "analyzers/stats/figures.h"
#include "base/file.h"
#include "base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/*
 * Noise is drawn in stretches, so that a bad minute of the machine stays one. 120 pairs fill 30 s.
 */
enum { CASES = 240, STRETCH = 10, PAIRS_IN_TIME = 120 };

struct totals {
    long runs_with_a_failure, failed, passed, covered, pairs;
};

static void simulate_case(const series *noise, double truth, double limit, struct random *random,
                          struct totals *totals)
{
    double false_alarms = figures_share(NULL, DEFAULT_FALSE_ALARMS / CASES), ratios[PAIRS_IN_TIME];
    size_t least = change_least_pairs(false_alarms) + 1, count = 0;
    for (size_t at = 0; count < PAIRS_IN_TIME &&
                        (count < least || !change_is_decided(ratios, count, limit, false_alarms));
         at++) {
        at = count % STRETCH ? at : random_next(random) % noise->count;
        ratios[count++] = log1p(truth) + noise->items[at % noise->count];
    }
    struct change change = change_from_pairs(ratios, count, false_alarms);
    totals->failed += change.low > limit;
    totals->passed += change.low <= limit && change.high < AT_THE_LIMIT * limit;
    totals->covered += change.low <= truth && truth <= change.high;
    totals->pairs += (long)count;
}

int main(int argc, char **argv)
{
    struct buffer text = {0};
    series noise = {0};
    if (argc == 5)
        file_read(argv[1], MIB, &text, &(struct error){0});
    struct span rest = {text.data, text.length};
    for (double percent; span_take_real(&rest, &percent);)
        *vector_push(&noise) = log1p(percent / 100);
    buffer_release(&text);
    if (noise.count == 0)
        return 2;

    long runs = strtol(argv[2], NULL, 10);
    struct random random = {1};
    struct totals totals = {0};
    for (long run = 0; run < runs; run++) {
        long failed_before = totals.failed;
        for (int i = 0; i < CASES; i++)
            simulate_case(&noise, strtod(argv[3], NULL), strtod(argv[4], NULL), &random, &totals);
        totals.runs_with_a_failure += totals.failed > failed_before;
    }
    printf("{\"cases\": %ld, \"runs_with_a_failure\": %ld, \"failed\": %ld, \"passed\": %ld, "
           "\"covered\": %ld, \"pairs\": %ld}\n",
           runs * CASES, totals.runs_with_a_failure, totals.failed, totals.passed, totals.covered,
           totals.pairs);
    free(noise.items);
    return 0;
}
