/* The ExecuTorch back end: load a method, and run it. */
#include "base/clock.h"
#include "base/file.h"
#include "runner/probe/backend.h"
#include "runner/probe/executorch_api.h"
#include "runner/probe/executorch_bundle.h"
#include "runner/probe/executorch_slices.h"
#include "runner/probe/feed.h"
#include "runner/probe/runtime_memory.h"

#include <stdlib.h>

#define USE_ANOTHER \
    "set runtime_version to a tested version, or name your own executor_runner under 'program:'"

struct session {
    const char *method;
    struct model_input *inputs;
    struct executorch_tensor *tensors; /* with room for the largest shapes */
    bool is_traced;
    int64_t end_ns; /* of the last traced inference */
};

static const char *type_name(int type)
{
    static const char *const names[] = {
        "uint8",         "int8",    "int16",   "int32",       "int64",
        "float16",       "float32", "float64", [11] = "bool", [15] = "bfloat16",
        [27] = "uint16", "uint32",  "uint64"};
    return type >= 0 && (size_t)type < COUNT_OF(names) && names[type] ? names[type] : "";
}

static const char *code_meaning(uint32_t code)
{
    switch (code) {
    case 0x10:
    case 0x12:
        return "an argument does not fit the model; 'perfgate inspect' shows the model's inputs";
    case 0x14:
        return "ExecuTorch's wheel has no kernel for one of the model's operators; check the model "
               "without running it (runtime: static), or name your own executor_runner under "
               "'program:'";
    case 0x21:
        return "out of memory; free some, or use smaller inputs";
    case 0x23:
        return "the .pte file is damaged, or too old for this version of ExecuTorch; export it "
               "again";
    case 0x02:
    case 0x20:
    case 0x24:
        return "the model's weights may be missing; name the .ptd files of its export under "
               "model.weights";
    case EXECUTORCH_UNKNOWN_LAYOUT:
        return "perfgate does not know how this version of ExecuTorch stores its "
               "tensors; " USE_ANOTHER;
    default:
        return "ExecuTorch's header runtime/core/error.h explains this code";
    }
}

static bool check(uint32_t code, const char *action, struct error *error)
{
    return code == 0 || fail_system(error, "ExecuTorch could not %s (error 0x%x): %s", action, code,
                                    code_meaning(code));
}

static bool open_program(const struct session *session, struct error *error)
{
    VECTOR(const char *) weights = {0};
    const struct setting *file;
    for (size_t at = 0; (file = settings_next("weights", &at));)
        *vector_push(&weights) = file->values[0];
    uint32_t threads = (uint32_t)setting_number("threads");
    bool with_tracer = session->is_traced || setting_is_on("profile");
    char *program = bundle_program_path(setting_text("model"), error);
    bool opened = program && check(executorch_open(program, weights.items, weights.count, threads,
                                                   with_tracer),
                                   "load the program", error);
    free(program);
    free(weights.items);
    return opened;
}

/* Methods are stored by name, so the first may be a getter of some constant. */
static bool choose_method(struct session *session, struct error *error)
{
    const char *wanted = setting_text("method"), *name;
    struct buffer known = {0};
    size_t count = 0;
    for (; (name = executorch_method_name(count)); count++) {
        if (strcmp(name, *wanted ? wanted : "forward") == 0)
            session->method = name;
        buffer_separate(&known, ", ");
        buffer_add_text(&known, name);
    }
    if (!*wanted && count == 1)
        session->method = executorch_method_name(0);
    if (!session->method)
        fail_input(error, "the model has no method '%s'; set method to one of: %s",
                   *wanted ? wanted : "forward", buffer_text(&known));
    buffer_release(&known);
    return session->method != NULL;
}

static bool load_method(const struct session *session, struct error *error)
{
    const char *missing = executorch_missing_backend(session->method);
    if (missing)
        return fail_input(
            error,
            "the model needs the backend %s, which this runtime lacks; check the model without "
            "running it (runtime: static), or name your own executor_runner under 'program:'",
            missing);
    return check(executorch_load_method(session->method), "load the method", error);
}

/* A bundled program's own test case stands in where the config says nothing of an input. */
static bool take_bundled(struct session *session, size_t index, struct span model,
                         struct error *error)
{
    struct model_input *input = &session->inputs[index];
    struct executorch_tensor *tensor = &session->tensors[index];
    struct shape shape;
    struct span values;
    if (input_request(input->name, index) || setting_is_on("samples") || setting_is_on("dim") ||
        !bundle_input(model, session->method, index, &shape, &values))
        return true;
    if (shape.rank != tensor->rank || shape_count(&shape) > shape_count(&input->stated))
        return fail_input(error, "the bundled test case has a shape that the model cannot take; "
                                 "export the bundle again");
    input->type = NULL;
    shapes_report(input->name, &shape, true);
    if (values.length > 0)
        memcpy(tensor->data, values.data, MIN(values.length, tensor->bytes));
    tensor->sizes = shape.sizes;
    uint32_t code = executorch_give_input(index, tensor);
    tensor->sizes = NULL;
    return check(code, "take that shape", error);
}

