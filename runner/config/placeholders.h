/* {model} and {threads} in a side's texts. Doubled braces keep the text: {{model}} is {model}. */
#ifndef PERFGATE_RUNNER_CONFIG_PLACEHOLDERS_H
#define PERFGATE_RUNNER_CONFIG_PLACEHOLDERS_H

#include "runner/config/config.h"

/* `model` is its path where the workload runs, or NULL. The caller frees the result. */
char *placeholders_fill(const char *written, const json_t *side, const char *model);

/* Whether the placeholder of this key is in any text of the side that gets filled in. */
bool placeholders_pass_on(const json_t *side, const char *key);

/* Fails for a placeholder that would reach the workload as it is written. */
bool placeholders_check(const struct config *config, const json_t *side, struct error *error);

#endif
