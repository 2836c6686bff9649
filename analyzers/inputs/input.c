#include "analyzers/inputs/input.h"

#include "base/memory.h"

#include <stdlib.h>

/* Small enough to stay in a core's cache between the copy and the parsing. */
#define USUAL_WINDOW (320 * KIB)

void input_init(struct input *input, struct source *source)
{
    *input =
        (struct input){.source = source, .window = xmalloc(USUAL_WINDOW), .capacity = USUAL_WINDOW};
}

void input_release(struct input *input)
{
    if (input->source && input->source->release)
        input->source->release(input->source);
    free(input->source);
    free(input->window);
    *input = (struct input){0};
}

bool input_finish(struct input *input, struct error *error)
{
    if (input->error.kind)
        *error = input->error;
    input_release(input);
    return !error->kind;
}

struct span input_refill(struct input *input, size_t wanted)
{
    if (!input->ended) {
        memmove(input->window, input->window + input->start, input->end - input->start);
        input->end -= input->start;
        input->start = 0;
    }
    while (!input->ended && input->end < wanted) {
        /* Grown only as bytes really arrive, since `wanted` may come from a damaged length. */
        if (input->end == input->capacity) {
            input->capacity = MIN(input->capacity * 2, wanted + USUAL_WINDOW);
            input->window = xreallocarray(input->window, input->capacity, 1);
        }
        ssize_t count = input->source->read(input->source, input->window + input->end,
                                            input->capacity - input->end, &input->error);
        input->ended = count <= 0;
        input->end += (size_t)MAX(count, 0);
    }
    return (struct span){input->window + input->start, input->end - input->start};
}

uint64_t input_drain(struct input *input, uint64_t most)
{
    for (size_t held; input->offset <= most && (held = input_peek(input, 1).length) > 0;)
        input_skip(input, held);
    return input->offset;
}

static void skip_rest_of_line(struct input *input)
{
    for (struct span ahead; input->in_long_line && (ahead = input_peek(input, 1)).length > 0;) {
        const char *end = memchr(ahead.data, '\n', ahead.length);
        input_skip(input, end ? (size_t)(end - ahead.data) + 1 : ahead.length);
        input->in_long_line = !end;
    }
}

bool input_take_line(struct input *input, struct line *line)
{
    skip_rest_of_line(input);
    struct span ahead = input_peek(input, LONGEST_LINE_BYTES);
    if (ahead.length == 0)
        return false;
    ahead.length = MIN(ahead.length, LONGEST_LINE_BYTES);
    const char *end = memchr(ahead.data, '\n', ahead.length);
    if (end)
        ahead.length = (size_t)(end - ahead.data);
    input->in_long_line = !end && ahead.length == LONGEST_LINE_BYTES;
    input_skip(input, ahead.length + (end != NULL));
    /* Old versions of adb double the CR. */
    while (ahead.length > 0 && ahead.data[ahead.length - 1] == '\r')
        ahead.length--;
    *line = (struct line){ahead, end || input->in_long_line};
    return true;
}

struct memory_source {
    struct source source;
    struct span rest;
};

static ssize_t read_memory(struct source *source, char *bytes, size_t room, struct error *error)
{
    (void)error;
    struct span *rest = &((struct memory_source *)source)->rest;
    size_t count = MIN(room, rest->length);
    if (count > 0)
        memcpy(bytes, rest->data, count);
    span_skip(rest, count);
    source->stored_bytes += count;
    return (ssize_t)count;
}

struct source *source_of_memory(struct span bytes)
{
    struct memory_source *memory = xmalloc(sizeof *memory);
    *memory = (struct memory_source){{.read = read_memory}, bytes};
    return &memory->source;
}
