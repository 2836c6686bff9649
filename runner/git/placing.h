/* Turns a side whose paths lead into the checkout into one with a commit's files. */
#ifndef PERFGATE_RUNNER_GIT_PLACING_H
#define PERFGATE_RUNNER_GIT_PLACING_H

#include "base/file.h"
#include "runner/config/plan.h"
#include "runner/git/tree.h"

struct placing {
    struct commit *commit;
    const char *config_name; /* of the commit's config, or NULL */
    struct tree *tree;       /* {0} until a side needs it */
    struct lock *lock;       /* for that tree */
    struct plan *plan;       /* keeps the locks on builds */
    json_t *builds;          /* those made or tried so far */
    const struct plan_case *planned;
    json_t *side;          /* a copy of its own, which is changed */
    const char *folder;    /* of the config that the side comes from, in the checkout */
    const json_t *against; /* keys that the user set for this side alone, or NULL */
    const json_t *given;   /* those, and the keys from --set */
    bool is_todays;        /* the commit has no entry, so all keys are today's */

    bool is_built;         /* so nothing of the checkout is shared unasked */
    bool lacks_file;       /* today's model or program came after the commit */
    struct error mismatch; /* why the side cannot be the commit's */
    struct error *error;
};

/* The files under the keys, and then the command. A command that moves gets `folder` and `tree`. */
void placing_move_side(struct placing *placing);

/*
 * The same for a side with `build`, which gives way to `built`, a hash of all that decided it.
 * `edits` are the checkout's (see edits.h), or NULL. A failed build is a `mismatch`.
 */
void placing_build_side(struct placing *placing, json_t *edits);

/* The rest is for the parts. The texts that it gives last as long as the checkout. */

static inline const struct checkout *checkout_of(const struct placing *placing)
{
    return placing->commit->checkout;
}

static inline const char *placing_name_of(const struct placing *placing, const char *path)
{
    return checkout_name_of(checkout_of(placing), path);
}

static inline const char *placing_join(const struct placing *placing, const char *folder,
                                       const char *name)
{
    return checkout_keep(checkout_of(placing), path_join(folder, name));
}

/* The commit's name for a file under this key. */
const char *placing_name_then(struct placing *placing, const char *key, const char *name);

/*
 * Whether the checkout's file or folder, which the commit lacks, can serve this side too. If not,
 * `lacks_file` or `mismatch` says why.
 */
bool placing_may_share(struct placing *placing, const char *key, const char *name);

/* The folder of installed packages that holds it, or NULL. */
const char *placing_environment_of(const struct placing *placing, const char *name);

/* With `inherits`, it runs on this host, among perfgate's own variables. */
void placing_move_command(struct placing *placing, bool inherits);

#endif
