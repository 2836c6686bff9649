/*
 * A board's maker installs its runtime and its delegate there. So on a remote target, a runtime
 * that `uses_device_files` takes its `library` and its `delegate_library` for the device's own if
 * the path is in a system's folder of libraries, or if it is absolute and the host has no such
 * file.
 */
#ifndef PERFGATE_RUNNER_SOURCES_DEVICE_FILES_H
#define PERFGATE_RUNNER_SOURCES_DEVICE_FILES_H

#include "runner/config/config.h"

/* Whether that value of the side would be one, if its target is remote and the host lacks it. */
bool device_file_may_be(const struct config *config, const json_t *side, const json_t *path);

/* Whether it is one, on a remote target and once the side's files have been checked. */
bool device_file_is_at(const char *path);

#endif
