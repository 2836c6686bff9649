/* A model that is named on the command line, and what would run it. */
#ifndef PERFGATE_WORKFLOW_GIVEN_MODEL_H
#define PERFGATE_WORKFLOW_GIVEN_MODEL_H

#include "runner/config/options.h"
#include "runner/runtimes/runtime.h"

struct given_model {
    char *path;    /* as it was typed, but with no slash at the end */
    char *file;    /* the same, or a folder's genai_config.json */
    char *name;    /* for its benchmark */
    json_t *graph; /* of a folder, its decoder's; NULL if only the runtime can read it */
    const struct runtime *runtime;
    int threads, prompt_tokens; /* that suit a language model of its size; else 0 */
};

/* Whether the path is meant as a model and not as a config, be it a broken or a foreign one. */
bool given_model_is_at(const char *path);

/* Release the model even on failure. */
bool given_model_read(struct given_model *model, const char *path, struct error *error);
void given_model_release(struct given_model *model);

/* The decoder of a GenAI folder, or else the path itself. The caller frees it. NULL on failure. */
char *given_model_graph_file(const char *path, struct error *error);

/* Whether one of a graph's inputs has a dynamic dimension that only the user can choose. */
bool input_needs_size(const json_t *input);

/* Append its shape as "[1, SIZE, 8]". */
void input_add_shape(struct buffer *out, const json_t *input);

#endif
