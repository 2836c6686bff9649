/* The input and output buffers of a LiteRT session. */
#include "runner/probe/litert_session.h"

struct quantisation litert_quantisation_of(void *tensor)
{
    struct litert_quantisation stated = {0};
    int kind = 0;
    if (litert.GetQuantizationTypeId(tensor, &kind) == 0 && kind == LITERT_PER_TENSOR)
        litert.GetPerTensorQuantization(tensor, &stated);
    return (struct quantisation){stated.scale, stated.zero_point};
}

static struct shape shape_of(const struct litert_layout *layout)
{
    struct shape shape = {.rank = MIN(layout->rank, MOST_DIMENSIONS)};
    memcpy(shape.sizes, layout->dimensions, sizeof shape.sizes);
    return shape;
}

static int describe_input(const struct litert_session *session, size_t index)
{
    struct model_input *input = &session->described[index];
    struct litert_tensor_type type = {0};
    void *tensor;
    int status = litert.GetSignatureInputName(session->signature, index, &input->name);
    status =
        status ? status : litert.GetSignatureInputTensorByIndex(session->signature, index, &tensor);
    status = status ? status : litert.GetRankedTensorType(tensor, &type);
    input->type = litert_type_name(type.element_type);
    input->stated = shape_of(&type.layout);
    const struct element_type *element = element_type_named(input->type);
    if (status == 0 && element && element_is_integral(element))
        input->quantisation = litert_quantisation_of(tensor);
    return status;
}

static int resize_input(const struct litert_session *session, size_t index, bool *is_resized)
{
    const struct shape *wanted = &session->described[index].shape;
    struct litert_layout layout = {0};
    int status = litert.GetCompiledModelInputTensorLayout(session->compiled,
                                                          session->signature_index, index, &layout);
    const struct shape present = shape_of(&layout);
    if (status != 0 || shapes_equal(&present, wanted))
        return status;
    *is_resized = true;
    return litert.CompiledModelResizeInputTensorNonStrict(
        session->compiled, session->signature_index, index, wanted->sizes, wanted->rank);
}

static int create_buffer(struct litert_session *session, bool is_input, size_t index)
{
    struct litert_tensor_type type;
    void *tensor, *requirements;
    int status =
        (is_input ? litert.GetSignatureInputTensorByIndex
                  : litert.GetSignatureOutputTensorByIndex)(session->signature, index, &tensor);
    status = status ? status : litert.GetRankedTensorType(tensor, &type);
    if (!is_input)
        type.layout = session->output_layouts[index];
    else if (status == 0)
        status = litert.GetCompiledModelInputTensorLayout(
            session->compiled, session->signature_index, index, &type.layout);
    if (status == 0)
        status = (is_input ? litert.GetCompiledModelInputBufferRequirements
                           : litert.GetCompiledModelOutputBufferRequirements)(
            session->compiled, session->signature_index, index, &requirements);
    void **buffer = is_input ? &session->inputs[index] : &session->outputs[index];
    return status ? status
                  : litert.CreateManagedTensorBufferFromRequirements(session->environment, &type,
                                                                     requirements, buffer);
}

static bool fill_input(const struct litert_session *session, size_t index, struct error *error)
{
    size_t size = 0;
    void *data = NULL, *buffer = session->inputs[index];
    int status = litert.GetTensorBufferPackedSize(buffer, &size);
    status = status ? status : litert.LockTensorBuffer(buffer, &data, LITERT_LOCK_WRITE);
    if (!litert_check(status, "make its buffer", error))
        return error_add_place(error, "input '%s'", session->described[index].name);
    return feed_fill(index, data, size, error) &&
           litert_check(litert.UnlockTensorBuffer(buffer), "fill an input's buffer", error);
}

static bool make_outputs(struct litert_session *session, bool resized, struct error *error)
{
    int status = litert.GetCompiledModelOutputTensorLayouts(
        session->compiled, session->signature_index, session->output_count, session->output_layouts,
        resized);
    /* Asking for the layouts is what first prepares each operator. */
    bool made = litert_check(status, "prepare the model", error) ||
                (resized && feed_explain_refusal(error));
    for (size_t i = 0; i < session->output_count && made; i++)
        made = litert_check(create_buffer(session, false, i), "make an output buffer", error);
    return made;
}

static void destroy_buffers(void **buffers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (buffers[i])
            litert.DestroyTensorBuffer(buffers[i]);
        buffers[i] = NULL;
    }
}

/* All shapes first: the size of any buffer can depend on any of them. */
static bool reshape(struct litert_session *session, struct error *error)
{
    bool is_resized = false;
    for (size_t i = 0; i < session->input_count; i++) {
        if (!litert_check(resize_input(session, i, &is_resized), "give it that shape", error))
            return error_add_place(error, "input '%s'", session->described[i].name) ||
                   feed_explain_refusal(error);
    }
    destroy_buffers(session->inputs, session->input_count);
    destroy_buffers(session->outputs, session->output_count);
    if (!make_outputs(session, is_resized, error))
        return false;
    for (size_t i = 0; i < session->input_count; i++) {
        if (!litert_check(create_buffer(session, true, i), "make its buffer", error))
            return error_add_place(error, "input '%s'", session->described[i].name);
    }
    return true;
}

static bool take_inputs(void *state, const struct model_input *inputs, bool is_reshaped,
                        struct error *error)
{
    (void)inputs;
    struct litert_session *session = state;
    bool is_taken = !is_reshaped || reshape(session, error);
    for (size_t i = 0; is_taken && i < session->input_count; i++)
        is_taken = fill_input(session, i, error);
    return is_taken;
}

bool litert_make_buffers(struct litert_session *session, struct error *error)
{
    int status = litert.GetNumSignatureInputs(session->signature, &session->input_count);
    status =
        status ? status : litert.GetNumSignatureOutputs(session->signature, &session->output_count);
    session->inputs = xcalloc(session->input_count, sizeof(void *));
    session->described = xcalloc(session->input_count, sizeof *session->described);
    session->outputs = xcalloc(session->output_count, sizeof(void *));
    session->output_layouts = xcalloc(session->output_count, sizeof *session->output_layouts);
    for (size_t i = 0; i < session->input_count && status == 0; i++)
        status = describe_input(session, i);
    return litert_check(status, "read the signature", error) &&
           feed_start(session->described, session->input_count, take_inputs, session, error);
}
