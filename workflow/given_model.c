#include "workflow/given_model.h"

#include "analyzers/detectors/placement_family.h"
#include "analyzers/models/model.h"
#include "base/file.h"
#include "base/text.h"
#include "runner/runtimes/language.h"
#include "runner/sources/model_folder.h"

#include <stdlib.h>
#include <unistd.h>

static bool has_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot && text_same_word(dot, suffix);
}

bool given_model_is_at(const char *path)
{
    static const char *const foreign[] = {".pt",   ".pth",      ".pt2",   ".ckpt", ".safetensors",
                                          ".h5",   ".keras",    ".pb",    ".bin",  ".mlmodel",
                                          ".task", ".litertlm", ".engine"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        if (has_suffix(path, foreign[i]))
            return true;
    }
    return folder_exists(path) || model_is_folder(path) || model_is_at(path);
}

char *given_model_graph_file(const char *path, struct error *error)
{
    char *file = model_file_at(path);
    if (!model_is_folder(file))
        return file;
    json_t *config = json_read_file(file, error);
    const char *name = json_text(json_at(config, "model.decoder"), "filename");
    char *folder = path_parent(file), *decoder = *name ? path_join(folder, name) : NULL;
    if (!decoder)
        fail_input(error, "%s names no model.decoder.filename; give one of its .onnx files", file);
    json_decref(config);
    free(folder);
    free(file);
    return decoder;
}

static char *name_of(const char *file)
{
    enum { LONGEST_NAME = 150 };
    char *whole = model_name(file), *dot = strrchr(whole, '.');
    if (dot && dot > whole && !model_is_folder(file))
        *dot = '\0';
    struct buffer name = {0};
    for (struct span rest = span_of(whole); rest.length > 0 && name.length < LONGEST_NAME;) {
        size_t length = strchr("\t\n", *rest.data) ? 0 : text_printable_length(rest);
        buffer_add(&name, length ? rest.data : "_", MAX(length, 1));
        span_skip(&rest, MAX(length, 1));
    }
    free(whole);
    return buffer_detach(&name);
}

/* A model that was compiled for an NPU or a microcontroller cannot run on a host. */
static const struct runtime *runtime_for(const json_t *graph)
{
    const char *delegate = placement_delegate_in(graph);
    if (*delegate && strcmp(delegate, "xnnpack") != 0)
        return &static_runtime;
    /* A GGUF file may also hold only an adapter, an image encoder or a vocabulary. */
    if (json_has(graph, "layers") && json_number(graph, "parameters") > 0)
        return runtime_for_file(".gguf");
    return json_text_is(graph, "format", "tflite") ? &litert_runtime
           : json_text_is(graph, "format", "pte")  ? &executorch_runtime
           : json_text_is(graph, "format", "onnx") ? &onnxruntime_runtime
                                                   : &static_runtime;
}

/* One thread is the steadiest, but a large model would take minutes over it. */
static void suit_language_model(struct given_model *model)
{
    enum { LARGE_PARAMETERS = 500000000, MOST_THREADS = 4, SHORT_PROMPT = 32 };
    /* An ONNX file does not count its parameters. Most have about a byte for each. */
    bool is_large = json_number_or(model->graph, "parameters",
                                   json_number(model->graph, "size_bytes")) > LARGE_PARAMETERS;
    /* Half of a laptop's CPUs are often slower ones, or second threads of a core. */
    long cores = MAX(sysconf(_SC_NPROCESSORS_ONLN) / 2, 1);
    model->threads = is_large ? (int)MIN(cores, MOST_THREADS) : 1;
    model->prompt_tokens = is_large ? SHORT_PROMPT : language_prompt_tokens(NULL);
}

/* Its files are checked with the plan, and not every kind of folder has one decoder. */
static bool read_folder(struct given_model *model, struct error *error)
{
    json_t *config = json_read_file(model->file, error);
    char *decoder = config ? given_model_graph_file(model->file, &(struct error){0}) : NULL;
    model->graph = decoder ? model_read_file(decoder, &(struct error){0}) : NULL;
    free(decoder);
    json_decref(config);
    return !error->kind;
}

static bool read_file(struct given_model *model, struct error *error)
{
    if (folder_exists(model->file))
        return fail_input(error,
                          "'%s' is a folder with no " MODEL_FOLDER_CONFIG
                          "; name the model's file inside the folder",
                          model->file);
    if (has_suffix(model->file, ".ort") && file_exists(model->file))
        return true;
    model->graph = model_read_file(model->file, error);
    if (!model->graph)
        return false;
    model->runtime = runtime_for(model->graph);
    return !json_text_is(model->graph, "format", "ptd") ||
           fail_input(error, "%s: it holds only weights; give the .pte that was saved with it",
                      model->file);
}

bool given_model_read(struct given_model *model, const char *path, struct error *error)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    *model = (struct given_model){.path = xstrndup(path, length)};
    model->file = model_file_at(model->path);
    model->name = name_of(model->file);
    model->runtime = runtime_for_file(model->file);
    if (!(model_is_folder(model->file) ? read_folder : read_file)(model, error))
        return false;
    if (model->runtime->runs_language_models)
        suit_language_model(model);
    return true;
}

void given_model_release(struct given_model *model)
{
    free(model->path);
    free(model->file);
    free(model->name);
    json_decref(model->graph);
    *model = (struct given_model){0};
}

/* A batch of one is the usual on a device. Any other guess would time the wrong work. */
static bool is_open(const json_t *shape, size_t dimension)
{
    return dimension > 0 && json_number_value(json_array_get(shape, dimension)) < 0;
}

bool input_needs_size(const json_t *input)
{
    const json_t *shape = json_object_get(input, "shape");
    bool needs = false;
    for (size_t i = 0; i < json_array_size(shape); i++)
        needs |= is_open(shape, i);
    return needs;
}

void input_add_shape(struct buffer *out, const json_t *input)
{
    const json_t *shape = json_object_get(input, "shape");
    buffer_add_char(out, '[');
    for (size_t i = 0; i < json_array_size(shape); i++) {
        buffer_add_text(out, i ? ", " : "");
        if (is_open(shape, i))
            buffer_add_text(out, OPEN_SIZE);
        else
            buffer_printf(out, "%.0f", MAX(json_number_value(json_array_get(shape, i)), 1));
    }
    buffer_add_char(out, ']');
}
