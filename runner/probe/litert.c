/* The LiteRT back end: compile a model and run it. */
#include "base/file.h"
#include "runner/probe/backend.h"
#include "runner/probe/litert_composites.h"
#include "runner/probe/runtime_memory.h"

#include <stdlib.h>

static struct litert_environment_option folder_option(int tag, const char *folder)
{
    return (struct litert_environment_option){tag, {.type = LITERT_VALUE_STRING, .text = folder}};
}

static bool create_environment(struct litert_session *session, struct error *error)
{
    const setting_list *settings = session->settings;
    char *folder = path_parent(settings_text(settings, "library"));
    struct litert_environment_option options[2] = {0};
    int count = 0;
    /* Naming a folder loads its plug-ins, which a CPU run should not pay for. */
    if (session->on_gpu)
        options[count++] = folder_option(LITERT_OPTION_LIBRARY_FOLDER, folder);
    if (session->on_npu) {
        options[0] = folder_option(LITERT_OPTION_DISPATCH_FOLDER,
                                   settings_text(settings, "dispatch_folder"));
        options[1] = folder_option(LITERT_OPTION_COMPILER_FOLDER,
                                   settings_text(settings, "compiler_folder"));
        count = 2;
    }
    int status = session->api.CreateEnvironment(count, options, &session->environment);
    free(folder);
    return litert_check(status, "start", error);
}

static int add_options(const struct litert_api *api, void *options, const char *id,
                       const char *toml)
{
    void *opaque;
    int status = api->CreateOpaqueOptions(id, xstrdup(toml), free, &opaque);
    return status ? status : api->AddOpaqueOptions(options, opaque);
}

static int build_options(const struct litert_session *session, void **options)
{
    const struct litert_api *api = &session->api;
    const setting_list *settings = session->settings;
    bool builtin = *settings_text(settings, "builtin_kernels") != '\0';
    char *cpu = xprintf("num_threads = %s\n%s", settings_text(settings, "threads"),
                        builtin ? "kernel_mode = \"builtin\"\n" : "");

    /* With an accelerator alone, one operator that it refuses would fail the whole model. */
    int accelerators =
        LITERT_CPU | (session->on_gpu ? LITERT_GPU : 0) | (session->on_npu ? LITERT_NPU : 0);
    int status = api->CreateOptions(options);
    status = status ? status : api->SetOptionsHardwareAccelerators(*options, accelerators);
    /* 2.4.1 renamed these options, and each version ignores the other's name in silence. */
    status = status ? status : add_options(api, *options, "xnnpack", cpu);
    status = status ? status : add_options(api, *options, "cpu_options", cpu);
    if (status == 0 && *settings_text(settings, "trace"))
        status = add_options(api, *options, "runtime_options_string", "enable_profiling = true\n");
    free(cpu);
    return status;
}

static bool choose_signature(struct litert_session *session, struct error *error)
{
    const struct litert_api *api = &session->api;
    const char *wanted = settings_text(session->settings, "signature");
    struct buffer known = {0};
    size_t count = 0;
    api->GetNumModelSignatures(session->model, &count);
    for (size_t i = 0; i < count && !session->signature; i++) {
        void *signature;
        const char *key;
        if (api->GetModelSignature(session->model, i, &signature) ||
            api->GetSignatureKey(signature, &key))
            continue;
        if (!*wanted || strcmp(key, wanted) == 0) {
            session->signature = signature;
            session->signature_index = i;
        }
        buffer_separate(&known, ", ");
        buffer_add_text(&known, key);
    }
    if (!session->signature)
        fail_input(error, "the model has no signature '%s'; its signatures are: %s", wanted,
                   buffer_text(&known));
    buffer_release(&known);
    return session->signature != NULL;
}

static bool compile(struct litert_session *session, struct error *error)
{
    const struct litert_api *api = &session->api;
    const char *path = settings_text(session->settings, "model");
    void *options;
    return litert_check(api->CreateModelFromFile(session->environment, path, &session->model),
                        "load the model", error) &&
           choose_signature(session, error) &&
           (!*settings_text(session->settings, "trace") ||
            litert_keep_composites(session, error)) &&
           litert_check(build_options(session, &options), "take the options", error) &&
           litert_check(api->CreateCompiledModel(session->environment, session->model, options,
                                                 &session->compiled),
                        session->on_gpu   ? "compile the model for the GPU"
                        : session->on_npu ? "compile the model for the NPU"
                                          : "compile the model",
                        error);
}

/*
 * An NPU runs only dispatch operators. Those of a model that was compiled ahead have a name. Those
 * that a compiler plug-in has just put into the model have none, and stay there unused if it then
 * fails. Only if it succeeds does it stamp the model.
 */
