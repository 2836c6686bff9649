/* The numbers by which a GGUF file names how its weights are stored. */
#ifndef PERFGATE_ANALYZERS_MODELS_GGUF_TYPES_H
#define PERFGATE_ANALYZERS_MODELS_GGUF_TYPES_H

#include <stdint.h>

struct gguf_type {
    const char *name;
    uint32_t block_elements, block_bytes;
};

/* Of one tensor. NULL if it is unknown. */
const struct gguf_type *gguf_type_of(uint64_t code);

/* The recipe that chose each tensor's type, such as "Q4_K_M". NULL if it is unknown. */
const char *gguf_recipe_name(uint64_t file_type);

#endif
