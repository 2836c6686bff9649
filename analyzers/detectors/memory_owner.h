/* Says whose a rise in peak memory is: the runtime's, the model's, or that of late inferences. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_MEMORY_OWNER_H
#define PERFGATE_ANALYZERS_DETECTORS_MEMORY_OWNER_H

#include "analyzers/detectors/detector.h"

/* For a peak_memory check whose comparison is made. A runtime's few MiB do not count against it. */
void memory_owner_explain(struct judgement *judgement);

#endif
