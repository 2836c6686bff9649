/* A sample's .npz or .npy file, through the pack, into tensors of other types and shapes. */
#include "runner/probe/sample_pack.h"
#include "runner/sources/sample_files.h"
#include "tests/fuzz/target.h"

#include <math.h>

static void fill(struct pack *pack, const struct packed *array, const char *type,
                 struct quantisation quantisation)
{
    struct error error = {0};
    if (!pack_check_type(pack, array, type, quantisation, &error))
        return;
    struct fitting fitting = {pack_shape(array), pack_shape(array), true, INFINITY};
    for (size_t axis = 0; axis < fitting.to.rank; axis++)
        fitting.to.sizes[axis] = axis % 2 ? 2 : 3;
    size_t bytes = shape_count(&fitting.to) * element_type_named(type)->size;
    const struct tensor_values tensor = {type, quantisation, xmalloc(bytes), bytes};
    require(pack_fill(pack, array, fitting, tensor, &error));
    free(tensor.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    enter_scratch_folder();
    struct buffer written = {0};
    sample_files_pack(&written, (struct span){(const char *)bytes, length});
    write_input("pack", (const uint8_t *)buffer_text(&written), written.length);
    buffer_release(&written);

    struct pack pack = {0};
    struct packed array;
    require(pack_open(&pack, "pack", &(struct error){0}));
    for (uint64_t at = 0; at < pack.bytes;) {
        require(pack_next(&pack, &at, &array, &(struct error){0}));
        fill(&pack, &array, "float16", (struct quantisation){0});
        fill(&pack, &array, "int64", (struct quantisation){0});
        fill(&pack, &array, "int8", (struct quantisation){0.5, -3});
    }
    close(pack.descriptor);
    return 0;
}
