/*
 * Finds where a known change lies among versions, by asking for comparisons. Quick steps steer it,
 * and nothing is found without a confirmation. The same answers always bring the same questions,
 * so a search can be replayed. docs/reference/bisect.md gives the reasoning.
 */
#ifndef PERFGATE_ANALYZERS_BISECT_SEARCH_H
#define PERFGATE_ANALYZERS_BISECT_SEARCH_H

#include "analyzers/bisect/question.h"
#include "records/bisection.h"

/* A smaller change is not sought. */
#define LEAST_SOUGHT 0.01

enum answer {
    ANSWER_GIVEN,
    ANSWER_SAME,     /* the two do not differ in anything that the benchmark uses */
    ANSWER_UNUSABLE, /* the new one does not build or load */
    ANSWER_STOP,
};

struct oracle {
    /* Measures nothing. The old version is always one that has worked. */
    enum answer (*relate)(void *context, size_t old, size_t new);
    enum answer (*compare)(void *context, const struct question *question, struct estimate *change);
    void *context;
};

struct link {
    size_t old, new;
    struct estimate change;
};

struct found_change {
    enum blame_kind kind;
    struct link link; /* as its last confirmation gave it */
};

/* Set the first members, and leave the rest zero. */
struct search {
    struct oracle oracle;
    size_t count; /* of versions */
    struct estimate whole;
    bool is_yes_or_no; /* a change is 1 where a check fails, and else 0 */

    VECTOR(struct found_change) found; /* oldest first */
    VECTOR(struct link) links;         /* all that was learnt */
    bool *is_unusable;
    bool is_stopped;
};

/* False if the oracle stopped it, or if a version that had worked no longer did. */
bool search_run(struct search *search);
void search_release(struct search *search);

/*
 * Each version against the first, by the surest chain of links; its size is NaN if there is none.
 * The caller frees them.
 */
struct estimate *search_levels(const struct search *search);

#endif
