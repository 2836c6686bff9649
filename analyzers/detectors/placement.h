/* Where each operator ran, as far as a trace, a log and the model's graph can tell together. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_PLACEMENT_H
#define PERFGATE_ANALYZERS_DETECTORS_PLACEMENT_H

#include "analyzers/detectors/detector.h"

/*
 * NULL without evidence. Otherwise an object, each of whose keys is absent if unknown:
 *   delegate       the one asked for, or else the one seen; "none" for neither
 *   delegate_ran
 *   partitions, delegate_kernels
 *   operators []   off that delegate, slowest first: name, node, subgraph, time_ns, time_share,
 *                  ran_on, cause ("refused" or "stranded"), reason, output, inputs, outputs
 *   operator_count, time_ns, time_share    of all those
 */
json_t *placement_of(const struct evidence *evidence);

#endif
