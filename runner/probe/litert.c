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
    char *folder = path_parent(setting_text("library"));
    struct litert_environment_option options[2] = {0};
    int count = 0;
    /* Naming a folder loads its plug-ins, which a CPU run should not pay for. */
    if (session->on_gpu)
        options[count++] = folder_option(LITERT_OPTION_LIBRARY_FOLDER, folder);
    if (session->on_npu) {
        options[0] = folder_option(LITERT_OPTION_DISPATCH_FOLDER, setting_text("dispatch_folder"));
        options[1] = folder_option(LITERT_OPTION_COMPILER_FOLDER, setting_text("compiler_folder"));
        count = 2;
    }
    int status = litert.CreateEnvironment(count, options, &session->environment);
    free(folder);
    return litert_check(status, "start", error);
}

static int add_options(void *options, const char *id, const char *toml)
{
    void *opaque;
    int status = litert.CreateOpaqueOptions(id, xstrdup(toml), free, &opaque);
    return status ? status : litert.AddOpaqueOptions(options, opaque);
}

static int build_options(const struct litert_session *session, void **options)
{
    bool builtin = setting_is_on("builtin_kernels");
    char *cpu = xprintf("num_threads = %s\n%s", setting_text("threads"),
                        builtin ? "kernel_mode = \"builtin\"\n" : "");

    /* With an accelerator alone, one operator that it refuses would fail the whole model. */
    int accelerators =
        LITERT_CPU | (session->on_gpu ? LITERT_GPU : 0) | (session->on_npu ? LITERT_NPU : 0);
    int status = litert.CreateOptions(options);
    status = status ? status : litert.SetOptionsHardwareAccelerators(*options, accelerators);
    /* 2.4.1 renamed these options, and each version ignores the other's name in silence. */
    status = status ? status : add_options(*options, "xnnpack", cpu);
    status = status ? status : add_options(*options, "cpu_options", cpu);
    if (status == 0 && setting_is_on("trace"))
        status = add_options(*options, "runtime_options_string", "enable_profiling = true\n");
    free(cpu);
    return status;
}

static bool choose_signature(struct litert_session *session, struct error *error)
{
    const char *wanted = setting_text("signature");
    struct buffer known = {0};
    size_t count = 0;
    litert.GetNumModelSignatures(session->model, &count);
    for (size_t i = 0; i < count && !session->signature; i++) {
        void *signature;
        const char *key;
        if (litert.GetModelSignature(session->model, i, &signature) ||
            litert.GetSignatureKey(signature, &key))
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
    const char *path = setting_text("model");
    void *options;
    return litert_check(litert.CreateModelFromFile(session->environment, path, &session->model),
                        "load the model", error) &&
           choose_signature(session, error) &&
           (!setting_is_on("trace") || litert_keep_composites(session, error)) &&
           litert_check(build_options(session, &options), "take the options", error) &&
           litert_check(litert.CreateCompiledModel(session->environment, session->model, options,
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
    void *subgraph, *node;
    const void *stamp;
    size_t count = 0, stamp_bytes;
    bool is_stamped =
        litert.GetModelMetadata(session->model, "LiteRtStamp", &stamp, &stamp_bytes) == 0;
    if (litert.GetSignatureSubgraph(session->signature, &subgraph) == 0)
        litert.GetNumSubgraphOps(subgraph, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name;
        if (litert.GetSubgraphOp(subgraph, i, &node) == 0 &&
            litert.GetCustomCode(node, &name) == 0 &&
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
    int status = litert.CompiledModelGetProfiler(session->compiled, &session->profiler);
    return litert_check(status ? status : litert.StartProfiler(session->profiler),
                        "start its profiler", error);
}

static void *load(struct error *error)
{
    static struct litert_session session;
    session.on_gpu = setting_is("delegate", "gpu");
    session.on_npu = setting_is("delegate", "npu");
    bool loaded = litert_api_open(setting_text("library"), error) &&
                  create_environment(&session, error) && runtime_memory_mark() &&
                  compile(&session, error) && litert_check_composites(error) &&
                  check_npu_is_used(&session, error) && litert_make_buffers(&session, error) &&
                  (!setting_is_on("trace") || start_profiler(&session, error));
    return loaded ? &session : NULL;
}

static bool infer(void *state, struct error *error)
{
    const struct litert_session *session = state;
    int status =
        litert.RunCompiledModel(session->compiled, session->signature_index, session->input_count,
                                session->inputs, session->output_count, session->outputs);
    /* A GPU run returns before it is done. Locking an output waits for it. */
    for (size_t i = 0; i < session->output_count && status == 0; i++) {
        void *data;
        status = litert.LockTensorBuffer(session->outputs[i], &data, LITERT_LOCK_READ);
        status = status ? status : litert.UnlockTensorBuffer(session->outputs[i]);
    }
    return litert_check(status, "run the model on these inputs", error);
}

/* By position, since converters rename outputs at will. */
static bool describe_output(void *state, size_t index, struct output *output)
{
    const struct litert_session *session = state;
    if (index >= session->output_count)
        return false;
    const struct litert_layout *layout = &session->output_layouts[index];
    output->is_tensor = litert.GetCompiledModelOutputTensorLayouts(
                            session->compiled, session->signature_index, session->output_count,
                            session->output_layouts, false) == 0 &&
                        layout->rank <= MOST_DIMENSIONS;
    output->shape.rank = output->is_tensor ? layout->rank : 0;
    memcpy(output->shape.sizes, layout->dimensions, sizeof output->shape.sizes);
    return true;
}

/* An accelerator's buffer can be read only while it is locked. */
static void copy_output(void *state, size_t index, struct output *output)
{
    struct litert_session *session = state;
    struct litert_tensor_type type;
    void *tensor, *data;
    if (litert.GetSignatureOutputTensorByIndex(session->signature, index, &tensor) ||
        litert.GetRankedTensorType(tensor, &type) ||
        litert.GetTensorBufferPackedSize(session->outputs[index], &output->bytes) ||
        litert.LockTensorBuffer(session->outputs[index], &data, LITERT_LOCK_READ))
        return;
    buffer_set_length(&session->output_copy, 0);
    buffer_add(&session->output_copy, data, output->bytes);
    litert.UnlockTensorBuffer(session->outputs[index]);
    output->has_values = true;
    output->type = element_type_named(litert_type_name(type.element_type));
    output->data = session->output_copy.data;
    output->quantisation = litert_quantisation_of(tensor);
}

const struct backend litert_backend = {
    .name = "litert",
    .load = load,
    .infer = infer,
    .explain = litert_report_profile,
    .copy_output = copy_output,
    .describe_output = describe_output,
};
