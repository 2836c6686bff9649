/* What pairs of one and the same workload say about a target's noise. */
#ifndef PERFGATE_ANALYZERS_OVERVIEW_CALIBRATION_H
#define PERFGATE_ANALYZERS_OVERVIEW_CALIBRATION_H

#include "base/json.h"

/*
 * From a judged case: {id, title, error} or {id, title, pairs, pair_ns, noise, launch_noise,
 * flat_rule {comparisons, false_alarms}, gates [] {limit, replays, false_alarms, pass_ns,
 * catch_ns}}. The last two are absent where the gate would never decide.
 */
json_t *calibration_of(const json_t *result_case, const json_t *pairs);

#endif