/* A .pte does not name its inputs, so each goes by its position. It states their largest shapes. */
static bool describe_input(struct session *session, size_t index, struct span model,
                           struct error *error)
{
    struct model_input *input = &session->inputs[index];
    struct executorch_tensor *tensor = &session->tensors[index];
    input->name = xprintf("%zu", index);
    if (!executorch_describe_input(index, tensor))
        return !input_request(input->name, index) ||
               fail_input(error,
                          "it is a scalar whose value was fixed at export; remove it from inputs");
    if (tensor->rank > MOST_DIMENSIONS)
        return fail_input(
            error, "it has over %d dimensions; name your own executor_runner under 'program:'",
            MOST_DIMENSIONS);
    input->type = type_name(tensor->type);
    input->may_shrink = tensor->is_dynamic;
    input->stated.rank = tensor->rank;
    for (size_t i = 0; i < tensor->rank; i++)
        input->stated.sizes[i] = tensor->sizes[i];
    tensor->data = xcalloc(tensor->bytes, 1);
    return take_bundled(session, index, model, error);
}

static bool take_inputs(void *state, const struct model_input *inputs, bool is_reshaped,
                        struct error *error)
{
    (void)is_reshaped;
    const struct session *session = state;
    for (size_t i = 0; i < executorch_input_count(); i++) {
        const struct model_input *input = &inputs[i];
        struct executorch_tensor tensor = session->tensors[i];
        if (!input->type)
            continue;
        if (!input->may_shrink && !shapes_equal(&input->shape, &input->stated))
            return fail_input(error,
                              "input %zu: the model could not take that shape, since this input is "
                              "not dynamic; remove the shape, or export the model with a dynamic "
                              "one ('perfgate inspect' shows the model's shapes)",
                              i);
        tensor.sizes = input->shape.sizes;
        tensor.bytes =
            tensor.bytes / MAX(shape_count(&input->stated), 1) * shape_count(&input->shape);
        if (!feed_fill(i, tensor.data, tensor.bytes, error))
            return false;
        if (!check(executorch_give_input(i, &tensor), "take that shape", error))
            return error_add_place(error, "input %zu", i) || feed_explain_refusal(error);
    }
    return true;
}

static bool make_inputs(struct session *session, struct error *error)
{
    size_t count = executorch_input_count();
    session->inputs = xcalloc(count, sizeof *session->inputs);
    session->tensors = xcalloc(count, sizeof *session->tensors);
    struct span model = {0};
    bool made = file_map(setting_text("model"), &model, error);
    for (size_t i = 0; made && i < count; i++)
        made = describe_input(session, i, model, error) || error_add_place(error, "input %zu", i);
    file_unmap(&model);
    return made && feed_start(session->inputs, count, take_inputs, session, error);
}

static void *load(struct error *error)
{
    static struct session session;
    session.is_traced = setting_is_on("trace");
    const char *problem = executorch_link(setting_text("library"));
    bool loaded =
        (!problem || fail_system(error, "cannot load ExecuTorch: %s; " USE_ANOTHER, problem)) &&
        runtime_memory_mark() && open_program(&session, error) && choose_method(&session, error) &&
        load_method(&session, error) && make_inputs(&session, error);
    return loaded ? &session : NULL;
}

static bool infer(void *state, struct error *error)
{
    struct session *session = state;
    uint32_t code = executorch_execute();
    if (session->is_traced)
        session->end_ns = clock_now_ns();
    return code == 0 ||
           fail_system(error, "ExecuTorch could not run the model on these inputs (error 0x%x)",
                       code);
}

static void explain(void *state)
{
    const struct session *session = state;
    size_t size = 0;
    char *dump = executorch_take_dump(&size);
    executorch_report_slices((struct span){dump, size}, session->end_ns);
    free(dump);
}

static bool describe_output(void *state, size_t index, struct output *output)
{
    (void)state;
    struct executorch_tensor tensor;
    if (index >= executorch_output_count())
        return false;
    output->has_values = executorch_output(index, &tensor);
    if (!output->has_values)
        return true;
    output->type = element_type_named(type_name(tensor.type));
    output->data = tensor.data;
    output->bytes = tensor.data ? tensor.bytes : 0;
    output->is_tensor = tensor.rank <= MOST_DIMENSIONS;
    output->shape.rank = output->is_tensor ? tensor.rank : 0;
    for (size_t i = 0; i < output->shape.rank; i++)
        output->shape.sizes[i] = tensor.sizes[i];
    return true;
}

static bool save_profile(void *state, const char *path, struct error *error)
{
    (void)state;
    size_t size = 0;
    char *dump = executorch_take_dump(&size);
    char *folder = path_parent(path);
    bool saved =
        dump ? folder_create(folder, error) && file_write(path, (struct span){dump, size}, error)
             : fail_system(error,
                           "this ExecuTorch was built without its event tracer, so it cannot "
                           "profile operators; use a tested runtime_version, or set trace: false");
    free(folder);
    free(dump);
    return saved;
}

const struct backend executorch_backend = {
    .name = "executorch",
    .load = load,
    .infer = infer,
    .explain = explain,
    .describe_output = describe_output,
    .save_profile = save_profile,
};
