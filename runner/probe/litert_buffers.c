/* The input and output buffers of a LiteRT session. */
#include "runner/probe/inputs.h"
#include "runner/probe/litert_session.h"
#include "runner/probe/shapes.h"

#include <stdlib.h>

static bool resize_input(struct litert_session *session, size_t index,
                         const struct setting *request, struct error *error)
{
    const struct litert_api *api = &session->api;
    struct litert_tensor_type type = {0};
    const char *name = "";
    void *tensor;
    int status = api->GetSignatureInputName(session->signature, index, &name);
    status =
        status ? status : api->GetSignatureInputTensorByIndex(session->signature, index, &tensor);
    status = status ? status : api->GetRankedTensorType(tensor, &type);
    struct shape shape = {.rank = MIN(type.layout.rank, MOST_DIMENSIONS)};
    memcpy(shape.sizes, type.layout.dimensions, sizeof shape.sizes);
    if (!litert_check(status, "describe it", error) || !shapes_settle(name, request, &shape, error))
        return false;
    return !input_requested_shape(request, &shape) ||
           litert_check(
               api->CompiledModelResizeInputTensorNonStrict(
                   session->compiled, session->signature_index, index, shape.sizes, shape.rank),
               "give it that shape", error);
}

static int create_input(struct litert_session *session, size_t index,
                        struct litert_tensor_type *type)
{
    const struct litert_api *api = &session->api;
    void *tensor, *requirements;
    int status = api->GetSignatureInputTensorByIndex(session->signature, index, &tensor);
    status = status ? status : api->GetRankedTensorType(tensor, type);
    if (status == 0)
        status = api->GetCompiledModelInputTensorLayout(session->compiled, session->signature_index,
                                                        index, &type->layout);
    if (status == 0)
        status = api->GetCompiledModelInputBufferRequirements(
            session->compiled, session->signature_index, index, &requirements);
    if (status == 0)
        status = api->CreateManagedTensorBufferFromRequirements(
            session->environment, type, requirements, &session->inputs[index]);
    return status;
}

static bool make_input(struct litert_session *session, size_t index, const struct setting *request,
                       struct error *error)
{
    const struct litert_api *api = &session->api;
    struct litert_tensor_type type;
    size_t size = 0;
    void *data = NULL;
    int status = create_input(session, index, &type);
    status = status ? status : api->GetTensorBufferPackedSize(session->inputs[index], &size);
    status =
        status ? status : api->LockTensorBuffer(session->inputs[index], &data, LITERT_LOCK_WRITE);
    if (status != 0)
        return litert_check(status, "make its buffer", error);

    uint64_t seed = input_seed(session->settings, index);
    return input_fill_tensor(request, litert_type_name(type.element_type), seed, data, size,
                             error) &&
           litert_check(api->UnlockTensorBuffer(session->inputs[index]), "fill its buffer", error);
}

typedef bool input_step(struct litert_session *, size_t, const struct setting *, struct error *);

static bool for_each_input(struct litert_session *session, const char *const *names,
                           input_step *step, struct error *error)
{
    for (size_t i = 0; i < session->input_count; i++) {
        if (!step(session, i, input_request(session->settings, names[i], i), error))
            return error_add_place(error, "input '%s'", names[i]);
    }
    return true;
}

static int create_output(struct litert_session *session, size_t index,
                         const struct litert_layout *layout)
{
    const struct litert_api *api = &session->api;
    struct litert_tensor_type type;
    void *tensor, *requirements;
    int status = api->GetSignatureOutputTensorByIndex(session->signature, index, &tensor);
    status = status ? status : api->GetRankedTensorType(tensor, &type);
    type.layout = *layout;
    if (status == 0)
        status = api->GetCompiledModelOutputBufferRequirements(
            session->compiled, session->signature_index, index, &requirements);
    if (status == 0)
        status = api->CreateManagedTensorBufferFromRequirements(
            session->environment, &type, requirements, &session->outputs[index]);
    return status;
}

static bool make_outputs(struct litert_session *session, bool resized, struct error *error)
{
    struct litert_layout *layouts = xcalloc(session->output_count, sizeof *layouts);
    session->output_layouts = layouts;
    int status = session->api.GetCompiledModelOutputTensorLayouts(
        session->compiled, session->signature_index, session->output_count, layouts, resized);
    /* Asking for the layouts is what first prepares each operator. */
    bool made = litert_check(status, "prepare the model", error);
    for (size_t i = 0; i < session->output_count && made; i++)
        made = litert_check(create_output(session, i, &layouts[i]), "make an output buffer", error);
    return made;
}

bool litert_make_buffers(struct litert_session *session, struct error *error)
{
    const struct litert_api *api = &session->api;
    int status = api->GetNumSignatureInputs(session->signature, &session->input_count);
    status =
        status ? status : api->GetNumSignatureOutputs(session->signature, &session->output_count);
    session->inputs = xcalloc(session->input_count, sizeof(void *));
    session->outputs = xcalloc(session->output_count, sizeof(void *));

    const char **names = xcalloc(session->input_count, sizeof *names);
    bool resized = false;
    for (size_t i = 0; i < session->input_count && status == 0; i++) {
        struct shape shape;
        status = api->GetSignatureInputName(session->signature, i, &names[i]);
        resized |= status == 0 &&
                   input_requested_shape(input_request(session->settings, names[i], i), &shape);
    }
    /* All shapes first: the size of any buffer can depend on any of them. */
    bool made = litert_check(status, "read the signature", error) &&
                inputs_check_names(session->settings, names, session->input_count, error) &&
                for_each_input(session, names, resize_input, error) &&
                make_outputs(session, resized, error) &&
                for_each_input(session, names, make_input, error);
    free(names);
    return made;
}
