/*
 * The one place that starts other programs. No shell is involved. Each child leads its own
 * process group, and gets SIGTERM if this process dies first.
 */
#ifndef PERFGATE_BASE_CHILD_H
#define PERFGATE_BASE_CHILD_H

#include "base/buffer.h"
#include "base/span.h"

#include <stdint.h>
#include <sys/types.h>

/* {0} is a child that is not running, on which child_stop() does nothing. */
struct child {
    pid_t pid;
    int input, output, errors; /* our ends of its standard streams */
};

enum child_errors {
    CHILD_ERRORS_PIPE,
    /* A pseudo-terminal where one is to be had, so that programs write each line at once. */
    CHILD_ERRORS_TERMINAL,
};

/* `arguments` ends with NULL; its first entry is looked up in PATH. */
bool child_start(struct child *child, const char *const *arguments, enum child_errors errors,
                 struct error *error);

/*
 * Close its input and give it `patience_ns` to leave, then end its whole group, politely first.
 * Returns the wait status.
 */
int child_stop(struct child *child, int64_t patience_ns);

/* Run to the end, keeping the last 64 KiB of both outputs. Fails on a deadline or an interrupt. */
bool child_run(const char *const *arguments, int64_t timeout_ns, struct buffer *output,
               int *wait_status, struct error *error);

/* Between fork and exec, so that a program inherits no signal as ignored or blocked. */
void child_reset_signals(void);

/* Append "exited with status 3" or "was killed by signal 11 (Segmentation fault)". */
void child_describe_end(struct buffer *out, int wait_status);

/* Append what the descriptor holds now. False at the end of its stream. */
bool child_read_some(int descriptor, struct buffer *out);

/* Wait a moment for either stream, and append what each holds. False once both have ended. */
bool child_read_both(struct child *child, struct buffer *output, struct buffer *errors);

/* Write all of it, even if the child has gone, and close its input. */
void child_give_input(struct child *child, struct span input);

#endif
