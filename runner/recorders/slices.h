/* Turns intervals into begins and ends that nest, whatever rounding did to their times. */
#ifndef PERFGATE_RUNNER_RECORDERS_SLICES_H
#define PERFGATE_RUNNER_RECORDERS_SLICES_H

#include "runner/launch/launch_log.h"
#include "runner/recorders/trace_writer.h"

#include <sys/types.h>

struct held_slice {
    struct interval interval;
    char *name;
};

/* {.dialect = ...} is an empty one. */
struct slice_stack {
    const struct trace_dialect *dialect;
    VECTOR(struct held_slice) held;
    int64_t written_until_ns;
};

/* Keep a part of the next outer slice. Parents come before their children. */
void slice_stack_hold(struct slice_stack *stack, struct interval interval, const char *name);

/* Write an outer slice on the thread, with the parts held for it. */
void slice_stack_write(struct slice_stack *stack, pid_t tid, struct interval outer,
                       const char *name, struct buffer *trace);

void slice_stack_release(struct slice_stack *stack);

#endif
