/* Where each operator ran, as far as a trace, a log and the model's graph can tell together. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_PLACEMENT_H
#define PERFGATE_ANALYZERS_DETECTORS_PLACEMENT_H

#include "analyzers/detectors/detector.h"
#include "analyzers/detectors/placement_family.h"

/*
 * On the heap, or NULL without evidence. A graph alone is evidence if its file settles the
 * placement. So is a .tflite file for which a static workload asks for a delegate: the compiler's
 * regions would show in it.
 */
struct fallback_finding *placement_of(const struct evidence *evidence);

/* Whether the entry stands for a partition of Flex or XNNPACK, and not for one operator. */
bool placement_is_partition(const struct fallback_operator *entry);

/* Add a reason that lists a finding's `between_regions`, which may be NULL. */
void placement_say_between(struct judgement *judgement, const json_t *between_regions);

#endif
