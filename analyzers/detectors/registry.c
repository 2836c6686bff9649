#include "analyzers/detectors/metric_check.h"

#include <stdlib.h>

#define EACH_DETECTOR(X)   \
    X(outputs_detector)    \
    X(fallback_detector)   \
    X(partitions_detector) \
    X(threads_detector)    \
    X(allocation_detector)

#define DECLARE(name) extern const struct detector name;
#define ADDRESS(name) &(name),

EACH_DETECTOR(DECLARE)

const struct detector *const detectors[] = {EACH_DETECTOR(ADDRESS) NULL};

static void add_metrics(detector_list *list, const metric_list *metrics, bool exact)
{
    for (size_t i = 0; i < metrics->count; i++) {
        if ((metrics->items[i]->sampled == EXACT) == exact)
            *vector_push(list) = metric_detector(metrics->items[i]);
    }
}

detector_list detectors_for(const json_t *gates, const metric_list *declared)
{
    detector_list list = {0};
    metric_list metrics = gateable_metrics(gates, declared);
    add_metrics(&list, &metrics, false);
    for (const struct detector *const *detector = detectors; *detector; detector++)
        *vector_push(&list) = **detector;
    add_metrics(&list, &metrics, true);
    free(metrics.items);
    return list;
}
