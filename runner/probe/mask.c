#include "runner/probe/mask.h"

#include "runner/probe/reply.h"

void mask_take(struct mask *mask, const struct model_input *input, struct tensor_values tensor)
{
    const struct element_type *type = element_type_named(tensor.type_name);
    size_t count = shape_count(&input->shape);
    bool is_first = mask->marks.length == 0;
    if (!(strstr(input->name, "attention_mask") || strstr(input->name, "input_mask")) || !type ||
        input->shape.rank != 2 || tensor.bytes != count * type->size ||
        !(is_first || shapes_equal(&mask->shape, &input->shape)))
        return;
    mask->shape = input->shape;
    for (size_t i = 0; i < count; i++) {
        double value = element_load(type, (const char *)tensor.data + i * type->size);
        /* A mask that is added to the scores has its zeros at the tokens. */
        if (value != 0 && value != 1) {
            mask->marks.length = 0;
            return;
        }
        if (is_first)
            buffer_add_char(&mask->marks, '0');
        if (value == 1)
            mask->marks.data[i] = '1';
    }
}

/*
 * 0 if it has none. A cache or a map of attention has its heads first. A row of classes or an
 * embedding may be as long as the mask by chance, so only the ends of a span count among rows.
 */
static size_t axis_of_positions(const char *name, const struct shape *output, int32_t length)
{
    if (output->rank == 4 && output->sizes[2] == length)
        return 2;
    bool is_of_span = strstr(name, "start") || strncmp(name, "end", 3) == 0;
    return output->rank >= (is_of_span ? 2U : 3U) && output->sizes[1] == length;
}

void mask_report(const struct mask *mask, const char *name, const struct shape *output)
{
    enum { MARKS_IN_A_LINE = 16 * KIB };
    const struct buffer *marks = &mask->marks;
    size_t axis = axis_of_positions(name, output, mask->shape.sizes[1]), stride = 1;
    if (marks->length == 0 || axis == 0 || output->sizes[0] != mask->shape.sizes[0] ||
        !memchr(marks->data, '0', marks->length) || !memchr(marks->data, '1', marks->length))
        return;
    while (++axis < output->rank)
        stride *= (size_t)output->sizes[axis];
    for (size_t at = 0; at < marks->length; at += MARKS_IN_A_LINE)
        reply_line("mask %zu %d %.*s", stride, (int)mask->shape.sizes[1],
                   (int)MIN(marks->length - at, MARKS_IN_A_LINE), marks->data + at);
}
