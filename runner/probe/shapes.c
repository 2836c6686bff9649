#include "runner/probe/shapes.h"

#include "runner/probe/reply.h"

static void add_sizes(struct buffer *out, const int32_t *sizes, size_t rank)
{
    for (size_t i = 0; i < rank; i++) {
        buffer_separate(out, ", ");
        if (sizes[i] >= 0)
            buffer_printf(out, "%d", (int)sizes[i]);
        else
            buffer_add_text(out, i == 0 ? "1" : "SIZE");
    }
}

char *shapes_text(const struct shape *shape)
{
    struct buffer text = {0};
    add_sizes(&text, shape->sizes, shape->rank);
    return buffer_detach(&text);
}

void shapes_report(const char *name, const int32_t *sizes, size_t rank, bool is_chosen)
{
    struct buffer text = {0};
    add_sizes(&text, sizes, rank);
    reply_shape(name, buffer_text(&text), is_chosen);
    buffer_release(&text);
}

bool shapes_settle(const char *name, const struct setting *request, struct shape *shape,
                   struct error *error)
{
    struct shape requested;
    bool is_chosen = input_requested_shape(request, &requested), is_open = false;
    if (is_chosen)
        *shape = requested;
    if (shape->rank > 0 && shape->sizes[0] < 0) {
        shape->sizes[0] = 1;
        is_chosen = true;
    }
    for (size_t i = 0; i < shape->rank; i++)
        is_open |= shape->sizes[i] < 0;
    if (!is_open) {
        shapes_report(name, shape->sizes, shape->rank, is_chosen);
        return true;
    }
    struct buffer text = {0};
    add_sizes(&text, shape->sizes, shape->rank);
    fail_input(error,
               "it has a dynamic dimension, whose size decides how much work is timed; give the "
               "size that your app uses, as in inputs: {'%s': {shape: [%s]}}",
               name, buffer_text(&text));
    buffer_release(&text);
    return false;
}
