/* The back end for TFLite's classic C API: build an interpreter and invoke it. */
#include "runner/probe/backend.h"
#include "runner/probe/functions.h"
#include "runner/probe/litert_api.h"
#include "runner/probe/reply.h"
#include "runner/probe/runtime_memory.h"
#include "runner/probe/shapes.h"
#include "runner/probe/tflite_delegate.h"
#include "runner/probe/tflite_profile.h"
#include "runner/probe/tflite_signature.h"

#include <stdio.h>
#include <stdlib.h>

struct session {
    struct tflite_api api;
    const setting_list *settings;
    struct tflite_signature signature;
    struct tflite_plan plan;
    struct tflite_delegate *delegate;
    void (*set_profiler)(void *options, void *profiler); /* NULL if the library has none */
    void *model, *interpreter;
    void *runner; /* NULL for the first subgraph, which every version runs without one */
};

static bool has(const struct session *session, const char *setting)
{
    return *settings_text(session->settings, setting) != '\0';
}

static bool asks_for(const struct session *session, const char *delegate)
{
    return strcmp(settings_text(session->settings, "delegate"), delegate) == 0;
}

static bool open_model(struct session *session, struct error *error)
{
    const char *path = settings_text(session->settings, "model");
    session->model = session->api.ModelCreateFromFile(path);
    if (!session->model)
        return fail_input(error, "TFLite could not load the model; check that it is a whole "
                                 ".tflite file");
    return tflite_signature_read(&session->signature, path,
                                 settings_text(session->settings, "signature"), error);
}

static void *create_interpreter(struct session *session, struct tflite_delegate *delegate)
{
    const struct tflite_api *api = &session->api;
    void *options = api->InterpreterOptionsCreate();
    api->InterpreterOptionsSetNumThreads(
        options, (int32_t)strtol(settings_text(session->settings, "threads"), NULL, 10));
    api->InterpreterOptionsAddDelegate(options, tflite_plan_witness(&session->plan));
    if (delegate)
        api->InterpreterOptionsAddDelegate(options, delegate);
    if (session->set_profiler && has(session, "trace"))
        session->set_profiler(options, tflite_profile_listener());
    void *interpreter = api->InterpreterCreate(session->model, options);
    api->InterpreterOptionsDelete(options);
    return interpreter;
}

static bool build(struct session *session, struct error *error)
{
    session->delegate = tflite_delegate_create(&session->api, session->settings, error);
    if (error->kind)
        return false;
    session->interpreter = create_interpreter(session, session->delegate);
    /* An old XNNPACK refuses a model with dynamic tensors, which an app then runs without it. */
    if (!session->interpreter && session->plan.graphs.count > 0 && !has(session, "needs_delegate"))
        session->interpreter = create_interpreter(session, NULL);
    if (!session->interpreter && session->plan.graphs.count > 0)
        return fail_system(error,
                           "the %s delegate failed on this model; fix what the delegate reports, "
                           "or set another delegate",
                           settings_text(session->settings, "delegate"));
    if (!session->interpreter)
        return fail_system(error,
                           "TFLite %s could not build the model; if it lacks an operator, give a "
                           "newer library",
                           session->api.Version());
    if (asks_for(session, "none") || has(session, "builtin_kernels"))
        tflite_plan_reserve_rest(&session->plan);
    return true;
}

static bool choose_runner(struct session *session, struct error *error)
{
    const struct tflite_api *api = &session->api;
    if (session->signature.subgraph == 0)
        return true;
    tflite_plan_disguise(&session->plan);
    if (api->has_signatures)
        session->runner =
            api->InterpreterGetSignatureRunner(session->interpreter, session->signature.key);
    tflite_plan_disguise(&session->plan);
    return session->runner ||
           fail_system(error,
                       "TFLite %s cannot run the signature '%s'; give a library that has "
                       "TfLiteSignatureRunner, or export that signature alone",
                       api->Version(), session->signature.key);
}

