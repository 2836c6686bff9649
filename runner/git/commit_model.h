/* A model that is a folder, as a commit has it. */
#ifndef PERFGATE_RUNNER_GIT_COMMIT_MODEL_H
#define PERFGATE_RUNNER_GIT_COMMIT_MODEL_H

#include "runner/config/plan.h"
#include "runner/git/commit.h"

/* What model_folder_list() would give there. `config` is the commit's name for the model's. */
json_t *commit_model_list(const struct commit *commit, const char *config,
                          weights_lister *list_weights, struct error *error);

/* Point an entry's model at its config, where only the commit has that folder. */
void commit_model_find_config(const struct commit *commit, json_t *entry);

#endif
