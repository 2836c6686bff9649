/* Sorts cases by a name that they share, keeping the order in which names and cases came. */
#ifndef PERFGATE_ANALYZERS_OVERVIEW_BUCKETS_H
#define PERFGATE_ANALYZERS_OVERVIEW_BUCKETS_H

#include "records/case.h"

struct bucket {
    char *name;
    VECTOR(const struct case_result *) cases;
};

/* {0} is empty. */
struct buckets {
    VECTOR(struct bucket) all;
    json_t *index; /* the place of each name */
};

void buckets_add(struct buckets *buckets, const char *name, const struct case_result *judged);
void buckets_release(struct buckets *buckets);

/* The last part of a case's id, such as "delegate=gpu,threads=2". The id may be NULL. */
static inline struct span settings_of(const char *id)
{
    const char *slash = strrchr(or_empty(id), '/');
    return span_of(slash ? slash + 1 : "");
}

#endif
