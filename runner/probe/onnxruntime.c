/*
 * The ONNX Runtime back end. Its profiler keeps every event in memory until it ends, which would
 * read as a leak, so a traced launch has no operators and the profile comes from another launch.
 */
#include "base/file.h"
#include "runner/probe/backend.h"
#include "runner/probe/feed.h"
#include "runner/probe/inner.h"
#include "runner/probe/onnxruntime_api.h"
#include "runner/probe/runtime_memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct values {
    size_t count;
    char **names;
    void **items;
};

struct session {
    void *environment, *options, *allocator, *handle;
    struct values inputs, outputs;
    struct model_input *described;
    int *input_types;
};

static struct ort_status *append_provider(const struct session *session, const char *provider)
{
    VECTOR(const char *) keys = {0}, values = {0};
    const struct setting *option;
    for (size_t at = 0; (option = settings_next("provider_option", &at));) {
        *vector_push(&keys) = option->values[0];
        *vector_push(&values) = option->values[1];
    }
    /* NNAPI has a function of its own. Without it, the general one words the refusal. */
    struct ort_status *status =
        strcmp(provider, "NNAPI") == 0 && ort.AppendNnapi
            ? ort.AppendNnapi(session->options,
                              values.count ? (uint32_t)strtoul(values.items[0], NULL, 0) : 0)
            : ort.SessionOptionsAppendExecutionProvider(session->options, provider, keys.items,
                                                        values.items, keys.count);
    free(keys.items);
    free(values.items);
    return status;
}

static bool add_provider(const struct session *session, struct error *error)
{
    const char *provider = setting_text("provider");
    struct error refusal = {0};
    if (!*provider || ort_check(append_provider(session, provider), "take the provider", &refusal))
        return true;
    if (strstr(refusal.message, "not supported in this build") ||
        strstr(refusal.message, "Unknown provider name"))
        return fail_system(error,
                           "this build of ONNX Runtime has no %s provider; set delegate: none, or "
                           "name a build that has it under 'library:'",
                           provider);
    return fail_system(error, "%s\ncheck provider_options, and that %s can run on this device",
                       refusal.message, provider);
}

/* With its folder missing, the runtime would write nothing and report no failure. */
static bool enable_profile(const struct session *session, const char *path, struct error *error)
{
    char *folder = path_parent(path);
    bool enabled =
        folder_create(folder, error) &&
        ort_check(ort.EnableProfiling(session->options, path), "start its profiler", error);
    free(folder);
    return enabled;
}

static struct ort_status *call_setters(const struct session *session)
{
    const struct {
        const char *key;
        struct ort_status *(*set)(void *options, int value);
        struct ort_status *(*disable)(void *options); /* for what is on unless the value is 0 */
    } setters[] = {{"threads", ort.SetIntraOpNumThreads, NULL},
                   {"inter_op_num_threads", ort.SetInterOpNumThreads, NULL},
                   {"execution_mode", ort.SetSessionExecutionMode, NULL},
                   {"graph_optimization_level", ort.SetSessionGraphOptimizationLevel, NULL},
                   {"enable_mem_pattern", NULL, ort.DisableMemPattern},
                   {"enable_cpu_mem_arena", NULL, ort.DisableCpuMemArena}};
    struct ort_status *status = NULL;
    for (size_t i = 0; i < COUNT_OF(setters) && !status; i++) {
        const char *text = setting_text(setters[i].key);
        int value = (int)strtol(text, NULL, 10);
        if (*text && setters[i].set)
            status = setters[i].set(session->options, value);
        else if (*text && value == 0 && setters[i].disable)
            status = setters[i].disable(session->options);
    }
    return status;
}

static bool build_options(struct session *session, struct error *error)
{
    const char *profile = setting_text("profile");
    struct ort_status *status = ort.CreateSessionOptions(&session->options);
    status = status ? status : call_setters(session);
    const struct setting *option;
    for (size_t at = 0; !status && (option = settings_next("session_option", &at));)
        status = ort.AddSessionConfigEntry(session->options, option->values[0], option->values[1]);
    return ort_check(status, "take the options", error) && add_provider(session, error) &&
           (!*profile || enable_profile(session, profile, error));
}

typedef struct ort_status *count_getter(void *session, size_t *count);
typedef struct ort_status *name_getter(void *session, size_t index, void *allocator, char **name);

