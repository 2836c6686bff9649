/* A wheel or an AAR, as an archive to take a few files from. Members go by their whole path. */
#ifndef PERFGATE_RUNNER_RUNTIMES_WHEEL_H
#define PERFGATE_RUNNER_RUNTIMES_WHEEL_H

#include "base/error.h"
#include "base/strings.h"

struct wheel;

/* NULL on failure. No message here names the wheel's path. */
struct wheel *wheel_open(const char *path, struct error *error);
/* One that an installer has unpacked there. */
struct wheel *wheel_open_folder(const char *path);
void wheel_close(struct wheel *wheel);

/*
 * From its .dist-info folder; `with_build` makes that of NAME_BUILD "VERSION+BUILD". The caller
 * frees it. NULL on failure.
 */
char *wheel_version(struct wheel *wheel, bool with_build, struct error *error);

/* The platforms that its tags name, parted by dots; "any" with none. The caller frees it. */
char *wheel_platforms(struct wheel *wheel);

/* Whether the text can be a version, and so safely a folder's name. */
bool wheel_is_version(const char *text);

/* Append the paths that start with `prefix`. */
void wheel_list(struct wheel *wheel, const char *prefix, string_list *paths);

bool wheel_has(struct wheel *wheel, const char *name);

/* Write a member of at most 1 GiB into the folder, or to the path. */
bool wheel_extract(struct wheel *wheel, const char *name, const char *folder, struct error *error);
bool wheel_extract_as(struct wheel *wheel, const char *name, const char *path, struct error *error);

#endif
