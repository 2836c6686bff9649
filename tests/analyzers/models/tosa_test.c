/* The versions of TOSA that today's exporter does not write. */
#include "analyzers/models/model.h"
#include "tests/support/flat_writer.h"
#include "tests/support/unit.h"

static json_t *read_tosa(int major, int minor, int code, struct error *error)
{
    const char *text =
        unit_printf("{'0': {'0': %d, '1': %d, '2': 0, '3': 0}, '1': [{'0': 'main', '1': [{"
                    " '1': [{'0': %d, '3': ['in'], '4': ['out']}], '3': ['in'], '4': ['out'],"
                    " '2': [{'0': 'in', '1': [1, 8], '2': 4}, {'0': 'out', '1': [2], '2': 4}]}]}]}",
                    major, minor, code);
    return unit_keep_json(model_read(flat_write("TOSA", unit_json(text)), error));
}

static const struct {
    int major, minor, code;
    const char *node;
} numberings[] = {
    {0, 80, 6, "{'name': 'FULLY_CONNECTED', 'inputs': 'int8[1,8]', 'id': 'main/op0'}"},
    {1, 0, 6, "{'name': 'FFT2D', 'inputs': 'int16[1,8]'}"},
    {1, 1, 79, "{'name': 'DIM'}"},
    {1, 1, 500, "{'name': 'TOSA_500'}"},
};

TEST_EACH(each_version_has_its_own_numbers, numberings)
{
    const json_t *graph = read_tosa(numberings[row].major, numberings[row].minor,
                                    numberings[row].code, &(struct error){0});
    assert_json(model_node(graph, 0, 0), numberings[row].node);
    assert_json(graph, "{'warnings': null}");
}

TEST(an_unknown_version_is_refused)
{
    struct error error = {0};
    ck_assert_ptr_null(read_tosa(2, 0, 1, &error));
    assert_contains(error.message, "unknown version 2.0");
}
