/* Takes hand-built evidence through every detector, as a run would. */
#ifndef PERFGATE_TESTS_SUPPORT_JUDGING_H
#define PERFGATE_TESTS_SUPPORT_JUDGING_H

#include "analyzers/gate/verdict.h"

#define JUDGED_ID "bench/host/default"

/* Fills a vector of a trace's summary from an array, which must outlive it. */
#define ITEMS_OF(array)                            \
    {                                              \
        .items = (array), .count = COUNT_OF(array) \
    }

/* All results are released when the test ends. */
json_t *observed_side(struct evidence evidence);

/* A result's case called JUDGED_ID, from an environment of {"processor": "x"}. */
json_t *judged_case(struct case_to_judge input);

/* One check of such a case, or NULL. `gate` is its settings for unit_json(), or NULL for none. */
json_t *judged_check(const char *name, const char *gate, struct case_to_judge input);

/* A check's message, reasons and next step, one a line. */
const char *check_words(const json_t *check);

#endif
