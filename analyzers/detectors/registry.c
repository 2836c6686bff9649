#include "analyzers/detectors/gate_keys.h"
#include "analyzers/detectors/metric_check.h"

#include <stdlib.h>

const struct detector *const detectors[] = {&outputs_detector,    &fallback_detector,
                                            &partitions_detector, &threads_detector,
                                            &allocation_detector, NULL};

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

void detectors_list_gates(option_list *gates)
{
    for (const struct detector *const *each = detectors; *each; each++)
        *vector_push(gates) = gate_option((*each)->name, (*each)->help, (*each)->options);
}
