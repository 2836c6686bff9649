/* Says where a case's own samples should be read with care. */
#ifndef PERFGATE_ANALYZERS_CASES_NOTES_H
#define PERFGATE_ANALYZERS_CASES_NOTES_H

#include "base/json.h"

/* Add to the case's `notes`, from the launches of the side under test; see metrics.h. */
void notes_on_launches(json_t *result_case, const json_t *launches);

/* The same for a judged case whose two sides are alike. */
void notes_on_sides(json_t *result_case);

#endif
