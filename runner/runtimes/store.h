/* The runtimes that were fetched or added: one folder for each version. */
#ifndef PERFGATE_RUNNER_RUNTIMES_STORE_H
#define PERFGATE_RUNNER_RUNTIMES_STORE_H

#include "base/strings.h"
#include "runner/runtimes/platform.h"
#include "runner/runtimes/runtime.h"

/* "" for this host, then Android's ABIs, then families of boards (platform.h). Ends with NULL. */
extern const char *const store_platforms[];

/*
 * Mark the version in a folder as one that a run fetched because its config named it, or take that
 * mark off. It is never taken as the newest, so one config's choice does not change what another
 * runs.
 */
bool store_mark(const char *folder, bool only_by_name, struct error *error);

/* Of the versions for a board's family, only those count that its glibc can load. */
bool store_has(const struct runtime *runtime, const char *platform, const char *version);

/* Append the versions, oldest first. */
void store_list(const struct runtime *runtime, const char *platform, string_list *versions);

void store_sort_versions(string_list *versions);

/* The name in the package index; a build is a package of another name. The caller frees it. */
char *store_project(const struct runtime_package *package, const char *version);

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

/* From every platform that has it. */
bool store_remove(const struct runtime *runtime, const char *version, struct error *error);

/* Fails for a version that perfgate cannot drive. */
bool store_check_version(const struct runtime *runtime, const char *version, struct error *error);

/* Whether it is newer than those tested; and a sentence that says so, to be freed, or else NULL. */
bool store_is_untested(const struct runtime *runtime, const char *version);
char *store_untested_warning(const struct runtime *runtime, const char *version);

/* By renaming, so that a name always stands for a whole version. What was there becomes COPY.old.
 */
bool store_put_in_place(const char *copy, const char *place, struct error *error);

#endif
