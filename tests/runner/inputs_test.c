/* A model's inputs, from the config's words through the protocol to the bytes of a tensor. */
#include "base/file.h"
#include "runner/runtimes/inputs.h"
#include "runner/runtimes/npy.h"
#include "tests/support/unit.h"

#include <math.h>

enum { ELEMENTS = 4000 };

static void receive(const char *inputs)
{
    struct workload workload = {.side = unit_json(unit_printf("{'inputs': %s}", inputs)),
                                .runtime = &litert_runtime,
                                .device = &(struct device){.target = &local_target}};
    struct error error = {0};
    ck_assert_msg(inputs_configure(&workload, &error), "%s", error.message);
    settings_clear();
    for (char *rest = workload.orders.data, *line; (line = strsep(&rest, "\n")) && *line;) {
        struct message order;
        ck_assert(protocol_parse(line, &order));
        settings_add(&order);
    }
    workload_release(&workload);
}

static struct span npy_file(int version, const char *dictionary, const char *data)
{
    struct buffer *file = unit_buffer();
    uint32_t length = strlen(dictionary);
    buffer_printf(file, "\x93NUMPY%c%c", version, 0);
    buffer_add(file, &length, version == 1 ? 2 : 4);
    buffer_printf(file, "%s%s", dictionary, data);
    return unit_exact_copy(file->data, file->length);
}

static bool fill(const struct setting *request, const char *type, uint64_t seed, void *data,
                 size_t bytes, struct error *error)
{
    return input_fill_tensor(request, seed, (struct tensor_values){type, {0, 0}, data, bytes},
                             error);
}

#define HEADER(type, order, shape) \
    "{'descr': '" type "', 'fortran_order': " order ", 'shape': " shape ", }   \n"

static const struct {
    int version;
    const char *dictionary, *type;
    struct shape shape;
} arrays[] = {
    {1, HEADER("<f4", "False", "(1, 224, 3)"), "float32", {{1, 224, 3}, 3}},
    {2, HEADER("|u1", "False", "(7,)"), "uint8", {{7}, 1}},
    {3, HEADER("<i8", "False", "()"), "int64", {{0}, 0}},
    {1, "{'shape':(2,2),'fortran_order':False,'descr':'|b1'}", "bool", {{2, 2}, 2}},
};

TEST_EACH(reads_a_whole_npy_header_and_no_part_of_one, arrays)
{
    struct span file = npy_file(arrays[row].version, arrays[row].dictionary, "");
    struct npy_header header;
    ck_assert(npy_recognise(file) && npy_read_header(file, &header, &(struct error){0}));
    ck_assert_str_eq(header.type, arrays[row].type);
    ck_assert_uint_eq(header.shape.rank, arrays[row].shape.rank);
    ck_assert_mem_eq(header.shape.sizes, arrays[row].shape.sizes, sizeof header.shape.sizes);
    ck_assert_uint_eq(header.data_offset, file.length);
    for (size_t length = 0; length < file.length; length++) {
        struct error error = {0};
        ck_assert(!npy_read_header(unit_exact_copy(file.data, length), &header, &error));
        assert_contains(error.message, "cut off");
    }
}

static const char *const bad_arrays[][2] = {
    {HEADER(">f4", "False", "(1,)"), "little-endian"},
    {HEADER("<U8", "False", "(1,)"), "numbers"},
    {HEADER("|O", "False", "(1,)"), "numbers"},
    {HEADER("<f4", "True", "(2, 2)"), "Fortran order"},
    {HEADER("<f4", "False", "(0,)"), "empty"},
    {HEADER("<f4", "False", "(4294967297,)"), "check its shape"},
    {HEADER("<f4", "False", "(1, 1, 1, 1, 1, 1, 1, 1, 1)"), "over 8 dimensions"},
};

TEST_EACH(refuses_an_array_that_it_would_misread, bad_arrays)
{
    struct error error = {0};
    ck_assert(
        !npy_read_header(npy_file(1, bad_arrays[row][0], ""), &(struct npy_header){0}, &error));
    assert_contains(error.message, bad_arrays[row][1]);
}

