/* PCRE2 regular expressions over bytes, JIT-compiled, with a limit on what one match may cost. */
#ifndef PERFGATE_BASE_PATTERN_H
#define PERFGATE_BASE_PATTERN_H

#include "base/error.h"
#include "base/span.h"

/* Holds its last match, so it serves one thread at a time. */
struct pattern;

/* NULL on failure. */
struct pattern *pattern_compile(const char *source, struct error *error);
/* For a pattern written in the source, which cannot be wrong. */
struct pattern *pattern_builtin(const char *source) __attribute__((returns_nonnull));

void pattern_free(struct pattern *pattern);

size_t pattern_group_count(const struct pattern *pattern);

/* Whether it has a group that is neither the first nor inside that. */
bool pattern_has_groups_beside_first(const struct pattern *pattern);

/* Find the first match. A search that hits the limit finds none, and is remembered. */
bool pattern_find(struct pattern *pattern, struct span subject);

/* Find the next match at or after *offset, and move the offset past it. */
bool pattern_find_next(struct pattern *pattern, struct span subject, size_t *offset);

/* Fails if any search so far hit the limit. */
bool pattern_check_cost(const struct pattern *pattern, struct error *error);

/* A group of the last match, borrowed from its subject. Its data is NULL if it took no part. */
struct span pattern_group(const struct pattern *pattern, size_t number);

#endif
