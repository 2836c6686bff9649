/* Where an inference's time goes. */
#ifndef PERFGATE_ANALYZERS_CASES_OPERATORS_H
#define PERFGATE_ANALYZERS_CASES_OPERATORS_H

#include "analyzers/detectors/breakdown.h"
#include "records/operators.h"

/*
 * The slowest few, first to last. A partition is listed only if its kernels are unknown. With their
 * breakdown, which may be NULL, a kernel goes by its node or has no number.
 */
slow_operator_list operators_slowest(const struct operator_summary *operators,
                                     const struct breakdown *breakdown);

/*
 * All of them as they ran, partitions too. As JSON, for `inspect`. Beside the keys of a
 * slow_operator: calls, label, inner_ns (what the events inside account for), unattributed_ns (the
 * rest of a partition), with_warmup {time_ns, inner_ns}. After a join, both lists give an
 * operator's module, module_class, source and source_text.
 */
json_t *operators_all(const struct operator_summary *operators);

#endif
