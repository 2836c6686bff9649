/* The patterns of a log's lines. Each is compiled when it is first tried. */
#ifndef PERFGATE_ANALYZERS_LOGS_WORDINGS_H
#define PERFGATE_ANALYZERS_LOGS_WORDINGS_H

#include "base/map.h"
#include "base/memory.h"
#include "base/pattern.h"

/* {0} is an empty one. */
struct wordings {
    struct map positions; /* by the address of the source */
    VECTOR(struct pattern *) patterns;
};

void wordings_release(struct wordings *wordings);

/* `source` must be a constant. NULL, or a match that holds until that source is tried again. */
const struct pattern *wording_find(struct wordings *wordings, const char *source, struct span text);

/* 0 for a group that took no part, or is no number. */
double group_number(const struct pattern *match, size_t group);

/* `marks` ends with NULL. */
bool has_any_mark(struct span text, const char *const *marks);

#endif
