/*
 * The times or other values that a workload prints, found by the user's pattern. A pattern is
 * written for the spelling that its author saw, so every other number on a line is looked at too: a
 * value that the pattern would cut or pass over is an error.
 */
#ifndef PERFGATE_RUNNER_LAUNCH_PRINTED_VALUES_H
#define PERFGATE_RUNNER_LAUNCH_PRINTED_VALUES_H

#include "base/pattern.h"
#include "records/metric.h"

/* A pattern whose first group is a value. */
struct value_pattern {
    const struct metric *metric; /* latency, for timing.pattern */
    struct pattern *pattern;
    const char *unit; /* in which it is printed */
};

typedef VECTOR(struct value_pattern) value_patterns;

struct printed_value {
    double value;       /* in the unit in which its metric is kept */
    int64_t arrival_ns; /* of its line */
};

typedef VECTOR(struct printed_value) printed_list;

struct printed_values;

/* Finds the values of one of the patterns, and leaves alone what the others take. Borrows them. */
struct printed_values *printed_values_new(const value_patterns *patterns, size_t index);
void printed_values_free(struct printed_values *values);

void printed_values_read_line(struct printed_values *values, struct span line, int64_t now_ns);

/* After the last line, replace `all` with the values. Fails unless every one was read whole. */
bool printed_values_finish(struct printed_values *values, printed_list *all, struct error *error);

#endif
