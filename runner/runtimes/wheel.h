/* A wheel or an AAR, as an archive to take a few files from. Members go by their whole path. */
#ifndef PERFGATE_RUNNER_RUNTIMES_WHEEL_H
#define PERFGATE_RUNNER_RUNTIMES_WHEEL_H

#include "base/error.h"
#include "base/strings.h"

struct wheel {
    struct zip *archive; /* NULL for a folder */
    const char *folder;  /* borrowed */
    string_list members;
};

/* Close it even on failure. No message here names the wheel's path. */
bool wheel_open(struct wheel *wheel, const char *path, struct error *error);
/* The same, or the folder in which an installer has unpacked one. */
bool wheel_open_download(struct wheel *wheel, const char *path, struct error *error);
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

/* Write a member of at most 1 GiB into the folder, or to the path. */
bool wheel_extract(struct wheel *wheel, const char *name, const char *folder, struct error *error);
bool wheel_extract_as(struct wheel *wheel, const char *name, const char *path, struct error *error);

#endif
