/* What a workload prints: kept within bounds, and searched for the values that it reports. */
#ifndef PERFGATE_RUNNER_LAUNCH_LAUNCH_LOG_H
#define PERFGATE_RUNNER_LAUNCH_LAUNCH_LOG_H

#include "base/buffer.h"
#include "base/log_trouble.h"
#include "runner/launch/printed_values.h"

struct interval {
    int64_t start_ns, duration_ns;
};

typedef VECTOR(struct interval) interval_list;

/* Start from {0}, and set any of the first group. */
struct launch_log {
    struct pattern *timing;  /* borrowed; NULL unless it prints its times */
    value_patterns patterns; /* borrowed; all that is searched for, the times too */
    const char *delegate;    /* borrowed; the one that the config asks for */
    bool is_watched;         /* a program's, whose exit status may hide what befell it */
    bool is_evidence;        /* so far more of it is kept */

    VECTOR(struct printed_values *) searches; /* one for each pattern */
    struct log_layouts *layouts;
    struct log_trouble *trouble;
    struct buffer head, tail, line, unwatched;
    bool has_gap;
    const char *passed_limit; /* at which a part of the output went unread, or NULL */
};

void launch_log_add(struct launch_log *log, struct span output, int64_t now_ns);

/*
 * End a run's output, and replace each list of `found`, which has one for each pattern, with that
 * pattern's values. Fails unless each was read whole.
 */
bool launch_log_take_values(struct launch_log *log, int64_t now_ns, printed_list *found,
                            struct error *error);

/* End a run's output. Fails if that shows a crash, a lasting failure or a missing delegate. */
bool launch_log_check(struct launch_log *log, struct error *error);

/* Append the first and the last 128 KiB, or 8 MiB of evidence, without secrets. */
void launch_log_text(const struct launch_log *log, struct buffer *out);

/* Append the last few lines that are not routine chatter, each after a newline. */
void launch_log_last_words(const struct launch_log *log, struct buffer *out);

/* Empty it, but for its first group of members. */
void launch_log_release(struct launch_log *log);

#endif
