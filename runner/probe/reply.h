/* The probe's side of the replies in protocol.h. */
#ifndef PERFGATE_RUNNER_PROBE_REPLY_H
#define PERFGATE_RUNNER_PROBE_REPLY_H

#include "base/error.h"
#include "runner/probe/delay.h"

#include <stddef.h>
#include <stdint.h>

/* Keep standard output for replies, and send what others print there to standard error. */
bool reply_open(void);

void reply_greeting(void);
void reply_line(const char *line); /* whose words are escaped already */
void reply_fact(const char *key, const char *value);
void reply_shape(const char *input, const char *sizes, bool is_chosen);
void reply_output_shape(const char *output, const char *sizes);
void reply_output_size(int64_t count);
void reply_first_token(int64_t duration_ns);
void reply_interval(const char *verb, int64_t start_ns, int64_t duration_ns);
void reply_delay(int64_t delay_ns);
void reply_usage(const struct delay *total);
void reply_slice(int64_t start_ns, int64_t duration_ns, const char *format, ...) PRINTF_LIKE(3);

struct output;
void reply_output(const char *name, size_t row, const struct output *output);

/* Report this process's memory, and start a new peak. */
void reply_memory(void);

/* Sent at once, and safe in a signal handler. No other reply may be pending. */
void reply_paused(void);

/* These two end a reply, and send it. */
void reply_done(int64_t peak_bytes);
void reply_error(const char *message);

#endif