static void *input_tensor(const struct session *session, size_t index)
{
    const struct tflite_api *api = &session->api;
    return session->runner ? api->SignatureRunnerGetInputTensor(
                                 session->runner, session->signature.inputs.items[index].name)
                           : api->InterpreterGetInputTensor(session->interpreter, (int32_t)index);
}

static void *output_tensor(const struct session *session, size_t index)
{
    const struct tflite_api *api = &session->api;
    return session->runner ? api->SignatureRunnerGetOutputTensor(
                                 session->runner, session->signature.output_names.items[index])
                           : api->InterpreterGetOutputTensor(session->interpreter, (int32_t)index);
}

static struct shape shape_of(const struct tflite_api *api, void *tensor)
{
    struct shape shape = {.rank = (size_t)MIN(MAX(api->TensorNumDims(tensor), 0), MOST_DIMENSIONS)};
    for (size_t i = 0; i < shape.rank; i++)
        shape.sizes[i] = api->TensorDim(tensor, (int32_t)i);
    return shape;
}

/* Not without need, since it makes most delegates start again. */
static bool resize(const struct session *session, size_t index, const struct model_input *input,
                   struct error *error)
{
    const struct tflite_api *api = &session->api;
    const struct shape now = shape_of(api, input_tensor(session, index)), *wanted = &input->shape;
    if (shapes_equal(&now, wanted))
        return true;
    int32_t rank = (int32_t)wanted->rank;
    int status = session->runner
                     ? api->SignatureRunnerResizeInputTensor(session->runner, input->name,
                                                             wanted->sizes, rank)
                     : api->InterpreterResizeInputTensor(session->interpreter, (int32_t)index,
                                                         wanted->sizes, rank);
    return status == 0 ||
           fail_input(error, "input '%s': TFLite could not give it that shape", input->name) ||
           feed_explain_refusal(error);
}

/* With other signatures, a loop's graphs cannot be told from theirs. */
static struct tflite_coverage coverage(const struct session *session)
{
    return tflite_plan_coverage(&session->plan,
                                session->signature.has_siblings ? session->signature.subgraph : -1,
                                asks_for(session, "xnnpack") ? NULL : session->delegate);
}

/* TFLite says nothing of a delegate that took no node, and runs the model on the CPU. */
static bool check_delegate(const struct session *session, struct error *error)
{
    bool took_some = coverage(session).partitions > 0;
    if (asks_for(session, "none"))
        return !took_some ||
               fail_system(error, "this library always gives some of the model to XNNPACK, even "
                                  "with delegate: none; set delegate: xnnpack");
    if (!took_some && !session->delegate)
        return fail_system(error, "this library has no XNNPACK, or none that takes any of the "
                                  "model's operators; set delegate: none");
    return took_some || !has(session, "needs_delegate") ||
           fail_system(error,
                       "the %s delegate took none of the model's operators, so the times would be "
                       "those of TFLite's own kernels; give a model that was quantized or compiled "
                       "for that delegate, or set another delegate",
                       settings_text(session->settings, "delegate"));
}

static bool allocate(struct session *session, bool is_resized, struct error *error)
{
    const struct tflite_api *api = &session->api;
    tflite_plan_disguise(&session->plan);
    int status = session->runner ? api->SignatureRunnerAllocateTensors(session->runner)
                                 : api->InterpreterAllocateTensors(session->interpreter);
    tflite_plan_disguise(&session->plan);
    if (status != 0)
        return fail_system(error, "TFLite could not prepare the model (status %d)", status) ||
               (is_resized && feed_explain_refusal(error));
    if (has(session, "trace"))
        tflite_plan_show_partitions(&session->plan);
    return check_delegate(session, error);
}

static bool take_inputs(void *state, const struct model_input *inputs, bool is_reshaped,
                        struct error *error)
{
    struct session *session = state;
    size_t count = session->signature.inputs.count;
    bool taken = true, is_resized = false;
    for (size_t i = 0; i < count && is_reshaped && taken; i++) {
        is_resized |= !shapes_equal(&inputs[i].shape, &inputs[i].stated);
        taken = resize(session, i, &inputs[i], error);
    }
    taken = taken && (!is_reshaped || allocate(session, is_resized, error));
    for (size_t i = 0; i < count && taken; i++) {
        void *tensor = input_tensor(session, i);
        taken = feed_fill(i, session->api.TensorData(tensor), session->api.TensorByteSize(tensor),
                          error);
    }
    return taken;
}

