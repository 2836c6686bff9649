/* What the check on a metric does for that metric alone. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_METRIC_DETAILS_H
#define PERFGATE_ANALYZERS_DETECTORS_METRIC_DETAILS_H

#include "analyzers/detectors/detector.h"

/* What only some metrics have. Either operation may be NULL. */
struct metric_details {
    const struct metric *metric;
    /* As a detector's. It is the producer of an exact metric, whose value it puts in the facts. */
    void (*observe)(const struct evidence *evidence, struct finding *finding, json_t *facts);
    /* Called once the metric has been compared, to say why it changed. */
    void (*explain)(struct judgement *judgement);
};

/* Empty for most. */
struct metric_details metric_details_of(const struct metric *metric);

#endif
