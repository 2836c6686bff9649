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
    struct tflite_signature signature;
    struct tflite_plan plan;
    struct tflite_delegate *delegate;
    void *model, *interpreter;
    void *runner; /* NULL for the first subgraph, which every version runs without one */
};

static bool open_model(struct session *session, struct error *error)
{
    const char *path = setting_text("model");
    session->model = tflite.ModelCreateFromFile(path);
    if (!session->model)
        return fail_input(error, "TFLite could not load the model; check that it is a whole "
                                 ".tflite file");
    return tflite_signature_read(&session->signature, path, setting_text("signature"), error);
}

static void *create_interpreter(struct session *session, struct tflite_delegate *delegate)
{
    void *options = tflite.InterpreterOptionsCreate();
    tflite.InterpreterOptionsSetNumThreads(options, (int32_t)setting_number("threads"));
    tflite.InterpreterOptionsAddDelegate(options, tflite_plan_witness(&session->plan));
    if (delegate)
        tflite.InterpreterOptionsAddDelegate(options, delegate);
    if (tflite.set_profiler && setting_is_on("trace"))
        tflite.set_profiler(options, tflite_profile_listener());
    void *interpreter = tflite.InterpreterCreate(session->model, options);
    tflite.InterpreterOptionsDelete(options);
    return interpreter;
}

static bool build(struct session *session, struct error *error)
{
    session->delegate = tflite_delegate_create(error);
    if (error->kind)
        return false;
    session->interpreter = create_interpreter(session, session->delegate);
    /* An old XNNPACK refuses a model with dynamic tensors, which an app then runs without it. */
    if (!session->interpreter && session->plan.graphs.count > 0 && !setting_is_on("needs_delegate"))
        session->interpreter = create_interpreter(session, NULL);
    if (!session->interpreter && session->plan.graphs.count > 0)
        return fail_system(error,
                           "the %s delegate failed on this model; fix what the delegate reports, "
                           "or set another delegate",
                           setting_text("delegate"));
    if (!session->interpreter)
        return fail_system(error,
                           "TFLite %s could not build the model; if it lacks an operator, give a "
                           "newer library",
                           tflite.Version());
    if (setting_is("delegate", "none") || setting_is_on("builtin_kernels"))
        tflite_plan_reserve_rest(&session->plan);
    return true;
}

static bool choose_runner(struct session *session, struct error *error)
{
    if (session->signature.subgraph == 0)
        return true;
    tflite_plan_disguise(&session->plan);
    if (tflite.has_signatures)
        session->runner =
            tflite.InterpreterGetSignatureRunner(session->interpreter, session->signature.key);
    tflite_plan_disguise(&session->plan);
    return session->runner ||
           fail_system(error,
                       "TFLite %s cannot run the signature '%s'; give a library that has "
                       "TfLiteSignatureRunner, or export that signature alone",
                       tflite.Version(), session->signature.key);
}

static void *input_tensor(const struct session *session, size_t index)
{
    return session->runner ? tflite.SignatureRunnerGetInputTensor(
                                 session->runner, session->signature.inputs.items[index].name)
                           : tflite.InterpreterGetInputTensor(session->interpreter, (int32_t)index);
}

static void *output_tensor(const struct session *session, size_t index)
{
    return session->runner
               ? tflite.SignatureRunnerGetOutputTensor(session->runner,
                                                       session->signature.output_names.items[index])
               : tflite.InterpreterGetOutputTensor(session->interpreter, (int32_t)index);
}

static struct quantisation quantisation_of(void *tensor)
{
    const struct tflite_quantisation stated = tflite.TensorQuantizationParams(tensor);
    return (struct quantisation){stated.scale, stated.zero_point};
}

static struct shape shape_of(void *tensor)
{
    struct shape shape = {.rank =
                              (size_t)MIN(MAX(tflite.TensorNumDims(tensor), 0), MOST_DIMENSIONS)};
    for (size_t i = 0; i < shape.rank; i++)
        shape.sizes[i] = tflite.TensorDim(tensor, (int32_t)i);
    return shape;
}

/* Not without need, since it makes most delegates start again. */
static bool resize(const struct session *session, size_t index, const struct model_input *input,
                   struct error *error)
{
    const struct shape now = shape_of(input_tensor(session, index)), *wanted = &input->shape;
    if (shapes_equal(&now, wanted))
        return true;
    int32_t rank = (int32_t)wanted->rank;
    int status = session->runner
                     ? tflite.SignatureRunnerResizeInputTensor(session->runner, input->name,
                                                               wanted->sizes, rank)
                     : tflite.InterpreterResizeInputTensor(session->interpreter, (int32_t)index,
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
                                setting_is("delegate", "xnnpack") ? NULL : session->delegate);
}

