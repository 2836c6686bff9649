#include "runner/runtimes/inputs.h"

#include "base/file.h"
#include "runner/probe/protocol.h"
#include "runner/runtimes/npy.h"
#include "runner/sources/sample_files.h"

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

    struct buffer shape = {0}, range = {0}, values = {0}, *orders = &workload->orders;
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
    join_numbers(&values, json_object_get(input, "values"));
    if (values.length > 0)
        workload_set_named(workload, "values", name, values.data);
    if (json_has(input, "size_of"))
        workload_set_named(workload, "size_of", name, json_text(input, "size_of"));
    buffer_release(&shape);
    buffer_release(&range);
    buffer_release(&values);
    return true;
}

static void set_dims(struct workload *workload, const json_t *sweeps, struct buffer *described)
{
    const char *name;
    json_t *given;
    json_object_foreach (json_object_get(workload->side, "dims"), name, given) {
        /* Another revision may sweep what today's config does not set. */
        double size = json_number_value(json_is_array(given) ? json_array_get(given, 0) : given);
        struct buffer sweep = {0};
        buffer_printf(&sweep, "%.0f", size);
        join_numbers(&sweep, json_object_get(sweeps, name));
        buffer_add_text(&workload->orders, "set dim");
        protocol_add_word(&workload->orders, name);
        buffer_printf(&workload->orders, " %.0f %s\n", size, sweep.data);
        buffer_printf(described, "%s=%.0f;", name, size);
        buffer_release(&sweep);
    }
}

static bool set_samples(struct workload *workload, const struct plan_case *planned, enum side side,
                        struct buffer *described, struct error *error)
{
    const struct sample_pack *pack =
        sample_packs_get(planned->packs, json_object_get(planned->benchmark, "samples"), error);
    if (!pack)
        return false;
    buffer_add_text(described, pack->digest.hex);
    const struct target *target = workload->device->target;
    struct delivery delivery = {0};
    string_list there = {0};
    strings_add(&delivery.paths, pack->path);
    if (!target->deliver || target->deliver(workload->device, &delivery, &there, error))
        workload_set_named(workload, "samples", there.count ? there.items[0] : pack->path,
                           side == SIDE_OLD ? "1" : "0");
    strings_release(&delivery.paths);
    strings_release(&there);
    return !error->kind;
}

/* Files go by their content, which is the same in any checkout. */
static void describe_inputs(struct buffer *out, json_t *inputs)
{
    const char *name;
    json_t *input;
    json_object_foreach (inputs, name, input) {
        struct sha256 digest = {0};
        json_t *request = json_copy(input);
        json_object_del(request, "file");
        buffer_add_text(out, name);
        json_add_document(out, request);
        sha256_of_file(json_text(input, "file"), &digest, &(struct error){0});
        buffer_add_text(out, digest.hex);
        json_decref(request);
    }
}

bool inputs_prepare(struct workload *workload, const struct plan_case *planned, enum side side,
                    struct error *error)
{
    workload_set_number(workload, "seed", json_number(workload->side, "seed"));
    struct buffer described = {0};
    buffer_printf(&described, "%.0f", json_number(workload->side, "seed"));
    describe_inputs(&described, json_object_get(workload->side, "inputs"));
    set_dims(workload, json_object_get(planned->benchmark, "dims"), &described);
    bool is_ready = !json_has(planned->benchmark, "samples") ||
                    set_samples(workload, planned, side, &described, error);
    json_set_format(workload->description, "inputs_fingerprint", "%.16s",
                    sha256_of(span_of(described.data)).hex);
    buffer_release(&described);
    return is_ready;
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