static bool read_names(const struct session *session, count_getter *get_count,
                       name_getter *get_name, struct values *values, struct error *error)
{
    struct ort_status *status = get_count(session->handle, &values->count);
    values->names = xcalloc(values->count, sizeof(char *));
    values->items = xcalloc(values->count, sizeof(void *));
    for (size_t i = 0; i < values->count && !status; i++)
        status = get_name(session->handle, i, session->allocator, &values->names[i]);
    return ort_check(status, "name the inputs and outputs", error);
}

/* A shape of more than MOST_DIMENSIONS is left with only its rank. */
static struct ort_status *read_layout(void *about, int *type, struct shape *shape)
{
    int64_t sizes[MOST_DIMENSIONS] = {0};
    struct ort_status *status = ort.GetTensorElementType(about, type);
    status = status ? status : ort.GetDimensionsCount(about, &shape->rank);
    if (!status && shape->rank <= MOST_DIMENSIONS)
        status = ort.GetDimensions(about, sizes, shape->rank);
    for (size_t i = 0; i < MOST_DIMENSIONS; i++)
        shape->sizes[i] = (int32_t)MIN(sizes[i], INT32_MAX);
    return status;
}

static bool describe_input(struct session *session, size_t index, struct error *error)
{
    struct model_input *input = &session->described[index];
    int *type = &session->input_types[index];
    const char *names[MOST_DIMENSIONS] = {0};
    void *about = NULL, *tensor = NULL;
    struct ort_status *status = ort.SessionGetInputTypeInfo(session->handle, index, &about);
    status = status ? status : ort.CastTypeInfoToTensorInfo(about, &tensor);
    /* A sequence or a map is left with no type. */
    status = status || !tensor ? status : read_layout(tensor, type, &input->stated);
    input->name = session->inputs.names[index];
    input->type = ort_type_name(*type);
    bool is_tensor = *input->type && input->stated.rank <= MOST_DIMENSIONS;
    if (!status && is_tensor)
        status = ort.GetSymbolicDimensions(tensor, names, input->stated.rank);
    for (size_t i = 0; i < MOST_DIMENSIONS; i++)
        input->dimension_names[i] = names[i] ? xstrdup(names[i]) : NULL;
    if (about)
        ort.ReleaseTypeInfo(about);
    return ort_check(status, "describe it", error) &&
           (is_tensor ||
            fail_input(error,
                       "it is not a tensor of numbers with at most %d dimensions, so perfgate "
                       "cannot fill it; time your own program for this model with 'command:' in "
                       "the config",
                       MOST_DIMENSIONS));
}

static struct ort_status *make_input(struct session *session, size_t index,
                                     const struct shape *shape)
{
    void **value = &session->inputs.items[index];
    int64_t sizes[MOST_DIMENSIONS];
    for (size_t i = 0; i < shape->rank; i++)
        sizes[i] = shape->sizes[i];
    if (*value)
        ort.ReleaseValue(*value);
    *value = NULL;
    return ort.CreateTensorAsOrtValue(session->allocator, sizes, shape->rank,
                                      session->input_types[index], value);
}

static bool take_inputs(void *state, const struct model_input *inputs, bool is_reshaped,
                        struct error *error)
{
    struct session *session = state;
    for (size_t i = 0; i < session->inputs.count; i++) {
        void *data = NULL;
        struct ort_status *status = is_reshaped ? make_input(session, i, &inputs[i].shape) : NULL;
        status = status ? status : ort.GetTensorMutableData(session->inputs.items[i], &data);
        if (!ort_check(status, "make its buffer", error))
            return error_add_place(error, "input '%s'", inputs[i].name);
        if (!feed_fill(i, data,
                       shape_count(&inputs[i].shape) * element_type_named(inputs[i].type)->size,
                       error))
            return false;
    }
    return true;
}

static bool make_inputs(struct session *session, struct error *error)
{
    size_t count = session->inputs.count;
    session->described = xcalloc(count, sizeof *session->described);
    session->input_types = xcalloc(count, sizeof *session->input_types);
    for (size_t i = 0; i < count; i++) {
        if (!describe_input(session, i, error))
            return error_add_place(error, "input '%s'", session->inputs.names[i]);
    }
    return feed_start(session->described, count, take_inputs, session, error);
}

