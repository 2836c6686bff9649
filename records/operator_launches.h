/* <side>.operators.json: each operator's time in the launches that were profiled in turns. */
#ifndef PERFGATE_RECORDS_OPERATOR_LAUNCHES_H
#define PERFGATE_RECORDS_OPERATOR_LAUNCHES_H

#include "records/record.h"

/* With the side's first profile or trace, which is kept whole and is not in this file. */
enum { MOST_PROFILED_LAUNCHES = 8 };

struct launched_operator {
    struct as_stored stored;
    char *key;       /* the same in every launch of the side */
    series times_ns; /* its usual time in each; 0 or missing where it did not run */
};

struct operator_launches {
    struct as_stored stored;
    size_t launches;
    VECTOR(struct launched_operator) operators;
};

extern const struct record_type operator_launches_record;

#endif
