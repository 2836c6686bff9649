/*
 * Follows one run's log for signs that the workload crashed, failed without recovering, or went
 * without the delegate that it wanted. In logcat, the workload is each process that logs under the
 * runtime's tags or prints a time; what befalls any other is passed over.
 */
#ifndef PERFGATE_BASE_LOG_TROUBLE_H
#define PERFGATE_BASE_LOG_TROUBLE_H

#include "base/log_line.h"

struct log_trouble;

/* Each is the log's own words, or "". They hold until the next call. */
struct troubles {
    const char *crash;
    const char *failure;          /* that nothing later made good */
    const char *absence;          /* of a delegate that could not be created, */
    const char *absent_delegate;  /* by this name, */
    bool absent_delegate_was_set; /* which the run's settings ask for */
};

struct log_trouble *log_trouble_new(void);
void log_trouble_free(struct log_trouble *trouble);

/* For a delegate that the caller knows to be asked for. The log's own settings are read too. */
void log_trouble_expect(struct log_trouble *trouble, const char *delegate);

/* `gave_time` if the line holds the time of an inference, which shows that a start succeeded. */
void log_trouble_read(struct log_trouble *trouble, const struct log_line *line, bool gave_time);

struct troubles log_trouble_so_far(const struct log_trouble *trouble);

/* Forget all but which processes are the workload's. */
void log_trouble_next_run(struct log_trouble *trouble);

#endif
