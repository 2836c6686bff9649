#include "runner/runtimes/genai.h"

#include "base/file.h"
#include "runner/config/sides.h"
#include "runner/runtimes/language.h"
#include "runner/runtimes/library.h"
#include "runner/runtimes/onnxruntime.h"
#include "runner/runtimes/session_options.h"
#include "runner/runtimes/weights.h"
#include "runner/sources/model_folder.h"

#include <stdlib.h>
#include <strings.h>

enum { MOST_LAYERS = 4096 };

static const struct runtime_package package = {
    .name = "onnxruntime-genai-core",
    .oldest = "0.15.1",
    .newest = "0.18.0",
    .library = "libonnxruntime-genai.so",
    .in_wheel = "libonnxruntime-genai.so",
    .companions = (const char *const[]){NULL},
    .on_android = "the wheels are for Linux, so set library to an Android build of "
                  "libonnxruntime-genai.so",
};

json_t *genai_onnxruntime_side(const json_t *side)
{
    if (!runtime_takes(runtime_of(side), "onnxruntime"))
        return NULL;
    const json_t *chosen = json_object_get(side, "onnxruntime");
    json_t *own = json_object();
    json_set_text(own, "runtime", onnxruntime_runtime.name);
    json_object_set(own, "runtime_version", json_object_get(chosen, "version"));
    json_copy_member(own, chosen, "library");
    json_copy_member(own, side, "git");
    json_copy_member(own, side, "delegate");
    json_copy_member(own, side, "session_options");
    return own;
}

static bool check(const struct config *config, const json_t *side, struct error *error)
{
    const json_t *model = json_object_get(side, "model"),
                 *chosen = json_object_get(side, "onnxruntime"),
                 *options = json_object_get(side, "session_options");
    if (!model_is_folder(json_text(model, "path")))
        return config_fail(
            config, model, error,
            "a model of onnxruntime-genai is a folder that holds " MODEL_FOLDER_CONFIG
            "; set model.path to such a folder on disk");
    if (json_has(chosen, "version") && json_has(chosen, "library"))
        return config_fail(
            config, chosen, error,
            "library and version each choose the ONNX Runtime; keep only one of them");
    if (json_has(options, "execution_mode") || json_has(options, "session.execution_mode"))
        return config_fail(config, options, error,
                           "onnxruntime-genai cannot set execution_mode; remove it");
    if (json_has(side, "provider_options") && strcmp(side_delegate(side), "none") == 0)
        return config_fail(config, json_object_get(side, "provider_options"), error,
                           "the CPU takes no provider_options; set a delegate, or remove them");
    return session_options_check(config, side, error);
}

static char *name_build(const json_t *description)
{
    return json_has(description, "runtime_version")
               ? xstrdup(json_text(description, "runtime_version"))
               : xprintf("build %.8s", json_text(description, "library_sha256"));
}

/* Either library changes the speed, so the version and the hash are of both. */
static void describe_pair(json_t *description, const json_t *below)
{
    char *upper = name_build(description), *lower = name_build(below),
         *hashes = xprintf("%s%s", json_text(description, "library_sha256"),
                           json_text(below, "library_sha256"));
    json_set_format(description, "runtime_version", "%s with onnxruntime %s", upper, lower);
    json_set_text(description, "library_sha256", sha256_of(span_of(hashes)).hex);
    const char *own = json_text(description, "untested_runtime");
    if (json_has(below, "untested_runtime"))
        json_set_format(description, "untested_runtime", "%s%s%s", own, *own ? "; " : "",
                        json_text(below, "untested_runtime"));
    free(hashes);
    free(lower);
    free(upper);
}

/* The probe gets `library` twice: first GenAI's, and then ONNX Runtime's. */
static bool set_libraries(struct workload *workload, struct error *error)
{
    json_t *side = genai_onnxruntime_side(workload->side);
    struct workload below = {.side = side,
                             .runtime = &onnxruntime_runtime,
                             .device = workload->device,
                             .description = json_object()};
    bool is_set = library_configure(workload, false, error) &&
                  library_configure(&below, strcmp(side_delegate(side), "none") != 0, error) &&
                  session_options_configure(&below, error);
    if (is_set) {
        buffer_add_text(&workload->orders, buffer_text(&below.orders));
        buffer_add_text(&workload->identity, buffer_text(&below.identity));
        for (size_t i = 0; i < below.library_folders.count; i++)
            strings_add(&workload->library_folders, below.library_folders.items[i]);
        describe_pair(workload->description, below.description);
    }
    workload_release(&below);
    json_decref(side);
    return is_set;
}

/* A case is named by its delegate, so the model's config may not choose another unseen. */
static bool set_provider(struct workload *workload, const json_t *config, struct error *error)
{
    const json_t *asked = json_at(config, "model.decoder.session_options.provider_options");
    const char *own = json_object_iter_key(json_object_iter(json_array_get(asked, 0)));
    if (own && strncasecmp(own, "cpu", 3) != 0 && !json_has(workload->side, "delegate"))
        return fail_input(error,
                          "the model's config asks for the provider %s; say which provider should "
                          "run the model, by setting delegate to one of: %s",
                          own, workload->runtime->delegates);
    onnxruntime_set_provider(workload);
    return true;
}

/* The length at which these models change their rotary factors, and compute all tokens again. */
static int length_of_restart(const json_t *model)
{
    if (json_text_is(model, "type", "phi3") || json_text_is(model, "type", "phimoe"))
        return 4097;
    return json_text_is(model, "type", "phi3small") ? 8193 : 0;
}

