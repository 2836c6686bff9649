/* What a workload prints: kept within bounds, and searched for the times that it reports. */
#ifndef PERFGATE_RUNNER_LAUNCH_LOG_H
#define PERFGATE_RUNNER_LAUNCH_LOG_H

#include "base/buffer.h"
#include "runner/printed_times.h"

/* Start from {0}, with the first two set where it prints its times. */
struct launch_log {
    struct pattern *timing; /* borrowed */
    double unit_ns;
    struct printed_times *times;
    struct buffer head, tail, line;
    bool has_gap;
    const char *passed_limit; /* at which a part of the output went unread, or NULL */
};

void launch_log_add(struct launch_log *log, struct span output, int64_t now_ns);

/* End a run's output, and replace `all` with its times. Fails unless each was read whole. */
bool launch_log_take_times(struct launch_log *log, int64_t now_ns, interval_list *all,
                           struct error *error);

/* Append the first and the last 128 KiB, without secrets. */
void launch_log_text(const struct launch_log *log, struct buffer *out);

/* Append the last few lines that are not routine chatter, each after a newline. */
void launch_log_last_words(const struct launch_log *log, struct buffer *out);

void launch_log_release(struct launch_log *log);

#endif
