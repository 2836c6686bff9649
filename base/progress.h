/* Progress on standard error: a line that rewrites itself on a terminal, plain lines elsewhere. */
#ifndef PERFGATE_BASE_PROGRESS_H
#define PERFGATE_BASE_PROGRESS_H

#include "base/error.h"

/* What is happening now. Without a terminal, it is printed every ten seconds at most. */
void progress_status(const char *format, ...) PRINTF_LIKE(1);

/* A line that stays. */
void progress_note(const char *format, ...) PRINTF_LIKE(1);

/* Take the status off the terminal, before printing something else. */
void progress_clear(void);

#endif
