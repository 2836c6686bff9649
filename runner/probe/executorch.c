/* The ExecuTorch back end: load a method, and run it. */
#include "base/clock.h"
#include "base/file.h"
#include "runner/probe/backend.h"
#include "runner/probe/executorch_api.h"
#include "runner/probe/executorch_bundle.h"
#include "runner/probe/executorch_slices.h"
#include "runner/probe/reply.h"
#include "runner/probe/runtime_memory.h"
#include "runner/probe/shapes.h"

#include <stdio.h>
#include <stdlib.h>

#define USE_ANOTHER \
    "set runtime_version to a tested one, or give your own executor_runner as program"

struct session {
    const setting_list *settings;
    const char *method;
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
        return "it does not fit the model";
    case 0x14:
        return "the wheel has no kernel for an operator; judge the model with runtime: static, or "
               "give your own executor_runner as program";
    case 0x21:
        return "out of memory";
    case 0x23:
        return "the program is damaged, or too old for this version; export it again";
    case 0x02:
    case 0x20:
    case 0x24:
        return "its weights may be missing; name the .ptd files of its export under model.weights";
    case EXECUTORCH_UNKNOWN_LAYOUT:
        return "perfgate cannot read this version's values; " USE_ANOTHER;
    default:
        return "see runtime/core/error.h";
    }
}

static bool check(uint32_t code, const char *action, struct error *error)
{
    return code == 0 || fail_system(error, "ExecuTorch could not %s (error 0x%x): %s", action, code,
                                    code_meaning(code));
}

static bool link_runtime(const setting_list *settings, struct error *error)
{
    const char *problem = executorch_link(settings_text(settings, "library"));
    return !problem || fail_system(error, "cannot load ExecuTorch: %s; " USE_ANOTHER, problem);
}

static bool open_program(const struct session *session, struct error *error)
{
    const setting_list *settings = session->settings;
    VECTOR(const char *) weights = {0};
    const struct setting *file;
    for (size_t at = 0; (file = settings_next(settings, "weights", &at));)
        *vector_push(&weights) = file->values[0];
    uint32_t threads = (uint32_t)strtoul(settings_text(settings, "threads"), NULL, 10);
    bool with_tracer = session->is_traced || *settings_text(settings, "profile");
    char *program = bundle_program_path(settings_text(settings, "model"), error);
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
    const char *wanted = settings_text(session->settings, "method"), *name;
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
        return fail_input(error,
                          "the model needs the backend %s, which this runtime lacks; judge it with "
                          "runtime: static, or give your own executor_runner as program",
                          missing);
    return check(executorch_load_method(session->method), "load the method", error);
}

/* The model states its largest shape, so a larger one is refused before any memory is spent. */
static bool take_shape(struct executorch_tensor *tensor, const struct shape *shape,
                       struct error *error)
{
    bool fits = shape->rank == tensor->rank;
    for (size_t i = 0; fits && i < shape->rank; i++) {
        fits = shape->sizes[i] >= 0 && shape->sizes[i] <= tensor->sizes[i];
        if (fits && tensor->sizes[i] > 0)
            tensor->bytes = tensor->bytes / (size_t)tensor->sizes[i] * (size_t)shape->sizes[i];
    }
    tensor->sizes = shape->sizes;
    return fits || fail_input(error, "that shape has another rank than the model's, or is larger; "
                                     "'perfgate inspect' shows the largest");
}

static bool make_input(const struct session *session, size_t index, const struct setting *request,
                       struct span model, struct error *error)
{
    struct executorch_tensor tensor;
    if (!executorch_describe_input(index, &tensor))
        return !request || fail_input(error, "it is a scalar that the export fixed; remove it");
    struct shape shape;
    struct span bundled;
    bool is_bundled = !request && bundle_input(model, session->method, index, &shape, &bundled);
    bool is_chosen = is_bundled || input_requested_shape(request, &shape);
    if (is_chosen && !take_shape(&tensor, &shape, error))
        return false;
    char name[sizeof "18446744073709551615"];
    snprintf(name, sizeof name, "%zu", index);
    shapes_report(name, tensor.sizes, tensor.rank, is_chosen);
    tensor.data = xcalloc(tensor.bytes, 1);
    if (is_bundled && bundled.length > 0)
        memcpy(tensor.data, bundled.data, MIN(bundled.length, tensor.bytes));
    if (is_bundled ||
        input_fill_tensor(request, type_name(tensor.type), input_seed(session->settings, index),
                          tensor.data, tensor.bytes, error))
        return check(executorch_give_input(index, &tensor), "take that shape", error);
    free(tensor.data);
    return false;
}

/* A .pte does not name its inputs, so each goes by its position. */
static bool make_inputs(const struct session *session, struct error *error)
{
    size_t count = executorch_input_count();
    char **names = xcalloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = xprintf("%zu", i);
    struct span model = {0};
    bool made = inputs_check_names(session->settings, (const char *const *)names, count, error) &&
                file_map(settings_text(session->settings, "model"), &model, error);
    for (size_t i = 0; i < count; i++) {
        made = made && (make_input(session, i, input_request(session->settings, names[i], i), model,
                                   error) ||
                        error_add_place(error, "input %zu", i));
        free(names[i]);
    }
    file_unmap(&model);
    free(names);
    return made;
}

static void *load(const setting_list *settings, struct error *error)
{
    static struct session session;
    session.settings = settings;
    session.is_traced = *settings_text(settings, "trace") != '\0';
    bool loaded = link_runtime(settings, error) && runtime_memory_mark() &&
                  open_program(&session, error) && choose_method(&session, error) &&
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

static void report_outputs(void *state)
{
    (void)state;
    for (size_t i = 0; i < executorch_output_count(); i++) {
        struct executorch_tensor tensor;
        char *name = xprintf("%zu", i);
        if (executorch_output(i, &tensor))
            reply_output(name, type_name(tensor.type), tensor.data, tensor.data ? tensor.bytes : 0);
        free(name);
    }
}

static bool describe_output(void *state, size_t index, struct output *output)
{
    (void)state;
    struct executorch_tensor tensor;
    if (index >= executorch_output_count())
        return false;
    output->is_tensor = executorch_output(index, &tensor) && tensor.rank <= MOST_DIMENSIONS;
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
             : fail_system(error, "this ExecuTorch was built without its event tracer");
    free(folder);
    free(dump);
    return saved;
}

const struct backend executorch_backend = {
    .name = "executorch",
    .load = load,
    .infer = infer,
    .explain = explain,
    .outputs = report_outputs,
    .describe_output = describe_output,
    .save_profile = save_profile,
};