static bool start_feed(struct session *session, struct error *error)
{
    struct model_input *inputs = session->signature.inputs.items;
    size_t count = session->signature.inputs.count;
    for (size_t i = 0; i < count; i++) {
        void *tensor = input_tensor(session, i);
        if (!tensor)
            return fail_input(
                error, "the model's signature leaves out the input '%s'; export the model again",
                inputs[i].name);
        struct tflite_quantisation quantisation = session->api.TensorQuantizationParams(tensor);
        inputs[i].type = litert_type_name(session->api.TensorType(tensor));
        inputs[i].scale = quantisation.scale;
        inputs[i].zero_point = quantisation.zero_point;
    }
    return feed_start(session->settings, inputs, count, take_inputs, session, error);
}

/* The counts go to the log in the words of TFLite's own delegates, where its reader finds them. */
static void stand_in_for_profiler(const struct session *session)
{
    struct tflite_coverage counts = coverage(session);
    fprintf(stderr, "INFO: %s delegate: %d nodes delegated out of %d nodes with %d partitions.\n",
            settings_text(session->settings, "delegate"), counts.delegated_nodes, counts.nodes,
            counts.partitions);
    reply_fact("runtime_lacks",
               "this TFLite library has no telemetry profiler, so operators that fall back are "
               "counted but not named, and no operator is timed; to name and time operators, give "
               "a newer library that exports TfLiteInterpreterOptionsSetTelemetryProfiler");
}

static void *load(const setting_list *settings, struct error *error)
{
    static struct session session;
    session.settings = settings;
    if (!tflite_api_open(&session.api, settings_text(settings, "library"), error))
        return NULL;
    function_find(session.api.library, "TfLiteInterpreterOptionsSetTelemetryProfiler",
                  &session.set_profiler);
    if (!runtime_memory_mark() || !open_model(&session, error) || !build(&session, error) ||
        !choose_runner(&session, error) || !start_feed(&session, error))
        return NULL;
    reply_fact("runtime_version", session.api.Version());
    if (!session.set_profiler && has(&session, "trace"))
        stand_in_for_profiler(&session);
    return &session;
}

static bool infer(void *state, struct error *error)
{
    const struct session *session = state;
    int status = session->runner ? session->api.SignatureRunnerInvoke(session->runner)
                                 : session->api.InterpreterInvoke(session->interpreter);
    return status == 0 ||
           fail_system(error, "TFLite could not run the model on these inputs (status %d)", status);
}

static void explain(void *state)
{
    const struct session *session = state;
    tflite_profile_report(&session->plan, asks_for(session, "external") ? session->delegate : NULL);
}

/* By position, as LiteRT's are. */
static bool describe_output(void *state, size_t index, struct output *output)
{
    const struct session *session = state;
    if (index >= session->signature.output_names.count)
        return false;
    void *tensor = output_tensor(session, index);
    output->is_tensor = tensor && session->api.TensorNumDims(tensor) <= MOST_DIMENSIONS;
    if (output->is_tensor)
        output->shape = shape_of(&session->api, tensor);
    return true;
}

static bool read_output(void *state, size_t index, struct output *output)
{
    const struct tflite_api *api = &((const struct session *)state)->api;
    void *tensor = output_tensor(state, index);
    if (!tensor)
        return false;
    struct tflite_quantisation quantisation = api->TensorQuantizationParams(tensor);
    output->type = element_type_named(litert_type_name(api->TensorType(tensor)));
    output->data = api->TensorData(tensor);
    output->bytes = api->TensorByteSize(tensor);
    output->scale = quantisation.scale;
    output->zero_point = quantisation.zero_point;
    return output->data || output->bytes == 0;
}

const struct backend tflite_backend = {
    .name = "tflite",
    .load = load,
    .infer = infer,
    .explain = explain,
    .describe_output = describe_output,
    .read_output = read_output,
};
