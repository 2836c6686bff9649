/* Failures that the config accepts, for a reason and until a date. */
#ifndef PERFGATE_ANALYZERS_GATE_WAIVERS_H
#define PERFGATE_ANALYZERS_GATE_WAIVERS_H

#include "base/json.h"

#include <stdint.h>

/* Turn each waived failure of a judged case into a warning. `waivers` is the config's, or NULL. */
void waivers_apply(json_t *result_case, const json_t *waivers, int64_t now_s);

#endif
