/*
 * The user's checkout of the repository that holds a config. It is only ever read. A file's name
 * is its path from the top, as git spells it.
 */
#ifndef PERFGATE_RUNNER_GIT_CHECKOUT_H
#define PERFGATE_RUNNER_GIT_CHECKOUT_H

#include "base/git.h"
#include "runner/config/config.h"

#define GIT_SUBMODULE_MODE "160000"
#define GIT_LINK_MODE "120000"

struct checkout {
    const struct config *config;
    char *top; /* with no links */
    const char *config_name;
    json_t *tracked; /* from each name to "MODE OBJECT" in the index */
    /* As a set: files that may differ from the index, and those neither tracked nor ignored. */
    json_t *edited;
    json_t *texts; /* what the functions below have lent out */
};

/* Release it even on failure. */
bool checkout_open(struct checkout *checkout, const struct config *config, struct error *error);
void checkout_release(struct checkout *checkout);

/* The texts from these three last as long as the checkout does. */

/*
 * The name for an absolute path, "" for the top, or NULL if it lies outside or `path` is NULL.
 * Links in the repository are not followed, since a commit's may lead elsewhere.
 */
const char *checkout_name_of(const struct checkout *checkout, const char *path);

/* The way back. */
const char *checkout_path_of(const struct checkout *checkout, const char *name);

/* Takes over any text, or NULL. */
const char *checkout_keep(const struct checkout *checkout, char *text);

/* Also true for what lies in a submodule. */
bool checkout_tracks(const struct checkout *checkout, const char *name);

/* Whether it is the config, or a baseline: files that no workload reads. */
bool checkout_is_perfgates(const struct checkout *checkout, const char *name);

/* Whether a listing like `tracked` has a submodule above the name. */
bool listing_has_submodule_above(const json_t *listing, const char *name);

#endif
