/* Finds each number in a line, whole and with its unit, however a program spells it. */
#ifndef PERFGATE_RUNNER_LAUNCH_PRINTED_NUMBER_H
#define PERFGATE_RUNNER_LAUNCH_PRINTED_NUMBER_H

#include "base/pattern.h"
#include "records/metric.h"

/* Only units of the same kind are looked for: ms beside s, mJ beside J, and s/it beside it/s. */
enum printed_unit { IN_NO_UNIT, IN_THE_UNIT, IN_ANOTHER_UNIT };

/* The spans follow each other in the line, and any but `digits` may be empty. */
struct printed_number {
    struct span blanks;       /* with any mark, as in "+5", "~5" and "<1" */
    struct span larger_units; /* the "1m" of "1m30.5s" */
    struct span digits;       /* with sign, separators and exponent; or a word such as "nan" */
    struct span unit;         /* with the space before it */
    enum printed_unit is;
};

struct number_finder {
    struct pattern *pattern;
    enum unit_kind kind;
    const char *unit;
};

/* Borrows the unit in which the numbers are expected. Free the pattern afterwards. */
struct number_finder number_finder_for(enum unit_kind kind, const char *unit);

/* Find the next at or after *offset, and move the offset past it. */
bool printed_number_next(const struct number_finder *finder, struct span line, size_t *offset,
                         struct printed_number *number);

#endif
