/* A config as YAML again, with its overrides in it. */
#ifndef PERFGATE_RUNNER_CONFIG_CONFIG_TEXT_H
#define PERFGATE_RUNNER_CONFIG_CONFIG_TEXT_H

#include "runner/config/config.h"

/*
 * `way_back` leads from the folder that will hold the text to the config's own, and goes before
 * each relative path. It is empty or ends with a slash. Variables stay as they were written.
 */
bool config_add_text(struct buffer *out, const struct config *config, const char *way_back,
                     struct error *error);

#endif
