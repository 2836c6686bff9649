#include "analyzers/inputs/layer.h"

#include "base/memory.h"

bool check_expansion(const struct source *source, uint64_t given_bytes, struct error *error)
{
    return given_bytes <= FREE_EXPANSION_BYTES ||
           given_bytes / MOST_EXPANSION <= source->stored_bytes ||
           fail_input(error,
                      "the file expands to more than %d times its size, which no real trace does; "
                      "if you trust the file, decompress it first",
                      MOST_EXPANSION);
}

void *layer_new(size_t size, struct input *inner, struct source operations)
{
    struct layer *layer = xcalloc(1, size);
    *layer = (struct layer){.source = operations, .inner = *inner};
    *inner = (struct input){0};
    return layer;
}

void layer_release(struct source *source)
{
    input_release(&((struct layer *)source)->inner);
}

ssize_t layer_give(struct layer *layer, size_t count, struct error *error)
{
    const struct input *inner = &layer->inner;
    layer->given_bytes += count;
    /* Leaving out what still waits in the window, where that is plain file. */
    uint64_t waiting = inner->end - inner->start;
    layer->source.stored_bytes = inner->source->stored_bytes == inner->offset + waiting
                                     ? inner->offset
                                     : inner->source->stored_bytes;
    layer->source.cut_off |= inner->source->cut_off;
    if (count == 0 && inner->error.kind) {
        *error = inner->error;
        return -1;
    }
    return check_expansion(&layer->source, layer->given_bytes, error) ? (ssize_t)count : -1;
}
