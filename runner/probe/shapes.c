#include "runner/probe/shapes.h"

#include "runner/probe/reply.h"

#include <stdio.h>
#include <stdlib.h>

/* "" if it has none. */
static const char *own_name(const struct model_input *input, size_t axis)
{
    return input->dimension_names[axis] ? input->dimension_names[axis] : "";
}

static bool is_dynamic(const struct model_input *input, size_t axis)
{
    return axis < input->stated.rank && (input->may_shrink || input->stated.sizes[axis] < 0);
}

/* Whether that is a dynamic dimension of this name. Each also goes by its place, as in axis_1. */
static bool shapes_axis_is(const struct model_input *input, size_t axis, const char *name)
{
    const char by_place[] = {'a', 'x', 'i', 's', '_', (char)('0' + axis), '\0'};
    return *name && is_dynamic(input, axis) &&
           (strcmp(name, own_name(input, axis)) == 0 || strcmp(name, by_place) == 0);
}

/* The caller frees it. */
static char *name_of(const struct model_input *input, size_t axis)
{
    return *own_name(input, axis) ? xstrdup(own_name(input, axis)) : xprintf("axis_%zu", axis);
}

static bool any_has(const struct model_input *inputs, size_t count, const char *name)
{
    for (size_t i = 0; i < count * MOST_DIMENSIONS; i++) {
        if (shapes_axis_is(&inputs[i / MOST_DIMENSIONS], i % MOST_DIMENSIONS, name))
            return true;
    }
    return false;
}

bool shapes_check_name(const input_list *inputs, const char *name, const char *key,
                       struct error *error)
{
    if (any_has(inputs->items, inputs->count, name))
        return true;
    struct buffer known = {0};
    for (size_t i = 0; i < inputs->count; i++) {
        for (size_t axis = 0; axis < MOST_DIMENSIONS; axis++) {
            char *other = name_of(&inputs->items[i], axis);
            if (is_dynamic(&inputs->items[i], axis) && !any_has(inputs->items, i, other))
                buffer_printf(&known, "%s%s", known.length ? ", " : "", other);
            free(other);
        }
    }
    fail_input(error, "%s: the model has no dynamic dimension '%s'; %s%s", key, name,
               known.length ? "its dynamic dimensions are: "
                            : "its shapes are fixed, so remove that setting",
               buffer_text(&known));
    buffer_release(&known);
    return false;
}

int32_t shapes_size_of(const input_list *inputs, const char *name)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const struct model_input *input = &inputs->items[i];
        for (size_t axis = 0; axis < input->shape.rank; axis++) {
            if (input->shape.sizes[axis] >= 0 && shapes_axis_is(input, axis, name))
                return input->shape.sizes[axis];
        }
    }
    return -1;
}

const char *shapes_sequence_name(const input_list *inputs)
{
    const char *found = NULL;
    for (size_t i = 0; i < inputs->count; i++) {
        for (size_t axis = 1; axis < inputs->items[i].stated.rank; axis++) {
            const char *name = own_name(&inputs->items[i], axis);
            if (*name && found && strcmp(name, found) != 0)
                return NULL;
            found = *name ? name : found;
        }
    }
    return found;
}

char *shapes_text(const struct shape *shape)
{
    struct buffer text = {0};
    for (size_t i = 0; i < shape->rank; i++) {
        buffer_separate(&text, ", ");
        if (shape->sizes[i] >= 0)
            buffer_printf(&text, "%d", (int)shape->sizes[i]);
        else
            buffer_add_text(&text, i == 0 ? "1" : "SIZE");
    }
    return buffer_detach(&text);
}

void shapes_report(const char *name, const struct shape *shape, bool is_chosen)
{
    char *text = shapes_text(shape);
    reply_words(is_chosen ? "shape 1" : "shape 0", name, text);
    free(text);
}

