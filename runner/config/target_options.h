/* The keys of one entry of `targets`: those that all have, and those that each type brings. */
#ifndef PERFGATE_RUNNER_CONFIG_TARGET_OPTIONS_H
#define PERFGATE_RUNNER_CONFIG_TARGET_OPTIONS_H

#include "formats/option.h"
#include "runner/config/config.h"

/* The keys of all types in one table, which lasts as long as the process. */
const struct option *target_options(void);

/* Fails for a key or a value that only another type takes, and names that type. */
bool target_options_check(const struct config *config, const json_t *entry, struct error *error);

/* For a benchmark that runs an app. Fails if the entry's type cannot, and names one that can. */
bool target_options_check_app(const struct config *config, const json_t *benchmark,
                              const char *target_name, const json_t *entry, struct error *error);

#endif
