#include "reports/bisect/report.h"
#include "tests/support/unit.h"

#include <stdlib.h>

/* Of three releases from good to bad, of which the last is 20% slower than its neighbour. */
static char *summary_of(char *good, char *middle, char *bad)
{
    struct bisected_version versions[] = {{.name = good}, {.name = middle}, {.name = bad}};
    struct blame culprit = {.good = middle, .bad = bad, .measured.change = optional_of(0.2)};
    const struct bisection bisection = {.outcome = BISECTION_FOUND,
                                        .runtime = "litert",
                                        .good = good,
                                        .bad = bad,
                                        .check_title = "Latency",
                                        .metric = &latency_metric,
                                        .culprits = {&culprit, 1, 0},
                                        .versions = {versions, COUNT_OF(versions), 0}};
    char *headline = bisect_headline(&bisection), *sentence = blame_sentence(&bisection, &culprit),
         *summary = xprintf("%s. %s", headline, sentence);
    free(headline);
    free(sentence);
    return summary;
}

TEST(names_the_later_release_whichever_end_is_the_newer)
{
    char *loss = summary_of("2.8.0", "2.9.0", "2.10.0"),
         *gain = summary_of("2.10.0", "2.9.0", "2.8.0");
    ck_assert_str_eq(loss, "Latency got worse with litert 2.10.0. Latency changed by +20% against "
                           "the version before it, 2.9.0.");
    ck_assert_str_eq(gain, "Latency got better with litert 2.9.0. Latency changed by +20% on going "
                           "back to the version before it, 2.8.0.");
    free(loss);
    free(gain);
}
