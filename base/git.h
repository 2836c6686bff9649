/* Asks the user's own git, which never gets to prompt for anything. */
#ifndef PERFGATE_BASE_GIT_H
#define PERFGATE_BASE_GIT_H

#include "base/buffer.h"
#include "base/span.h"
#include "base/strings.h"

#define GIT_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Each record is "XY NAME". It writes nothing, not even a fresher index. */
#define GIT_STATUS                                                                           \
    GIT_WORDS("--no-optional-locks", "status", "--porcelain", "-z", "-uall", "--no-renames", \
              "--ignore-submodules=none")

/* A hook inherits these, which would lead any git to its repository. Ends with NULL. */
extern const char *const git_repository_variables[];

struct git_call {
    const char *folder;
    const char *const *arguments; /* after "git"; ends with NULL */
    struct span input;            /* a few kilobytes at most */
    const char *index;            /* in place of the repository's, unless NULL */
    int descriptor;               /* takes the output, unless 0 */
};

/* The output without its last newline, or NULL with git's own words. The caller frees it. */
char *git_run(struct git_call call, struct error *error);

/* The same with only arguments. `error` may be NULL, where no answer is an answer too. */
char *git_ask(const char *folder, const char *const *arguments, struct error *error);

/* Append the records of a command that ends each with a NUL. */
bool git_list(const char *folder, const char *const *arguments, string_list *records,
              struct error *error);

/* The full name of a commit, or NULL. The caller frees it. */
char *git_commit_of(const char *folder, const char *revision, struct error *error);

#endif
