/* The parts of the check on a metric. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_METRIC_PARTS_H
#define PERFGATE_ANALYZERS_DETECTORS_METRIC_PARTS_H

#include "analyzers/detectors/detector.h"

/* comparison.c: add the interval to the evidence and the message, and set the status. False with no
 * old value. */
bool comparison_judge(struct judgement *judgement);

/* What only some metrics have. Either operation may be NULL. */
struct metric_details {
    const struct metric *metric;
    /* As a detector's. It is the producer of an exact metric, whose value it puts in the facts. */
    void (*observe)(const struct evidence *evidence, struct finding *finding, json_t *facts);
    /* Called once the metric has been compared, to say why it changed. */
    void (*explain)(struct judgement *judgement);
};

/* metric_details.c: empty for most. */
struct metric_details metric_details_of(const struct metric *metric);

/*
 * causes.c: for a latency check whose comparison is made: fill its `causes` and the case's operator
 * changes, and for a regression or an improvement, say the causes.
 */
void causes_explain(struct judgement *judgement);

/* memory_owner.c: for a peak_memory check whose comparison is made. A runtime's few MiB do not
 * count against it. */
void memory_owner_explain(struct judgement *judgement);

#endif
