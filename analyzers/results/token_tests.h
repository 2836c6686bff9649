/* Cases from the tests that another tool's benchmark of a language model recorded. */
#ifndef PERFGATE_ANALYZERS_RESULTS_TOKEN_TESTS_H
#define PERFGATE_ANALYZERS_RESULTS_TOKEN_TESTS_H

#include "analyzers/cases/compared.h"
#include "analyzers/recordings/recording.h"
#include "records/baseline.h"

/* Move each such test out of the recordings, and append its case. The last two may be NULL. */
void token_tests_judge(case_list *cases, recording_list *recordings, const json_t *gates,
                       const struct baseline *baseline);

/* compared_judge(), with what more is known where both sides' cases came from such tests. */
void token_tests_compare(case_list *cases, case_list *old_cases, case_list *new_cases,
                         const struct comparing *how);

#endif
