#include "runner/probe/llama_layout.h"

#include <string.h>

/*
 * A layout spells llama_context_params, one letter for each field, as far as the last that is set.
 * Capitals are set, and spaces mean nothing.
 */
static const struct field {
    char letter;
    uint8_t size;
    bool varies;
    int64_t usual;
} fields[] = {
    {'C', 4, false, 512},            /* n_ctx */
    {'B', 4, false, 2048},           /* n_batch */
    {'U', 4, false, 512},            /* n_ubatch */
    {'T', 4, false, 4},              /* n_threads and n_threads_batch */
    {'F', 4, false, -1},             /* flash_attn_type */
    {'W', sizeof(void *), false, 0}, /* cb_eval */
    {'D', sizeof(void *), false, 0}, /* cb_eval_user_data */
    {'K', 4, false, 1},              /* type_k and type_v */
    {'A', 1, false, false},          /* flash_attn */
    {'S', 1, false, true},           /* swa_full */
    {'0', 4, false, 0},
    {'1', 4, false, 1},
    {'-', 4, false, -1},
    {'m', 4, false, INT32_MIN + 0x3f800000}, /* the float -1 */
    {'?', 4, true, 0},
    {'p', sizeof(void *), false, 0},
    {'n', 1, false, false},
    {'y', 1, false, true},
};

static const char *const layouts[] = {
    "CBU1    TT  ---  00m???0m WD KK  pp nyAyyS", /* b5649 to b6191 */
    "CBU1    TT  ---F 00m???0m WD KK  pp nyyyS",  /* b6327 to b9084 */
    "CBU10   TT 0---F 00m???0m WD KK  pp nyyyS",  /* b9204 */
    "CBU100  TT 0---F 00m???0m WD KK  pp nyyyS",  /* b9769 to b10256 */
    "CBU1001 TT 0---F 00m???0m WD KK  pp nyyyS",
    "CBU1001 TT 0---F 00m???0  WD KKp0 pp nyyyS", /* 1.0 */
};

/* llama_model_params starts alike in all of them. */
struct model_start {
    void *const *devices;
    const void *overrides;
    int32_t gpu_layers, split_mode;
};

/* Moves `offset` to the start of that field. NULL for a space. */
static const struct field *place(char letter, size_t *offset)
{
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i].letter == letter) {
            *offset += (fields[i].size - *offset % fields[i].size) % fields[i].size;
            return &fields[i];
        }
    }
    return NULL;
}

/* Here and below, a value's first bytes are its lowest, as on every machine that perfgate knows. */
static bool matches(const char *layout, const struct llama_parameters *defaults)
{
    for (size_t offset = 0; *layout; layout++) {
        const struct field *field = place(*layout, &offset);
        if (field && !field->varies &&
            memcmp(defaults->bytes + offset, &field->usual, field->size) != 0)
            return false;
        offset += field ? field->size : 0;
    }
    return true;
}

static int64_t wished(const struct llama_wishes *wishes, const struct field *field)
{
    switch (field->letter) {
    case 'C':
        return setting_number("context");
    case 'B':
    case 'U':
        return setting_number("batch_size") > 0 ? setting_number("batch_size") : field->usual;
    case 'T':
        return setting_number("threads");
    case 'F':
    case 'A':
        return setting_is_on("flash_attention") ? setting_number("flash_attention") : field->usual;
    case 'W':
        return (intptr_t)wishes->watcher;
    case 'D':
        return (intptr_t)wishes->watcher_data;
    case 'K':
        return wishes->cache_type;
    case 'S':
        /* llama.cpp's own programs keep only the window of a layer that has one. */
        return false;
    default:
        return field->usual;
    }
}

static void fill(const char *layout, const struct llama_wishes *wishes,
                 struct llama_parameters *parameters)
{
    for (size_t offset = 0; *layout; layout++) {
        const struct field *field = place(*layout, &offset);
        if (field && !field->varies)
            memcpy(parameters->bytes + offset, &(int64_t){wished(wishes, field)}, field->size);
        offset += field ? field->size : 0;
    }
}

static bool fill_model(struct llama_parameters *parameters)
{
    enum { SPLIT_BY_LAYER = 1, ALL_LAYERS = 999 };
    /* Given any GPU, llama.cpp sends it a prompt's large products even with no layers there. */
    static void *const no_devices[] = {NULL};
    struct model_start start;
    memcpy(&start, parameters->bytes, sizeof start);
    if (start.devices || start.overrides || start.split_mode != SPLIT_BY_LAYER ||
        (start.gpu_layers != 0 && start.gpu_layers != -1 && start.gpu_layers != ALL_LAYERS))
        return false;
    start.gpu_layers = (int32_t)setting_number("gpu_layers");
    start.devices = start.gpu_layers > 0 ? NULL : no_devices;
    memcpy(parameters->bytes, &start, sizeof start);
    return true;
}

static bool refuse(const char *name, struct error *error)
{
    return fail_system(
        error,
        "'%s'%s%s has a layout of %s that perfgate does not know, and a guess "
        "could time the wrong thing; use a build from " LLAMA_KNOWN_BUILDS
        ", or a newer perfgate, or time its llama-bench with 'command:' in the config",
        setting_text("library"), llama.llama_version ? " of version " : "",
        llama.llama_version ? llama.llama_version() : "", name);
}

bool llama_layout_fill(const struct llama_wishes *wishes, struct llama_parameters *of_model,
                       struct llama_parameters *of_context, struct error *error)
{
    *of_model = llama.llama_model_default_params();
    *of_context = llama.llama_context_default_params();
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        if (matches(layouts[i], of_context)) {
            fill(layouts[i], wishes, of_context);
            return fill_model(of_model) || refuse("llama_model_params", error);
        }
    }
    return refuse("llama_context_params", error);
}
