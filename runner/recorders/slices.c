#include "runner/recorders/slices.h"

#include <stdlib.h>

enum { DEEPEST = 64 };

void slice_stack_hold(struct slice_stack *stack, struct interval interval, const char *name)
{
    *vector_push(&stack->held) = (struct held_slice){interval, xstrdup(name)};
}

static void write_edge(struct slice_stack *stack, pid_t tid, int64_t time_ns, const char *name,
                       struct buffer *trace)
{
    stack->written_until_ns = MAX(stack->written_until_ns, time_ns);
    stack->dialect->slice_edge(trace, tid, stack->written_until_ns, name);
}

static void drop_held(struct slice_stack *stack)
{
    for (size_t i = 0; i < stack->held.count; i++)
        free(stack->held.items[i].name);
    stack->held.count = 0;
}

void slice_stack_write(struct slice_stack *stack, pid_t tid, struct interval outer,
                       const char *name, struct buffer *trace)
{
    int64_t ends_ns[DEEPEST] = {outer.start_ns + outer.duration_ns};
    size_t depth = 1;
    write_edge(stack, tid, outer.start_ns, name, trace);
    for (size_t i = 0; i < stack->held.count; i++) {
        const struct interval part = stack->held.items[i].interval;
        while (depth > 1 && (ends_ns[depth - 1] <= part.start_ns || depth == DEEPEST))
            write_edge(stack, tid, ends_ns[--depth], NULL, trace);
        write_edge(stack, tid, MIN(part.start_ns, ends_ns[0]), stack->held.items[i].name, trace);
        ends_ns[depth] = MIN(part.start_ns + part.duration_ns, ends_ns[depth - 1]);
        depth++;
    }
    while (depth > 0)
        write_edge(stack, tid, ends_ns[--depth], NULL, trace);
    drop_held(stack);
}

void slice_stack_release(struct slice_stack *stack)
{
    drop_held(stack);
    free(stack->held.items);
    *stack = (struct slice_stack){0};
}
