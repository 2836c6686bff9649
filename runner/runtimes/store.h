/* The runtimes added with `perfgate runtimes add`: one folder for each version. */
#ifndef PERFGATE_RUNNER_RUNTIMES_STORE_H
#define PERFGATE_RUNNER_RUNTIMES_STORE_H

#include "base/strings.h"
#include "runner/runtimes/runtime.h"

/* "" for this host, and then Android's ABIs. Ends with NULL. */
extern const char *const store_platforms[];

/* Append the versions, oldest first. */
void store_list(const struct runtime *runtime, const char *platform, string_list *versions);

/* The folder of that name among the versions. The caller frees it. */
char *store_folder(const struct runtime *runtime, const char *platform, const char *name);

/* Whether a build may be added under this name. */
bool store_is_build_name(const char *name);

/* Where that version's library is, or would be. The caller frees it. */
char *store_library_path(const struct runtime *runtime, const char *platform, const char *version);

/*
 * The version that `wanted` names, or the newest for "". The caller frees it. NULL if it was not
 * added, or if the names of builds do not tell which is the newest.
 */
char *store_find(const struct runtime *runtime, const char *platform, const char *wanted,
                 struct error *error);

/* The newest version that ends in "+BUILD", or NULL. The caller frees it. */
char *store_find_build(const struct runtime *runtime, const char *platform, const char *build);

/* Whether a file of this name belongs beside the runtime's library. */
bool store_is_companion(const struct runtime *runtime, const char *name);

/* The runtime whose library a wheel or an AAR holds, or else the one that its path suggests. */
const struct runtime *store_runtime_in(const char *path);

/* From every platform that has it. */
bool store_remove(const struct runtime *runtime, const char *version, struct error *error);

/* Fails for a version that perfgate cannot drive. */
bool store_check_version(const struct runtime *runtime, const char *version, struct error *error);

/*
 * Take the libraries from a wheel on disk, or from the one that pip fetches ("" for the newest
 * version known to work). Returns the version added, which the caller frees, or NULL.
 */
char *store_add_wheel(const struct runtime *runtime, const char *path, struct error *error);
char *store_add_with_pip(const struct runtime *runtime, const char *version, struct error *error);

#endif
