#include "analyzers/detectors/detector.h"

const struct detector *const detectors[] = {
    &latency_detector,          &tail_latency_detector,
    &first_inference_detector,  &init_detector,
    &outputs_detector,          &peak_memory_detector,
    &fallback_detector,         &partitions_detector,
    &threads_detector,          &allocation_detector,
    &model_size_detector,       &planned_memory_detector,
    &estimated_cycles_detector, NULL,
};

const char *status_name(enum status status)
{
    static const char *const names[] = {"pass",         "warn",           "fail",
                                        "inconclusive", "not_comparable", "not_checked"};
    return names[status];
}

void judgement_because(struct judgement *judgement, const char *format, ...)
{
    struct buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    json_array_append_new(judgement->because,
                          json_printable((struct span){line.data, line.length}));
    buffer_release(&line);
}