static bool start(struct session *session, struct error *error)
{
    struct ort_status *status = ort.CreateEnv(ORT_LOG_WARNINGS, "perfgate", &session->environment);
    status = status ? status : ort.DisableTelemetryEvents(session->environment);
    status = status ? status : ort.GetAllocatorWithDefaultOptions(&session->allocator);
    return ort_check(status, "start", error);
}

/* For a model in memory, every version looks for external weights in the working folder. */
static bool load_opened(struct session *session, struct error *error)
{
    struct span model;
    char *folder = path_parent(setting_text("model")), *before = path_absolute(".");
    bool loaded =
        inner_open_onnx_model(&model, error) &&
        (chdir(folder) == 0 || fail_system(error, "cannot enter '%s'", folder)) &&
        ort_check(ort.CreateSessionFromArray(session->environment, model.data, model.length,
                                             session->options, &session->handle),
                  "load the model with more outputs", error) &&
        (chdir(before) == 0 || fail_system(error, "cannot return to '%s'", before));
    free(folder);
    free(before);
    return loaded;
}

static bool load_model(struct session *session, struct error *error)
{
    return setting_is_on("inner")
               ? load_opened(session, error)
               : ort_check(ort.CreateSession(session->environment, setting_text("model"),
                                             session->options, &session->handle),
                           "load the model", error);
}

static void *load(struct error *error)
{
    static struct session session;
    bool loaded = ort_api_open(setting_text("library"), error) && start(&session, error) &&
                  runtime_memory_mark() && build_options(&session, error) &&
                  load_model(&session, error) &&
                  read_names(&session, ort.SessionGetInputCount, ort.SessionGetInputName,
                             &session.inputs, error) &&
                  read_names(&session, ort.SessionGetOutputCount, ort.SessionGetOutputName,
                             &session.outputs, error) &&
                  make_inputs(&session, error);
    return loaded ? &session : NULL;
}

/* Each run makes its outputs anew, as it does in an app, since their shapes may change. */
static bool infer(void *state, struct error *error)
{
    struct session *session = state;
    const struct values *inputs = &session->inputs, *outputs = &session->outputs;
    for (size_t i = 0; i < outputs->count; i++) {
        if (outputs->items[i])
            ort.ReleaseValue(outputs->items[i]);
        outputs->items[i] = NULL;
    }
    return ort_check(ort.Run(session->handle, NULL, inputs->names, inputs->items, inputs->count,
                             outputs->names, outputs->count, outputs->items),
                     "run the model on these inputs", error);
}

static bool describe_output(void *state, size_t index, struct output *output)
{
    const struct session *session = state;
    if (index >= session->outputs.count)
        return false;
    void *value = session->outputs.items[index], *about = NULL;
    int is_tensor = 0, type = 0;
    struct ort_status *status = value ? ort.IsTensor(value, &is_tensor) : NULL;
    if (!status && is_tensor) {
        status = ort.GetTensorTypeAndShape(value, &about);
        status = status ? status : read_layout(about, &type, &output->shape);
    }
    if (about)
        ort.ReleaseTensorTypeAndShapeInfo(about);
    output->name = session->outputs.names[index];
    output->type = element_type_named(ort_type_name(type));
    output->is_tensor = ort_check(status, "describe an output", &(struct error){0}) && is_tensor &&
                        output->shape.rank <= MOST_DIMENSIONS;
    output->shape.rank = output->is_tensor ? output->shape.rank : 0;
    /* Strings are passed over. */
    void *data = NULL;
    output->has_values =
        output->is_tensor && output->type &&
        ort_check(ort.GetTensorMutableData(value, &data), "read an output", &(struct error){0});
    output->data = data;
    output->bytes = output->has_values ? shape_count(&output->shape) * output->type->size : 0;
    return true;
}

/* The runtime adds the date to the name that it was given. */
static bool save_profile(void *state, const char *path, struct error *error)
{
    static char *written;
    const struct session *session = state;
    return ort_check(ort.SessionEndProfiling(session->handle, session->allocator, &written),
                     "end its profile", error) &&
           (rename(written, path) == 0 ||
            fail_system(error, "ONNX Runtime left no profile at '%s': %s; free some disk space",
                        written, strerror(errno)));
}

const struct backend onnxruntime_backend = {
    .name = "onnxruntime",
    .load = load,
    .infer = infer,
    .describe_output = describe_output,
    .save_profile = save_profile,
};
