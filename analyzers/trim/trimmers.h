/* How each trace format is trimmed. trim.c lists them. */
#ifndef PERFGATE_ANALYZERS_TRIM_TRIMMERS_H
#define PERFGATE_ANALYZERS_TRIM_TRIMMERS_H

#include "analyzers/trim/cutter.h"

struct cutting {
    const struct trace_format *format;
    struct tap *(*start)(struct cutter *cutter);
    void (*write)(struct tap *tap, struct outlet *outlet);
    void (*free)(struct tap *tap);
};

extern const struct cutting perfetto_cutting, systrace_cutting, systrace_html_cutting,
    chrome_json_cutting;

#endif