static bool check_one_pass(const json_t *side, const json_t *config, struct error *error)
{
    const json_t *model = json_object_get(config, "model");
    int depth = language_depth(side), restart = length_of_restart(model);
    if (json_has(model, "draft") ||
        json_number_value(json_at(config, "speculative.ngram_size")) > 0)
        return fail_input(error, "the model decodes speculatively, so one step is not one token "
                                 "and cannot be timed as one; remove draft or ngram_size from this "
                                 "file, or time your own program with 'command:' in the config");
    if (json_number_value(json_at(config, "search.num_beams")) > 1 ||
        json_number_value(json_at(config, "search.batch_size")) > 1)
        return fail_input(
            error, "the model generates several sequences at once; set num_beams and batch_size to "
                   "1 in this file, or time your own program with 'command:' in the config");
    return (depth + 1 != restart && depth + language_prompt_tokens(side) != restart) ||
           fail_input(error,
                      "at token %d of this model the runtime computes the whole sequence again, "
                      "which would be timed as one step; change depth by one",
                      restart);
}

static bool set_context(struct workload *workload, const json_t *model, struct error *error)
{
    const json_t *side = workload->side;
    int most = json_int_or(model, "context_length", 0), context = language_context(side);
    if (most <= 0)
        return fail_input(error, "this file has no model.context_length; export the model again");
    if (language_depth(side) + language_prompt_tokens(side) >= most)
        return fail_input(error,
                          "the model's context of %d tokens cannot hold a depth of %d, a prompt of "
                          "%d and the answer's first token; lower depth or prompt_tokens",
                          most, language_depth(side), language_prompt_tokens(side));
    if (json_has(side, "context") && context > most)
        return fail_input(error, "the model's context is %d tokens at most, not %d; lower context",
                          most, context);
    workload_set_number(workload, "max_length", MIN(context, most));
    json_set_whole(json_object_get(workload->description, "language"), "context",
                   MIN(context, most));
    return true;
}

static void set_vocabulary(struct workload *workload, const json_t *model)
{
    const json_t *ends = json_object_get(model, "eos_token_id");
    workload_set_number(workload, "vocabulary", json_int_or(model, "vocab_size", 0));
    workload_set_number(workload, "special_token", json_int_or(model, "pad_token_id", 0));
    workload_set_number(workload, "special_token", json_int_or(model, "eos_token_id", 0));
    for (size_t i = 0; i < json_array_size(ends); i++)
        workload_set_number(workload, "special_token", json_number_value(json_array_get(ends, i)));
    if (model_folder_has_tokenizer(workload->side))
        workload_set(workload, "has_tokenizer", "1");
}

/* Each as the text before and after a layer's number. */
static void set_cache_outputs(struct workload *workload, const json_t *decoder)
{
    static const char *const names[][2] = {{"present_key_names", "present.%d.key"},
                                           {"present_value_names", "present.%d.value"},
                                           {"present_names", ""}};
    const json_t *outputs = json_object_get(decoder, "outputs");
    workload_set_number(workload, "layers",
                        MIN(json_int_or(decoder, "num_hidden_layers", 0), MOST_LAYERS));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *name = json_has(outputs, names[i][0]) ? json_text(outputs, names[i][0])
                                                          : names[i][1],
                   *number = strstr(name, "%d");
        char *before = number ? xstrndup(name, (size_t)(number - name)) : NULL;
        if (before)
            workload_set_named(workload, "cache_output", before, number + 2);
        free(before);
    }
}

static bool follow_config(struct workload *workload, const json_t *config, struct error *error)
{
    const json_t *model = json_object_get(config, "model");
    if (!set_context(workload, model, error) || !check_one_pass(workload->side, config, error) ||
        !set_provider(workload, config, error))
        return error_add_place(error, "%s", workload->model);
    set_vocabulary(workload, model);
    set_cache_outputs(workload, json_object_get(model, "decoder"));
    if (json_number_value(json_at(config, "search.chunk_size")) > 0)
        workload_set(workload, "chunks_prompts", "1");
    return true;
}

/* The graph that is kept with the results, and to which the profile's operators belong. */
static void point_at_decoder(struct workload *workload, const json_t *config)
{
    char *folder = path_parent(workload->model);
    free(workload->model);
    workload->model = path_join(folder, json_text(json_at(config, "model.decoder"), "filename"));
    free(folder);
}

static bool configure(struct workload *workload, struct error *error)
{
    json_t *config = json_read_file(workload->model, error);
    bool ready = config && follow_config(workload, config, error) &&
                 set_libraries(workload, error) && weights_deliver(workload, NULL, error) &&
                 own_profile_init(&workload->profile, workload->device, ".profile.json", error);
    if (ready) {
        char *folder = path_parent(workload->model_there);
        workload_set(workload, "model", folder);
        workload_set_number(workload, "model_bytes",
                            json_number_value(json_at(workload->description, "model.size_bytes")));
        workload_set_number(workload, "threads", side_threads(workload->side));
        point_at_decoder(workload, config);
        free(folder);
    }
    json_decref(config);
    return ready;
}

const struct runtime genai_runtime = {
    .name = "onnxruntime-genai",
    .required_key = "model",
    .keys = "weights library runtime_version onnxruntime delegate provider_options "
            "session_options " LANGUAGE_KEYS,
    .delegates = "none openvino qnn gpu",
    .default_delegate = "none",
    .default_threads = 1,
    .stays_loaded = true,
    .shows_operators = true,
    .runs_language_models = true,
    .package = &package,
    .check = check,
    .configure = configure,
};
