/* All that decides what a build makes, as far as perfgate can see it. */
#ifndef PERFGATE_RUNNER_GIT_BUILD_KEY_H
#define PERFGATE_RUNNER_GIT_BUILD_KEY_H

#include "base/sha256.h"
#include "runner/git/commit.h"

/* `build` is the side's key of that name, `folder` its config's, and `edits` may be NULL. */
struct sha256 build_key(const struct commit *commit, const json_t *edits, const json_t *build,
                        const char *folder);

#endif
