/* The probe's side of the replies in protocol.h. */
#ifndef PERFGATE_RUNNER_PROBE_REPLY_H
#define PERFGATE_RUNNER_PROBE_REPLY_H

#include "base/error.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdint.h>

/* Keep standard output for replies, and send what others print there to standard error. */
bool reply_open(void);

void reply_greeting(void);
/* A reply whose words need no escaping; and one that ends in one or two that may. */
void reply_line(const char *format, ...) PRINTF_LIKE(1);
void reply_words(const char *start, const char *word, const char *second_word); /* or NULL */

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
