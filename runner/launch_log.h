/* What a workload prints: kept within bounds, and searched for the times that it reports. */
#ifndef PERFGATE_RUNNER_LAUNCH_LOG_H
#define PERFGATE_RUNNER_LAUNCH_LOG_H

#include "base/buffer.h"
#include "base/memory.h"
#include "base/pattern.h"

struct interval {
    int64_t start_ns, duration_ns;
};

typedef VECTOR(struct interval) interval_list;

struct launch_log {
    struct pattern *timing; /* borrowed; NULL to search for nothing */
    double unit_ns;
    interval_list matches; /* each ends when its line arrived; the owner may empty this */
    char unreadable[64];   /* the first match that was no time */
    struct buffer head, tail, line;
    bool has_gap;
};

void launch_log_add(struct launch_log *log, struct span output, int64_t now_ns);

/* Treat an unfinished last line as finished. */
void launch_log_end_line(struct launch_log *log, int64_t now_ns);

/* Append the first and the last 128 KiB, without secrets. */
void launch_log_text(const struct launch_log *log, struct buffer *out);

/* Append the last few lines that are not routine chatter, each after a newline. */
void launch_log_last_words(const struct launch_log *log, struct buffer *out);

void launch_log_release(struct launch_log *log);

#endif
