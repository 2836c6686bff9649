/* What a sweep of threads and delegates recommends. */
#ifndef PERFGATE_ANALYZERS_OVERVIEW_ADVICE_H
#define PERFGATE_ANALYZERS_OVERVIEW_ADVICE_H

#include "base/json.h"

/*
 * For each benchmark and device with a sweep: [] {benchmark, target, message, best, options []},
 * where the options go from the fastest: {id, delegate, threads, latency_ns, low_ns, high_ns,
 * start_up_ns, repaid_after}.
 */
json_t *advice_for(const json_t *cases);

#endif
