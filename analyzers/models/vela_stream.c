/* An Ethos-U payload: named blocks, which give sizes but no operators. */
#include "analyzers/models/payloads.h"

enum { NAME_BYTES = 16, SIZE_OFFSET = 16, EXTERNAL_OFFSET = 20, HEADER_BYTES = 32, ALIGNMENT = 16 };

static void read_block(struct flatbuffer *stream, uint64_t position, struct span name,
                       uint64_t size, json_t *region)
{
    bool is_external = flat_raw_number(stream, position + EXTERNAL_OFFSET, 1) == 1;
    if (span_is(name, "scratch_size"))
        json_set_whole(region, "scratch_bytes",
                       (double)flat_raw_number(stream, position + HEADER_BYTES, 4));
    else if (span_is(name, "scratch_data"))
        json_set_whole(region, "scratch_bytes", (double)size);
    else if (span_is(name, "weight_data") && !is_external)
        json_set_whole(region, "weight_bytes", (double)size);
}

void vela_read_payload(struct graph *graph, struct span payload, json_t *region)
{
    if (!span_starts_with(payload, "vela_bin_stream")) {
        graph_warn(graph, "a part that was compiled for the Ethos-U has an unknown layout, so its "
                          "memory is not counted");
        return;
    }
    struct flatbuffer stream = flat_enter(&graph->file, payload);
    for (uint64_t position = 0; !stream.damaged;) {
        struct span name = flat_range(&stream, position, NAME_BYTES);
        name.length = strnlen(name.data, name.length);
        if (span_is(name, "vela_end_stream"))
            break;
        uint64_t size = flat_raw_number(&stream, position + SIZE_OFFSET, 4);
        read_block(&stream, position, name, size, region);
        position += HEADER_BYTES + (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    flat_leave(&graph->file, &stream);
}
