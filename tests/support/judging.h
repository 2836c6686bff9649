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

/*
 * `side` is as in result.json and as unit_json() takes it, or NULL for an empty one:
 * "{'workload': {'delegate': 'gpu'}, 'metrics': {'latency_ns': {'median': 1000}}}".
 */
struct observed_side *observed_side(const char *side, struct evidence evidence);

/* That many pairs, whose turns all take the same on each side. */
const pair_list *steady_pairs(size_t count, double new_ns, double old_ns);

/* A record, from JSON as unit_json() takes it. */
void *stored_record(const struct record_type *type, const char *text);
void *stored_record_of(const struct record_type *type, const json_t *object);

/* A case called JUDGED_ID, from an environment of {"processor": "x"}. The sides can be used again.
 */
struct case_result *judged_case(struct case_to_judge input);

/* One check of such a case, or NULL. `gate` is its settings for unit_json(), or NULL for none. */
struct check *judged_check(const char *name, const char *gate, struct case_to_judge input);

/* A check's message, reasons and next step, one a line. */
const char *check_words(const struct check *check);

/* A check's status as files name it; "absent" for NULL. */
const char *check_status(const struct check *check);

/* A check as in result.json, for assert_json(). NULL gives NULL. */
json_t *check_as_stored(const struct check *check);

#endif