static bool has_dispatch_operator(const struct litert_session *session)
{
    const struct litert_api *api = &session->api;
    void *subgraph, *node;
    const void *stamp;
    size_t count = 0, stamp_bytes;
    bool is_stamped =
        api->GetModelMetadata(session->model, "LiteRtStamp", &stamp, &stamp_bytes) == 0;
    if (api->GetSignatureSubgraph(session->signature, &subgraph) == 0)
        api->GetNumSubgraphOps(subgraph, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name;
        if (api->GetSubgraphOp(subgraph, i, &node) == 0 && api->GetCustomCode(node, &name) == 0 &&
            (*name ? strstr(name, "DISPATCH_OP") != NULL : is_stamped))
            return true;
    }
    return false;
}

/* LiteRT only logs that it could not compile for the NPU, and then runs on the CPU. */
static bool check_npu_is_used(const struct litert_session *session, struct error *error)
{
    return !session->on_npu || has_dispatch_operator(session) ||
           fail_system(error,
                       "the NPU took none of the model's operators, so the model would run on the "
                       "CPU; give a model that was compiled for this NPU, or list the NPU vendor's "
                       "libLiteRtCompilerPlugin_*.so and SDK libraries under files");
}

static bool start_profiler(struct litert_session *session, struct error *error)
{
    const struct litert_api *api = &session->api;
    int status = api->CompiledModelGetProfiler(session->compiled, &session->profiler);
    return litert_check(status ? status : api->StartProfiler(session->profiler),
                        "start its profiler", error);
}

static void *load(const setting_list *settings, struct error *error)
{
    static struct litert_session session;
    session.settings = settings;
    session.on_gpu = strcmp(settings_text(settings, "delegate"), "gpu") == 0;
    session.on_npu = strcmp(settings_text(settings, "delegate"), "npu") == 0;
    bool loaded = litert_api_open(&session.api, settings_text(settings, "library"), error) &&
                  create_environment(&session, error) && runtime_memory_mark() &&
                  compile(&session, error) && litert_check_composites(error) &&
                  check_npu_is_used(&session, error) && litert_make_buffers(&session, error) &&
                  (!*settings_text(settings, "trace") || start_profiler(&session, error));
    return loaded ? &session : NULL;
}

static bool infer(void *state, struct error *error)
{
    const struct litert_session *session = state;
    const struct litert_api *api = &session->api;
    int status =
        api->RunCompiledModel(session->compiled, session->signature_index, session->input_count,
                              session->inputs, session->output_count, session->outputs);
    /* A GPU run returns before it is done. Locking an output waits for it. */
    for (size_t i = 0; i < session->output_count && status == 0; i++) {
        void *data;
        status = api->LockTensorBuffer(session->outputs[i], &data, LITERT_LOCK_READ);
        status = status ? status : api->UnlockTensorBuffer(session->outputs[i]);
    }
    return litert_check(status, "run the model on these inputs", error);
}

static void explain(void *state)
{
    litert_report_profile(state);
}

/* By position, since converters rename outputs at will. */
static bool describe_output(void *state, size_t index, struct output *output)
{
    const struct litert_session *session = state;
    if (index >= session->output_count)
        return false;
    const struct litert_layout *layout = &session->output_layouts[index];
    output->is_tensor = session->api.GetCompiledModelOutputTensorLayouts(
                            session->compiled, session->signature_index, session->output_count,
                            session->output_layouts, false) == 0 &&
                        layout->rank <= MOST_DIMENSIONS;
    output->shape.rank = output->is_tensor ? layout->rank : 0;
    memcpy(output->shape.sizes, layout->dimensions, sizeof output->shape.sizes);
    return true;
}

/* An accelerator's buffer can be read only while it is locked. */
static bool read_output(void *state, size_t index, struct output *output)
{
    struct litert_session *session = state;
    const struct litert_api *api = &session->api;
    struct litert_tensor_type type;
    void *tensor, *data;
    if (api->GetSignatureOutputTensorByIndex(session->signature, index, &tensor) ||
        api->GetRankedTensorType(tensor, &type) ||
        api->GetTensorBufferPackedSize(session->outputs[index], &output->bytes) ||
        api->LockTensorBuffer(session->outputs[index], &data, LITERT_LOCK_READ))
        return false;
    buffer_set_length(&session->output_copy, 0);
    buffer_add(&session->output_copy, data, output->bytes);
    api->UnlockTensorBuffer(session->outputs[index]);
    const struct quantisation quantisation = litert_quantisation_of(api, tensor);
    output->type = element_type_named(litert_type_name(type.element_type));
    output->data = session->output_copy.data;
    output->scale = quantisation.scale;
    output->zero_point = quantisation.zero_point;
    return true;
}

const struct backend litert_backend = {
    .name = "litert",
    .load = load,
    .infer = infer,
    .explain = explain,
    .read_output = read_output,
    .describe_output = describe_output,
};
