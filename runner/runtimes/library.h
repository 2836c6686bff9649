/* The shared library that the probe loads for a side: the user's own, or one that was added. */
#ifndef PERFGATE_RUNNER_RUNTIMES_LIBRARY_H
#define PERFGATE_RUNNER_RUNTIMES_LIBRARY_H

#include "base/sha256.h"
#include "runner/launch/workload.h"

/* The version that a side means among those added for a platform. The caller frees it, or NULL. */
char *library_find_version(const json_t *side, const char *platform, struct error *error);

/* Whether the host has the side's runtime, and the device can load that. */
bool library_of_host_suits(const json_t *side, const struct device *device);

/* Append the library that the side means on the device, and what it loads beside it. */
void library_list_files(const json_t *side, const struct device *device, string_list *files);

/*
 * Take a library of the host's to the device, with the files beside it that it needs or that match
 * the patterns `companions` (or NULL), and give it to the probe as the setting `key`.
 */
bool library_deliver(struct workload *workload, const char *key, const char *library,
                     const char *const *companions, struct sha256 *digest, struct error *error);

/* Whether the path is the side's `library`, and a folder that may stand for it. */
bool library_is_build_folder(const json_t *side, const json_t *path);

/* Find what is wrong with the build that the side's `library` names, if it names one. */
bool library_check_build(const json_t *side, bool is_for_host, struct error *error);

/* Choose it for the device, take it there, with its companions if asked, and order it loaded. */
bool library_configure(struct workload *workload, bool with_companions, struct error *error);

/* Whether the text, with its NUL, stands in a library that was configured. */
bool library_holds_string(const struct workload *workload, const char *text);

#endif