/* TFLite says nothing of a delegate that took no node, and runs the model on the CPU. */
static bool check_delegate(const struct session *session, struct error *error)
{
    bool took_some = coverage(session).partitions > 0;
    if (setting_is("delegate", "none"))
        return !took_some ||
               fail_system(error, "this library always gives some of the model to XNNPACK, even "
                                  "with delegate: none; set delegate: xnnpack");
    if (!took_some && !session->delegate)
        return fail_system(error, "this library has no XNNPACK, or none that takes any of the "
                                  "model's operators; set delegate: none");
    return took_some || !setting_is_on("needs_delegate") ||
           fail_system(error,
                       "the %s delegate took none of the model's operators, so the times would be "
                       "those of TFLite's own kernels; give a model that was quantized or compiled "
                       "for that delegate, or set another delegate",
                       setting_text("delegate"));
}

static bool allocate(struct session *session, bool is_resized, struct error *error)
{
    tflite_plan_disguise(&session->plan);
    int status = session->runner ? tflite.SignatureRunnerAllocateTensors(session->runner)
                                 : tflite.InterpreterAllocateTensors(session->interpreter);
    tflite_plan_disguise(&session->plan);
    if (status != 0)
        return fail_system(error, "TFLite could not prepare the model (status %d)", status) ||
               (is_resized && feed_explain_refusal(error));
    if (setting_is_on("trace"))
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
        taken = feed_fill(i, tflite.TensorData(tensor), tflite.TensorByteSize(tensor), error);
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
        inputs[i].type = litert_type_name(tflite.TensorType(tensor));
        inputs[i].quantisation = quantisation_of(tensor);
    }
    return feed_start(inputs, count, take_inputs, session, error);
}

/* The counts go to the log in the words of TFLite's own delegates, where its reader finds them. */
static void stand_in_for_profiler(const struct session *session)
{
    struct tflite_coverage counts = coverage(session);
    fprintf(stderr, "INFO: %s delegate: %d nodes delegated out of %d nodes with %d partitions.\n",
            setting_text("delegate"), counts.delegated_nodes, counts.nodes, counts.partitions);
    reply_words("fact runtime_lacks",
                "this TFLite library has no telemetry profiler, so operators that fall back are "
                "counted but not named, and no operator is timed; to name and time operators, give "
                "a newer library that exports TfLiteInterpreterOptionsSetTelemetryProfiler",
                NULL);
}

static void *load(struct error *error)
{
    static struct session session;
    if (!tflite_api_open(setting_text("library"), error) || !runtime_memory_mark() ||
        !open_model(&session, error) || !build(&session, error) ||
        !choose_runner(&session, error) || !start_feed(&session, error))
        return NULL;
    reply_words("fact runtime_version", tflite.Version(), NULL);
    if (!tflite.set_profiler && setting_is_on("trace"))
        stand_in_for_profiler(&session);
    return &session;
}

static bool infer(void *state, struct error *error)
{
    const struct session *session = state;
    int status = session->runner ? tflite.SignatureRunnerInvoke(session->runner)
                                 : tflite.InterpreterInvoke(session->interpreter);
    return status == 0 ||
           fail_system(error, "TFLite could not run the model on these inputs (status %d)", status);
}

static void explain(void *state)
{
    const struct session *session = state;
    tflite_profile_report(&session->plan,
                          setting_is("delegate", "external") ? session->delegate : NULL);
}

/* By position, as LiteRT's are. */
static bool describe_output(void *state, size_t index, struct output *output)
{
    const struct session *session = state;
    if (index >= session->signature.output_names.count)
        return false;
    void *tensor = output_tensor(session, index);
    if (!tensor)
        return true;
    output->is_tensor = tflite.TensorNumDims(tensor) <= MOST_DIMENSIONS;
    if (output->is_tensor)
        output->shape = shape_of(tensor);
    output->type = element_type_named(litert_type_name(tflite.TensorType(tensor)));
    output->data = tflite.TensorData(tensor);
    output->bytes = tflite.TensorByteSize(tensor);
    output->quantisation = quantisation_of(tensor);
    output->has_values = output->data || output->bytes == 0;
    return true;
}

const struct backend tflite_backend = {
    .name = "tflite",
    .load = load,
    .infer = infer,
    .explain = explain,
    .describe_output = describe_output,
};
