#include "analyzers/detectors/detector.h"

#define EACH_DETECTOR(X)        \
    X(latency_detector)         \
    X(tail_latency_detector)    \
    X(first_inference_detector) \
    X(init_detector)            \
    X(outputs_detector)         \
    X(peak_memory_detector)     \
    X(fallback_detector)        \
    X(partitions_detector)      \
    X(threads_detector)         \
    X(allocation_detector)      \
    X(model_size_detector)      \
    X(planned_memory_detector)  \
    X(estimated_cycles_detector)

#define DECLARE(name) extern const struct detector name;
#define ADDRESS(name) &(name),

EACH_DETECTOR(DECLARE)

const struct detector *const detectors[] = {EACH_DETECTOR(ADDRESS) NULL};

void detectors_offer_gates(void (*add)(const char *, const char *, const struct option *))
{
    for (const struct detector *const *detector = detectors; *detector; detector++)
        add((*detector)->name, (*detector)->help, (*detector)->options);
}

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
