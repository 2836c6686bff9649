/*
 * A model that is a folder, as ONNX Runtime GenAI's are. Its genai_config.json stands for it, and
 * the other files that the runtime reads count as that file's weights.
 */
#ifndef PERFGATE_RUNNER_SOURCES_MODEL_FOLDER_H
#define PERFGATE_RUNNER_SOURCES_MODEL_FOLDER_H

#include "base/sha256.h"
#include "runner/config/plan.h"

#define MODEL_FOLDER_CONFIG "genai_config.json"

/* Whether a model's path is that of such a config. */
bool model_is_folder(const char *model);

/* The file that stands for a model: the config in such a folder, or else the path. Caller frees. */
char *model_file_at(const char *path);

/* What to call a model: by its folder, or else by its file. The caller frees it. */
char *model_name(const char *model);

/* A folder on disk, or in a commit. */
struct folder_source {
    /* A path at which the file of that relative name can be read, or NULL. The caller frees it. */
    char *(*find)(void *context, const char *name);
    void *context;
    weights_lister *list_weights; /* of one graph */
};

/*
 * As a weights_lister does: each file that the config or a graph needs, there or not, and those of
 * the tokenizer that are there. Empty if the config cannot be read.
 */
json_t *model_folder_list_from(const struct folder_source *source);
json_t *model_folder_list(const char *model, weights_lister *list_weights);

/* Whether one of the side's files is a tokenizer's config. */
bool model_folder_has_tokenizer(const json_t *side);

/* Of what `sha256sum` prints in the folder for the config and `weights`, in their names' order. */
bool model_folder_hash(const char *model, const json_t *weights, struct sha256 *digest,
                       struct error *error);

#endif
