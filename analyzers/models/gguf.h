/* What a run needs to know of a GGUF model before its runtime loads it. */
#ifndef PERFGATE_ANALYZERS_MODELS_GGUF_H
#define PERFGATE_ANALYZERS_MODELS_GGUF_H

#include "base/json.h"

/* The names of a split model's further parts, as keys. Empty for any other file. */
json_t *gguf_list_parts(const char *path);

/* Fails if the file is a GGUF model, by its content or its name, and cannot be read. */
bool gguf_check(const char *path, struct error *error);

#endif
