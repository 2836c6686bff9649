#include "runner/probe/sample_pack.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_to_read(struct error *error)
{
    return fail_system(error, "perfgate's temporary copy of the samples is missing or cut off; "
                              "free some disk space, and run again");
}

bool pack_open(struct pack *pack, const char *path, struct error *error)
{
    struct stat status;
    pack->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (pack->descriptor < 0 || fstat(pack->descriptor, &status) != 0)
        return fail_to_read(error);
    pack->bytes = (uint64_t)status.st_size;
    return true;
}

static bool read_whole(const struct pack *pack, uint64_t offset, char *to, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t count = pread(pack->descriptor, to + done, bytes - done, (off_t)(offset + done));
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
}

/* Borrowed until the next call. NULL on failure. It reads up to `ahead` bytes at once. */
static const char *look_at(struct pack *pack, uint64_t offset, size_t bytes, size_t ahead)
{
    if (offset < pack->window_offset || offset + bytes > pack->window_offset + pack->window_bytes) {
        size_t length =
            (size_t)MIN(MIN(ahead, sizeof pack->window), pack->bytes - MIN(offset, pack->bytes));
        pack->window_offset = offset;
        pack->window_bytes = read_whole(pack, offset, pack->window, length) ? length : 0;
        if (bytes > pack->window_bytes)
            return NULL;
    }
    return pack->window + (offset - pack->window_offset);
}

bool pack_next(struct pack *pack, uint64_t *offset, struct packed *packed, struct error *error)
{
    struct pack_entry *entry = &packed->entry;
    const char *bytes = look_at(pack, *offset, sizeof *entry, 4 * KIB);
    if (!bytes)
        return fail_to_read(error);
    memcpy(entry, bytes, sizeof *entry);
    entry->name[sizeof entry->name - 1] = entry->type[sizeof entry->type - 1] = '\0';
    packed->offset = *offset + sizeof *entry;
    *offset = packed->offset + entry->bytes;
    return (entry->rank <= MOST_DIMENSIONS && entry->bytes <= pack->bytes - packed->offset) ||
           fail_to_read(error);
}

struct shape pack_shape(const struct packed *array)
{
    struct shape shape = {.rank = (size_t)array->entry.rank};
    memcpy(shape.sizes, array->entry.sizes, sizeof shape.sizes);
    return shape;
}

bool pack_check_type(struct pack *pack, const struct packed *array, const char *type_name,
                     struct quantisation quantisation, struct error *error)
{
    const struct pack_entry *entry = &array->entry;
    if (strcmp(entry->type, PACK_PROBLEM) == 0) {
        const char *problem = look_at(pack, array->offset, (size_t)entry->bytes, SIZE_MAX);
        return problem ? fail_input(error, "%.*s", (int)entry->bytes, problem)
                       : fail_to_read(error);
    }
    const struct element_type *from = element_type_named(entry->type),
                              *to = element_type_named(type_name);
    bool is_quantised = quantisation.scale > 0;
    if (from && to && (from == to || (is_quantised && !element_is_integral(from))))
        return true;
    /* Whether pixels are to be scaled, or fractions rounded, only the user knows. */
    if (!from || !to || is_quantised || element_is_integral(from) != element_is_integral(to))
        return fail_input(error,
                          "the array holds %s, but the model takes %s; save it as your app would "
                          "feed it, with astype(numpy.%s)%s",
                          entry->type, type_name, type_name,
                          is_quantised ? ", or save its real values as float32" : "");
    struct range widest = element_range(to);
    return (entry->low >= widest.low && entry->high <= widest.high) ||
           fail_input(error,
                      "the array holds %s from %g to %g, which do not fit the model's %s; check "
                      "its values",
                      entry->type, entry->low, entry->high, type_name);
}

/* Where a row of the tensor starts in the array, counted in values. -1 for a row of padding. */
static int64_t start_of_row(const struct fitting *fitting, size_t row)
{
    int64_t start = 0, stride = fitting->from.sizes[fitting->from.rank - 1];
    for (size_t axis = fitting->to.rank - 1; axis-- > 0;) {
        int64_t index = (int64_t)(row % (size_t)fitting->to.sizes[axis]),
                size = fitting->from.sizes[axis];
        row /= (size_t)fitting->to.sizes[axis];
        if (index >= size && !(axis == 0 && fitting->repeats_first && size > 0))
            return -1;
        start += index % size * stride;
        stride *= size;
    }
    return start;
}

bool pack_fill(struct pack *pack, const struct packed *array, struct fitting fitting,
               struct tensor_values tensor, struct error *error)
{
    const struct element_type *from = element_type_named(array->entry.type),
                              *to = element_type_named(tensor.type_name);
    if (tensor.bytes != shape_count(&fitting.to) * to->size)
        return fail_input(error, "the runtime's buffer for this input does not have the size of "
                                 "its shape; try another delegate");
    if (from == to && array->entry.high <= fitting.most && shapes_equal(&fitting.from, &fitting.to))
        return read_whole(pack, array->offset, tensor.data, tensor.bytes) || fail_to_read(error);

    /* An array of the input's own type holds stored values, and any other real ones. */
    const struct quantisation of_values =
        from == to ? (struct quantisation){0} : tensor.quantisation;
    size_t last = fitting.to.rank > 0 ? fitting.to.rank - 1 : 0;
    size_t width = fitting.to.rank > 0 ? (size_t)fitting.to.sizes[last] : 1,
           given = fitting.to.rank > 0 ? (size_t)fitting.from.sizes[last] : 1;
    bool repeats = fitting.repeats_first && last == 0 && given > 0;
    int64_t start = 0;
    for (size_t i = 0; i < tensor.bytes / to->size; i++) {
        size_t column = repeats ? i % given : i % width;
        char *element = (char *)tensor.data + i * to->size;
        if (column == 0 && last > 0)
            start = start_of_row(&fitting, i / width);
        if (start < 0 || column >= given) {
            element_store(to, tensor.quantisation, 0, element);
            continue;
        }
        const char *source = look_at(pack, array->offset + ((uint64_t)start + column) * from->size,
                                     from->size, (size_t)array->entry.bytes);
        if (!source)
            return fail_to_read(error);
        double value = element_load(from, source);
        element_store(to, of_values, value > fitting.most ? fitting.most : value, element);
    }
    return true;
}