char *shapes_stated_text(const struct model_input *input)
{
    struct buffer text = {0};
    for (size_t axis = 0; axis < input->stated.rank; axis++) {
        char *size = input->stated.sizes[axis] < 0 ? name_of(input, axis)
                                                   : xprintf("%d", (int)input->stated.sizes[axis]);
        buffer_printf(&text, "%s%s", axis ? ", " : "", size);
        free(size);
    }
    return buffer_detach(&text);
}

static bool fail_to_fit(const struct model_input *input, const struct shape *array,
                        struct error *error)
{
    char *given = shapes_text(array), *taken = shapes_stated_text(input);
    fail_input(error,
               "the array has the shape [%s], but the model takes [%s]; save one sample of that "
               "shape in each file",
               given, taken);
    free(given);
    free(taken);
    return false;
}

void shapes_take_requested(struct model_input *input, size_t position)
{
    if (!input_requested_shape(input_request(input->name, position), &input->shape))
        input->shape = input->stated;
}

bool shapes_fit_array(const struct model_input *input, struct shape *array, struct error *error)
{
    const struct shape *stated = &input->stated;
    struct shape fitted = *array;
    /* ONNX states an unknown rank as it does a scalar. */
    if (stated->rank == 0 && shape_count(array) != 1)
        return true;
    if (array->rank + 1 == stated->rank) {
        memcpy(fitted.sizes + 1, array->sizes, array->rank * sizeof *array->sizes);
        fitted.sizes[0] = 1;
        fitted.rank++;
    } else if (array->rank == stated->rank + 1 && array->sizes[0] == 1) {
        memcpy(fitted.sizes, array->sizes + 1, stated->rank * sizeof *array->sizes);
        fitted.rank--;
    }
    bool fits = fitted.rank == stated->rank;
    for (size_t axis = 0; fits && axis < fitted.rank; axis++)
        fits = is_dynamic(input, axis) || fitted.sizes[axis] == stated->sizes[axis];
    if (!fits)
        return fail_to_fit(input, array, error);
    *array = fitted;
    return true;
}

static bool check_is_settled(const struct model_input *input, struct error *error)
{
    const struct shape *shape = &input->shape;
    bool fits = !input->may_shrink || shape->rank == input->stated.rank;
    for (size_t axis = 0; fits && axis < shape->rank; axis++) {
        fits = !input->may_shrink || shape->sizes[axis] <= input->stated.sizes[axis];
        if (shape->sizes[axis] >= 0)
            continue;
        char *name = name_of(input, axis), *sizes = shapes_text(shape);
        fail_input(error,
                   "it has a dynamic dimension, whose size decides how much work is timed; give "
                   "the size that your app uses, as in dims: {%s: SIZE} or in inputs: {'%s': "
                   "{shape: [%s]}}",
                   name, input->name, sizes);
        free(sizes);
        free(name);
        return false;
    }
    return fits ||
           fail_input(
               error,
               "the shape that was given has another number of dimensions than the model's, or is "
               "larger than the model allows; 'perfgate inspect' shows the largest shape");
}

bool shapes_settle(const input_list *inputs, bool may_pad, struct error *error)
{
    for (size_t i = 0; i < inputs->count; i++) {
        struct model_input *input = &inputs->items[i];
        for (size_t axis = 0; axis < input->shape.rank; axis++) {
            int32_t *size = &input->shape.sizes[axis];
            const struct setting *dim;
            for (size_t at = 0; (dim = settings_next("dim", &at));) {
                if (!shapes_axis_is(input, axis, dim->values[0]))
                    continue;
                int32_t own = *size < 0 ? shapes_size_of(inputs, dim->values[0]) : *size,
                        asked = (int32_t)strtol(dim->values[1], NULL, 10);
                *size = may_pad || axis == 0 || own < 0 ? asked : MIN(own, asked);
            }
            *size = *size < 0 ? shapes_size_of(inputs, own_name(input, axis)) : *size;
            *size = *size < 0 && axis == 0 ? 1 : *size;
        }
        if (!check_is_settled(input, error))
            return error_add_place(error, "input '%s'", input->name);
    }
    return true;
}
