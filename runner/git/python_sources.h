/* Python packages that were installed from a folder, as with `pip install .` or `pip install -e .`.
 */
#ifndef PERFGATE_RUNNER_GIT_PYTHON_SOURCES_H
#define PERFGATE_RUNNER_GIT_PYTHON_SOURCES_H

#include "base/json.h"
#include "base/strings.h"

/*
 * Append the folders that hold their sources, for each Python on the side's PATH or named in
 * its command, which runs in `folder`.
 */
void python_sources_list(const json_t *side, const char *folder, string_list *folders);

#endif
