#include "runner/probe/outputs.h"

#include "runner/probe/feed.h"
#include "runner/probe/reply.h"
#include "runner/probe/shapes.h"

#include <stdlib.h>
#include <string.h>

static bool describe(const struct backend *backend, void *state, size_t index,
                     struct output *output)
{
    *output = (struct output){0};
    return backend->describe_output && backend->describe_output(state, index, output);
}

bool outputs_read(const struct backend *backend, void *state, size_t index, struct output *output)
{
    bool exists = describe(backend, state, index, output);
    if (exists && backend->copy_output)
        backend->copy_output(state, index, output);
    return exists;
}

struct output outputs_of_logits(const float *logits, int32_t count)
{
    return (struct output){.name = "logits",
                           .is_tensor = true,
                           .shape = {{count}, 1},
                           .has_values = logits != NULL,
                           .type = element_type_named("float32"),
                           .data = logits,
                           .bytes = (size_t)count * sizeof(float)};
}

static char *name_of(const struct output *output, size_t index)
{
    return output->name ? xstrdup(output->name) : xprintf("%zu", index);
}

void outputs_report_shapes(const struct backend *backend, void *state)
{
    struct output output;
    for (size_t i = 0; describe(backend, state, i, &output); i++) {
        char *name = name_of(&output, i), *sizes = shapes_text(&output.shape);
        if (output.is_tensor)
            reply_words("output_shape", name, sizes);
        free(sizes);
        free(name);
    }
}

static size_t row_length(const struct shape *shape)
{
    size_t rank = shape->rank;
    while (rank > 0 && shape->sizes[rank - 1] <= 1)
        rank--;
    return rank > 0 ? (size_t)shape->sizes[rank - 1] : 1;
}

void outputs_report_values(const struct backend *backend, void *state)
{
    struct output output;
    for (size_t i = 0; outputs_read(backend, state, i, &output); i++) {
        char *name = name_of(&output, i);
        if (output.has_values) {
            reply_output(name, row_length(&output.shape), &output);
            feed_report_mask(name, &output.shape);
        }
        free(name);
    }
}

bool outputs_continue_text(struct text_place *place)
{
    size_t first = (size_t)setting_number("first_tokens");
    if (first > 0)
        *place = (struct text_place){place->position + place->count, place->count ? 1 : first};
    return first > 0;
}

/* A vocabulary has its special tokens at its ends, and its frequent words near its start. */
int32_t outputs_token(size_t position, int32_t vocabulary_size)
{
    enum { LARGE_PRIME = 7919 };
    return vocabulary_size / 64 +
           (int32_t)((position + 1) * LARGE_PRIME % (size_t)MAX(vocabulary_size / 4, 1));
}

bool outputs_find(const struct backend *backend, void *state, const char *wanted, size_t *index,
                  struct error *error)
{
    struct buffer known = {0};
    struct output output;
    size_t matches = 0;
    for (size_t i = 0; describe(backend, state, i, &output); i++) {
        if (!output.is_tensor)
            continue;
        char *name = name_of(&output, i), *position = xprintf("%zu", i),
             *sizes = shapes_text(&output.shape);
        /* A name that is a number comes before a position. */
        bool is_named = strcmp(name, wanted) == 0;
        if (is_named || !*wanted || (matches == 0 && strcmp(position, wanted) == 0)) {
            *index = i;
            matches = is_named ? 1 : matches + 1;
        }
        buffer_printf(&known, "%s%s [%s]", known.length ? ", " : "", name, sizes);
        free(sizes);
        free(position);
        free(name);
    }
    if (matches != 1 && *wanted)
        fail_input(error, "the model has no output '%s'; set per_output.output to one of: %s",
                   wanted, buffer_text(&known));
    else if (matches != 1)
        fail_input(error,
                   "the model has %zu outputs; set per_output.output to the one to count: %s",
                   matches, buffer_text(&known));
    buffer_release(&known);
    return matches == 1;
}

int64_t outputs_count_values(const struct backend *backend, void *state, size_t index)
{
    struct output output;
    return describe(backend, state, index, &output) && output.is_tensor
               ? (int64_t)shape_count(&output.shape)
               : 0;
}