TEST(an_npy_file_gives_shape_type_and_data)
{
    struct error error = {0};
    ck_assert(file_write("my input.npy", npy_file(1, HEADER("|u1", "False", "(2, 3)"), "abcdef"),
                         &error));
    receive("{'the image': {'file': 'my input.npy'}}");
    const struct setting *request = input_request("the image", 0);
    struct shape shape;
    ck_assert(input_requested_shape(request, &shape));
    ck_assert(shape.rank == 2 && shape.sizes[0] == 2 && shape.sizes[1] == 3);
    char data[7] = "";
    ck_assert(fill(request, "uint8", 0, data, 6, &error));
    ck_assert_str_eq(data, "abcdef");
    ck_assert(!fill(request, "int8", 0, data, 6, &error));
    assert_contains(error.message, "holds uint8, but the model takes int8");
}

TEST(a_raw_file_must_fill_the_tensor_exactly)
{
    unit_write("raw", "abcd");
    receive("{'0': {'file': 'raw'}}");
    const struct setting *request = input_request("x", 0);
    char data[9] = "";
    struct error error = {0};
    ck_assert(fill(request, "float32", 0, data, 4, &error));
    ck_assert_str_eq(data, "abcd");
    ck_assert(!fill(request, "float32", 0, data, 8, &error));
    assert_contains(error.message, "holds 4 bytes of data, but the model takes 8");
    ck_assert(!fill(request, "int8", 0, data, 3, &error));
}

TEST(inputs_go_by_name_or_position)
{
    static const char *const names[] = {"ids", "mask", "state"};
    receive("{'1': {'shape': [5]}, 'state': {}}");
    struct error error = {0};
    ck_assert_ptr_null(input_request("ids", 0));
    ck_assert(input_requested_shape(input_request("mask", 1), &(struct shape){0}));
    ck_assert(!input_requested_shape(input_request("state", 2), &(struct shape){0}));
    ck_assert(inputs_check_names(names, 3, &error));
    ck_assert(!inputs_check_names(names, 2, &error));
    assert_contains(error.message, "no input 'state'; its inputs are: ids, mask");
}

static const struct {
    const char *type, *request;
    double low, high;
} ranges[] = {
    {"float32", "{}", 0, 1},
    {"float64", "{'range': [-1, 1]}", -1, 1},
    {"float16", "{'range': [-4, 100]}", -4, 100},
    {"bfloat16", "{'range': [-2.5, 3]}", -2.5, 3},
    {"int8", "{}", -128, 127},
    {"uint8", "{}", 0, 255},
    {"int32", "{}", 0, 1},
    {"int64", "{'range': [-3, 3]}", -3, 3},
    {"int32", "{'range': [7, 7]}", 7, 7},
    {"int32", "{'range': [0.5, 2.5]}", 1, 2},
    {"bool", "{}", 0, 1},
};

TEST_EACH(generated_values_span_their_range_and_stay_in_it, ranges)
{
    receive(unit_printf("{'x': %s}", ranges[row].request));
    const struct element_type *type = element_type_named(ranges[row].type);
    char *data = unit_keep(xmalloc(ELEMENTS * type->size));
    ck_assert(fill(input_request("x", 0), type->name, 1, data, ELEMENTS * type->size,
                   &(struct error){0}));
    double low = INFINITY, high = -INFINITY, slack = (ranges[row].high - ranges[row].low) / 100;
    for (size_t i = 0; i < ELEMENTS; i++) {
        low = fmin(low, element_load(type, data + i * type->size));
        high = fmax(high, element_load(type, data + i * type->size));
    }
    ck_assert_msg(low >= ranges[row].low && low <= ranges[row].low + slack &&
                      high <= ranges[row].high && high >= ranges[row].high - slack,
                  "the values span %g to %g", low, high);
}

static const char *const unfit_ranges[][2] = {
    {"uint8", "[0, 256]"}, {"uint32", "[-1, 1]"},   {"int8", "[0, 128]"},
    {"bool", "[0, 255]"},  {"int32", "[0.2, 0.8]"}, {"float16", "[0, 1e5]"},
};

