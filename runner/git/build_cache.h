/*
 * Finished builds, each in a folder of the cache. Any number of processes may use an entry, or one
 * may build it. An entry counts only once it is sealed, and while its files are as they were then.
 */
#ifndef PERFGATE_RUNNER_GIT_BUILD_CACHE_H
#define PERFGATE_RUNNER_GIT_BUILD_CACHE_H

#include "base/json.h"
#include "base/lock.h"
#include "runner/git/build_key.h"

struct build_entry {
    struct build_key key;
    char *folder; /* with no links; the tree goes into it as `files` */
    struct lock lock;
    bool is_sealed;
};

/*
 * Take the entry of that key, and wait if another process is building it. One that is not sealed
 * is empty, and the caller's to build. Release it even on failure.
 */
bool build_cache_take(struct build_entry *entry, struct build_key key, struct error *error);

/* `left_out` is the tree's: the entry holds only while the checkout lacks those. */
bool build_cache_seal(struct build_entry *entry, json_t *left_out, struct error *error);

/* Removes one that was not sealed. */
void build_entry_release(struct build_entry *entry);

/* Remove what killed runs left, and the entries used longest ago until the rest fit the limit. */
bool build_cache_sweep(struct error *error);

/* Append a text that changes whenever the file, or any file under the folder, does. */
void build_cache_add_state(struct buffer *out, const char *path);

#endif
