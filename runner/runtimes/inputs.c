#include "runner/runtimes/inputs.h"

#include "base/file.h"

#include "runner/probe/protocol.h"
#include "runner/runtimes/npy.h"

#include <stdlib.h>

static void join_numbers(struct buffer *out, const json_t *numbers)
{
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        buffer_separate(out, ",");
        buffer_printf(out, "%.15g", json_number_value(json_array_get(numbers, i)));
    }
}

static bool read_header(const char *path, struct npy_header *header, struct error *error)
{
    struct span content;
    if (!file_map(path, &content, error))
        return false;

    bool ok = !npy_recognise(content) || npy_read_header(content, header, error) ||
              error_add_place(error, "%s", path);
    file_unmap(&content);
    return ok;
}

static bool configure_input(struct workload *workload, const char *name, const json_t *input,
                            struct error *error)
{
    const char *path = json_text(input, "file");
    struct npy_header header = {0};
    char *there = NULL;
    if (*path && !(read_header(path, &header, error) &&
                   (there = workload_deliver_one(workload, path, error))))
        return false;

    struct buffer shape = {0}, range = {0}, *orders = &workload->orders;
    join_numbers(&shape, json_object_get(input, "shape"));
    join_numbers(&range, json_object_get(input, "range"));
    for (size_t i = 0; !json_has(input, "shape") && i < header.shape.rank; i++)
        buffer_printf(&shape, "%s%d", i ? "," : "", header.shape.sizes[i]);

    buffer_add_text(orders, "set input");
    protocol_add_word(orders, name);
    protocol_add_word(orders, buffer_text(&shape));
    protocol_add_word(orders, there ? there : "");
    free(there);
    buffer_printf(orders, " %zu", header.data_offset);
    protocol_add_word(orders, header.type);
    protocol_add_word(orders, buffer_text(&range));
    buffer_add_char(orders, '\n');
    buffer_printf(&workload->identity, "%s:%s:%s;", name, buffer_text(&shape), buffer_text(&range));
    buffer_release(&shape);
    buffer_release(&range);
    return true;
}

bool inputs_configure(struct workload *workload, struct error *error)
{
    const char *name;
    json_t *input;
    json_object_foreach (json_object_get(workload->side, "inputs"), name, input) {
        if (!configure_input(workload, name, input, error))
            return false;
    }
    return true;
}
