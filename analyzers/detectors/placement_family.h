/* One name for a delegate, whether a trace, a log or a model names it. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_PLACEMENT_FAMILY_H
#define PERFGATE_ANALYZERS_DETECTORS_PLACEMENT_FAMILY_H

#include "base/json.h"

/* The name that findings give a delegate, such as "xnnpack" or "ethos-u". May borrow `name`. */
const char *placement_family(const char *name);

/* The delegate that a graph's regions are for; "" if it has none. */
const char *placement_delegate_in(const json_t *graph);

#endif
