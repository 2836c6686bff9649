/* The commits between two revisions. */
#ifndef PERFGATE_RUNNER_GIT_RANGE_H
#define PERFGATE_RUNNER_GIT_RANGE_H

#include "base/error.h"
#include "base/memory.h"
#include "base/sha256.h"

struct range_commit {
    char *id;
    char *subject;          /* made printable */
    struct sha256 workload; /* "" until revisions_tell_apart() */
};

typedef VECTOR(struct range_commit) commit_range;

/*
 * `good`, and then the first parents of `bad` that descend from it, oldest first, with `bad` last.
 * `folder` is in the clone. Release the range even on failure.
 */
bool range_list(const char *folder, const char *good, const char *bad, commit_range *range,
                struct error *error);
void range_release(commit_range *range);

#endif
