/* All that decides what a build makes, as far as perfgate can see it. */
#ifndef PERFGATE_RUNNER_GIT_BUILD_KEY_H
#define PERFGATE_RUNNER_GIT_BUILD_KEY_H

#include "base/sha256.h"
#include "runner/git/commit.h"

/*
 * Only `sources` names the build's folder. Compilers write that path into what they make, so a
 * baseline's commit must come to the same one when it is built again from another shell.
 */
struct build_key {
    struct sha256 sources; /* the commit, the edits and the command */
    struct sha256 whole;   /* those, and the variables, tools and files outside git */
};

/* `build` is the side's key of that name, `folder` its config's, and `edits` may be NULL. */
struct build_key build_key(const struct commit *commit, const json_t *edits, const json_t *build,
                           const char *folder);

#endif
