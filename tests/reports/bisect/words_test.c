#include "reports/bisect/report.h"
#include "tests/support/results.h"
#include "tests/support/unit.h"

#include <stdlib.h>

/* Of three releases from good to bad, of which the last is 20% slower than its neighbour. */
static char *summary_of(char *good, char *middle, char *bad)
{
    struct bisected_version versions[] = {{.name = good}, {.name = middle}, {.name = bad}};
    struct case_result judged = {0};
    struct blame culprit = {
        .good = middle, .bad = bad, .judged = &judged, .measured.change = optional_of(0.2)};
    const struct bisection bisection = {.outcome = BISECTION_FOUND,
                                        .runtime = "litert",
                                        .good = good,
                                        .bad = bad,
                                        .check_title = "Latency",
                                        .metric = &latency_metric,
                                        .culprits = {&culprit, 1, 0},
                                        .versions = {versions, COUNT_OF(versions), 0}};
    struct blame_words words = blame_words(&bisection, &culprit);
    char *headline = bisect_headline(&bisection),
         *summary = xprintf("%s. %s", headline, words.sentence);
    free(headline);
    blame_words_release(&words);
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

TEST(a_culprit_is_told_once_with_its_reasons_and_with_no_other_process)
{
    struct result *run =
        unit_result("{'verdict': 'fail', 'cases': [{'verdict': 'fail', 'checks': ["
                    " {'name': 'latency', 'status': 'fail', 'message': 'told twice',"
                    "  'because': ['CONV was added', '" OTHER_PROCESSES_REASON "neighbour']},"
                    " {'name': 'peak_memory', 'status': 'fail', 'message': '1 MiB -> 2 MiB'}]}]}");
    struct bisected_version versions[] = {{.name = "a"}, {.name = "b"}};
    struct blame culprit = {.good = "a", .bad = "b", .judged = run->cases.items};
    const struct bisection bisection = {.outcome = BISECTION_FOUND,
                                        .perfgate_version = "1",
                                        .command = "perfgate bisect",
                                        .good = "a",
                                        .bad = "b",
                                        .case_title = "net",
                                        .check = "latency",
                                        .check_title = "Latency",
                                        .message = "worse",
                                        .metric = &latency_metric,
                                        .culprits = {&culprit, 1, 0},
                                        .versions = {versions, COUNT_OF(versions), 0}};
    void (*const renderers[])(struct buffer *, const struct bisection *) = {bisect_render_markdown,
                                                                            bisect_render_page};
    for (size_t i = 0; i < COUNT_OF(renderers); i++) {
        struct buffer *out = unit_buffer();
        renderers[i](out, &bisection);
        assert_contains(out->data, "CONV was added");
        assert_contains(out->data, " \u2192 2");
        assert_lacks(out->data, "neighbour");
        assert_lacks(out->data, "told twice");
    }
}
