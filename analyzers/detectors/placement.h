/* Where each operator ran, as far as a trace, a log and the model's graph can tell together. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_PLACEMENT_H
#define PERFGATE_ANALYZERS_DETECTORS_PLACEMENT_H

#include "analyzers/detectors/detector.h"

/*
 * NULL without evidence. Otherwise an object, each of whose keys is absent if unknown:
 *   delegate       the one asked for, or else the one seen; "none" for neither
 *   delegate_ran
 *   requested_delegate
 *   observed_delegate   what did run: "none" for the CPU alone, "unknown" if nothing names it
 *   refusals []    all that a log lists: name, reason, kind ("operator" if the delegate has no such
 *                  operator, "tensors" for their types or shapes, "other", or "unstated")
 *   partitions, delegate_kernels
 *   operators []   off that delegate, slowest first: name, node, subgraph, time_ns, time_share,
 *                  ran_on, cause ("refused" or "stranded"), reason, output, inputs, outputs
 *                  cycles, module, module_class, source, source_text, splits_region
 *   operator_count, time_ns, cycles, time_share    of all those
 *   between_regions {name: count}                  those that lie between two partitions
 *   conversions    quantize and dequantize among them: count, elements, share, delegate_share
 *   from_graph     nothing ran, so the order is the model's, with what splits a region first
 *   compiled       the export settled all this; is_float: and it quantized nothing
 *   cpu_is_usual   the runtime takes no delegate unless it is asked to
 *
 * A graph alone is evidence if its file settles the placement. So is a .tflite file for which a
 * static workload asks for a delegate: the compiler's regions would show in it.
 */
json_t *placement_of(const struct evidence *evidence);

/* The name that findings give a delegate, such as "xnnpack" or "ethos-u". May borrow `name`. */
const char *placement_family(const char *name);

/* The delegate that a graph's regions are for; "" if it has none. */
const char *placement_delegate_in(const json_t *graph);

/* Add a reason that lists `between_regions`, if the finding has any. */
void placement_say_between(struct judgement *judgement);

#endif
