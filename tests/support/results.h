/* Results for tests of what reads them. */
#ifndef PERFGATE_TESTS_SUPPORT_RESULTS_H
#define PERFGATE_TESTS_SUPPORT_RESULTS_H

#include "records/result.h"

/* From an object as in result.json. It lasts as long as the test's process. */
struct result *unit_result_from(const json_t *object);

/* The same from text, written as for unit_json(). */
struct result *unit_result(const char *text);

#endif
