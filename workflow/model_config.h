/* The config that `perfgate run MODEL [--against MODEL]` stands for. */
#ifndef PERFGATE_WORKFLOW_MODEL_CONFIG_H
#define PERFGATE_WORKFLOW_MODEL_CONFIG_H

#include "runner/config/config.h"

/*
 * As config_load(), with one benchmark for the model. `against` may be NULL. It fails where the
 * overrides leave the size of an input open, and says which to add.
 */
bool model_config_load(struct config *config, const char *model, const char *against,
                       const char *const *overrides, struct error *error);

#endif
