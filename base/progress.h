/* Progress on standard error: a line that rewrites itself on a terminal, plain lines elsewhere. */
#ifndef PERFGATE_BASE_PROGRESS_H
#define PERFGATE_BASE_PROGRESS_H

#include "base/units.h"

#include <stdint.h>

/* What is happening now. Without a terminal, it is printed every ten seconds at most. */
void progress_status(const char *format, ...) PRINTF_LIKE(1);

/* The same as a bar, or as a count where the total is 0. */
void progress_bar(uint64_t done_bytes, uint64_t total_bytes, const char *what);

/* Whether a status would be shown now. Ask before working out a costly one. */
bool progress_is_due(void);

/*
 * A status "label: step" that a terminal always shows, so call it once for each step. Where the
 * line is too long, the label gives way first.
 */
void progress_step(const char *label, const char *format, ...) PRINTF_LIKE(2);

/* Now and then, show this thread's last step again, with how long it has taken. */
void progress_tick(void);

/* A time that someone waits, to the second or the minute: "24 s", "3 min". */
struct formatted progress_time(double ns);

/* A line that stays. */
void progress_note(const char *format, ...) PRINTF_LIKE(1);

/* Take the status off the terminal, before printing something else. */
void progress_clear(void);

#endif
