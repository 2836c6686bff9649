/* Finds each number in a line, whole and with its unit of time, however a program spells it. */
#ifndef PERFGATE_RUNNER_LAUNCH_PRINTED_NUMBER_H
#define PERFGATE_RUNNER_LAUNCH_PRINTED_NUMBER_H

#include "base/pattern.h"

/* The spans follow each other in the line, and any but `digits` may be empty. */
struct printed_number {
    struct span blanks;       /* with any mark, as in "+5", "~5" and "<1" */
    struct span larger_units; /* the "1m" of "1m30.5s" */
    struct span digits;       /* with sign, separators and exponent; or a word such as "nan" */
    struct span unit;         /* with the space before it */
    double unit_ns;           /* 0 for none */
};

/* For printed_number_next(). The caller frees it. */
struct pattern *printed_number_pattern(void);

/* Find the next at or after *offset, and move the offset past it. */
bool printed_number_next(struct pattern *numbers, struct span line, size_t *offset,
                         struct printed_number *number);

#endif
