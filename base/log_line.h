/* A line of a workload's log, without what a terminal, a CI service, logcat and quoting have added.
 */
#ifndef PERFGATE_BASE_LOG_LINE_H
#define PERFGATE_BASE_LOG_LINE_H

#include "base/span.h"

/* Stands where perfgate kept only both ends of a launch's output. */
#define LOG_GAP_MARK "[perfgate left out the middle of this output]"

struct log_line {
    struct span message;
    bool in_logcat;
    bool is_runtimes; /* it has one of the runtime's tags, or is not from logcat */
    int64_t pid;      /* 0 where the layout has none */
};

struct log_layouts;

struct log_layouts *log_layouts_new(void);
void log_layouts_free(struct log_layouts *layouts);

/* The message holds until the next call. */
struct log_line log_line_read(struct log_layouts *layouts, struct span text);

#endif
