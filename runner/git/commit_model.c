#include "runner/git/commit_model.h"

#include "base/file.h"
#include "runner/git/copies.h"
#include "runner/sources/model_folder.h"

#include <stdlib.h>

struct place {
    const struct commit *commit;
    const char *config;
    struct error *error;
};

static char *find(void *context, const char *relative)
{
    const struct place *place = context;
    const struct commit *commit = place->commit;
    char *name =
        xprintf("%.*s%s", (int)(path_name(place->config) - place->config), place->config, relative);
    const char *path = NULL;
    /* A folder that is reached through a link is not listed under that name. */
    bool may_be_there = json_has(commit->files, name) || !json_has(commit->files, place->config);
    if (commit_has_same(commit, name))
        path = checkout_path_of(commit->checkout, name);
    else if (may_be_there && !place->error->kind)
        path = copies_fetch(commit, name, place->error);
    free(name);
    return path ? xstrdup(path) : NULL;
}

json_t *commit_model_list(const struct commit *commit, const char *config,
                          weights_lister *list_weights, struct error *error)
{
    return model_folder_list_from(
        &(struct folder_source){find, &(struct place){commit, config, error}, list_weights});
}

void commit_model_find_config(const struct commit *commit, json_t *entry)
{
    json_t *path = json_at(entry, "model.path");
    if (!path)
        return;
    char *config = path_join(json_string_value(path), MODEL_FOLDER_CONFIG);
    const char *name = checkout_name_of(commit->checkout, config);
    if (name && json_has(commit->files, name))
        json_string_set_nocheck(path, config);
    free(config);
}
