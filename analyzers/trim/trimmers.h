/* How each trace format is trimmed. trim.c lists them. */
#ifndef PERFGATE_ANALYZERS_TRIM_TRIMMERS_H
#define PERFGATE_ANALYZERS_TRIM_TRIMMERS_H

#include "analyzers/trim/cutter.h"

struct trimmer {
    const struct trace_format *format;
    struct reader_hooks *(*start)(struct cutter *cutter);
    void (*write)(struct reader_hooks *hooks, struct byte_sink *sink);
    void (*free)(struct reader_hooks *hooks);
};

extern const struct trimmer perfetto_trimmer, systrace_trimmer, systrace_html_trimmer,
    chrome_json_trimmer;

#endif
