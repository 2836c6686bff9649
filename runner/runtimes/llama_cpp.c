/* llama.cpp through the user's own libllama. Its one delegate is whatever GPU or NPU it finds. */
#include "runner/config/sides.h"
#include "runner/runtimes/language.h"
#include "runner/runtimes/library.h"

#include <stdlib.h>

static const struct runtime_package package = {
    .name = "llama.cpp",
    .oldest = "b5649",
    .newest = "b9222",
    .library = "libllama.so",
    .comes_as_build = true,
    .on_android = "add a build for Android with 'perfgate runtimes add llama.cpp PATH'",
};

static const char *cache_type(const json_t *side)
{
    return json_has(side, "cache_type") ? json_text(side, "cache_type") : "f16";
}

static bool quantises_cache(const json_t *side)
{
    return strchr(cache_type(side), 'q') != NULL;
}

static bool check(const struct config *config, const json_t *side, struct error *error)
{
    if (json_has(side, "gpu_layers") && !json_has(side, "delegate"))
        return config_fail(config, json_object_get(side, "gpu_layers"), error,
                           "gpu_layers has no effect without a delegate, since every layer stays "
                           "on the CPU; add delegate: gpu");
    return !quantises_cache(side) || !json_is_false(json_object_get(side, "flash_attention")) ||
           config_fail(config, json_object_get(side, "cache_type"), error,
                       "llama.cpp needs flash attention for a cache in %s; remove flash_attention: "
                       "false, or remove cache_type",
                       cache_type(side));
}

static void set_number(struct workload *workload, const char *key, int value)
{
    workload_set_number(workload, key, value);
    buffer_printf(&workload->identity, "%s=%d;", key, value);
}

static bool set_saved_cache(struct workload *workload, struct error *error)
{
    char *path = own_profile_scratch_file(&workload->profile, workload->device, error);
    if (path)
        workload_set(workload, "saved_cache", path);
    free(path);
    return !error->kind;
}

static bool configure(struct workload *workload, struct error *error)
{
    enum { ALL_LAYERS = 999 };
    const json_t *side = workload->side;
    workload_set(workload, "model", workload->model_there);
    workload_set_number(workload, "threads", side_threads(side));
    workload_set(workload, "cache_type", cache_type(side));
    buffer_printf(&workload->identity, "cache_type=%s;", cache_type(side));
    if (json_has(side, "flash_attention") || quantises_cache(side))
        set_number(workload, "flash_attention",
                   json_flag(side, "flash_attention") || quantises_cache(side));
    set_number(workload, "batch_size", json_int_or(side, "batch_size", 0));
    set_number(workload, "gpu_layers",
               json_text_is(side, "delegate", "gpu") ? json_int_or(side, "gpu_layers", ALL_LAYERS)
                                                     : 0);
    return library_configure(workload, true, error) &&
           (language_depth(side) == 0 || set_saved_cache(workload, error));
}

const struct runtime llama_cpp_runtime = {
    .name = "llama.cpp",
    .required_key = "model",
    .model_suffixes = ".gguf",
    .keys = "library runtime_version delegate seed cache_type flash_attention batch_size "
            "gpu_layers " LANGUAGE_KEYS,
    .delegates = "none gpu",
    .default_delegate = "none",
    .default_threads = 1,
    .stays_loaded = true,
    .shows_operators = true,
    .runs_language_models = true,
    .package = &package,
    .check = check,
    .configure = configure,
};