TEST_EACH(refuses_a_range_that_the_type_cannot_hold, unfit_ranges)
{
    receive(unit_printf("{'x': {'range': %s}}", unfit_ranges[row][1]));
    char data[8];
    struct error error = {0};
    ck_assert(!fill(input_request("x", 0), unfit_ranges[row][0], 0, data, sizeof data, &error));
    assert_contains(error.message, unfit_ranges[row][0]);
}

TEST(the_seed_alone_decides_the_values)
{
    float first[8], again[8], other[8];
    struct error error = {0};
    ck_assert(fill(NULL, "float32", 1, first, sizeof first, &error));
    ck_assert(fill(NULL, "float32", 2, other, sizeof other, &error));
    ck_assert(fill(NULL, "float32", 1, again, sizeof again, &error));
    ck_assert_mem_eq(first, again, sizeof first);
    ck_assert_mem_ne(first, other, sizeof first);
}

TEST(a_type_that_cannot_be_generated_asks_for_a_file)
{
    char data[8];
    struct error error = {0};
    ck_assert(!fill(NULL, "string", 0, data, sizeof data, &error));
    assert_contains(error.message, "give this input a file");
}

static const struct {
    const char *type;
    double value;
    uint64_t bits;
} nearest[] = {
    {"float16", 1, 0x3c00},        {"float16", -0.1, 0xae66},     {"float16", 0.3, 0x34cd},
    {"float16", 65504, 0x7bff},    {"float16", 0x1p-24, 1},       {"float16", 2047.9, 0x6800},
    {"float16", INFINITY, 0x7c00}, {"bfloat16", 0.1, 0x3dcd},     {"int16", -2, 0xfffe},
    {"uint8", 300, 0xff},          {"float32", -0.1, 0xbdcccccd},
};

TEST_EACH(a_value_is_stored_as_the_nearest_of_its_type, nearest)
{
    const struct element_type *type = element_type_named(nearest[row].type);
    uint64_t bits = 0, again = 0;
    element_store(type, (struct quantisation){0}, nearest[row].value, &bits);
    ck_assert_uint_eq(bits, nearest[row].bits);
    element_store(type, (struct quantisation){0}, element_load(type, &bits), &again);
    ck_assert_uint_eq(again, bits);
}

static const struct {
    const char *request;
    struct quantisation quantisation;
} twins[] = {
    {"{}", {1.0 / 255, -128}},
    {"{'range': [-1, 1]}", {1.0 / 127, 0}},
    {"{'range': [-60, 60]}", {0.5, 3}},
};

TEST_EACH(a_quantised_input_gets_the_real_values_of_its_float_twin, twins)
{
    receive(unit_printf("{'x': %s}", twins[row].request));
    const struct setting *request = input_request("x", 0);
    const struct quantisation by = twins[row].quantisation;
    float real[100];
    int8_t stored[COUNT_OF(real)];
    struct error error = {0};
    ck_assert(fill(request, "float32", 7, real, sizeof real, &error));
    ck_assert(input_fill_tensor(request, 7,
                                (struct tensor_values){"int8", by, stored, sizeof stored}, &error));
    for (size_t i = 0; i < COUNT_OF(real); i++)
        ck_assert_double_eq_tol(by.scale * (double)(stored[i] - by.zero_point), real[i],
                                0.501 * by.scale);
}

TEST(a_range_far_beyond_a_quantised_inputs_real_values_is_of_stored_ones)
{
    receive("{'x': {'range': [0, 255]}}");
    const struct setting *request = input_request("x", 0);
    uint8_t plain[100], quantised[sizeof plain];
    struct error error = {0};
    ck_assert(fill(request, "uint8", 7, plain, sizeof plain, &error));
    ck_assert(input_fill_tensor(
        request, 7, (struct tensor_values){"uint8", {1.0 / 128, 128}, quantised, sizeof quantised},
        &error));
    ck_assert_mem_eq(plain, quantised, sizeof plain);
}
