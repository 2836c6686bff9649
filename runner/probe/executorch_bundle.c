#include "runner/probe/executorch_bundle.h"

#include "base/file.h"
#include "base/flatbuffer.h"

#include <errno.h>

#define IDENTIFIER "BP08"

enum { ROOT_SUITES = 1, ROOT_PROGRAM, SUITE_METHOD = 0, SUITE_CASES, CASE_INPUTS = 0 };
enum { VALUE_KIND, VALUE_BODY, KIND_TENSOR = 1, TENSOR_SIZES = 1, TENSOR_DATA };

static char *copy_program(struct span bundle, struct error *error)
{
    struct flatbuffer file = flat_open(bundle);
    struct span program = flat_string(flat_root(&file), ROOT_PROGRAM);
    if (file.damaged) {
        fail_input(error, "the bundled program is cut off or damaged; copy or export it again");
        return NULL;
    }
    int copy = file_open_temporary();
    if (copy >= 0 && file_write_all(copy, program))
        return xprintf("/proc/self/fd/%d", copy);
    fail_system(error, "cannot copy the program out of its bundle: %s; set TMPDIR under env",
                strerror(errno));
    return NULL;
}

char *bundle_program_path(const char *path, struct error *error)
{
    struct span content;
    if (!file_map(path, &content, error))
        return NULL;
    char *program =
        flat_has_identifier(content, IDENTIFIER) ? copy_program(content, error) : xstrdup(path);
    file_unmap(&content);
    return program;
}

bool bundle_input(struct span bundle, const char *method, size_t index, struct shape *shape,
                  struct span *data)
{
    if (!flat_has_identifier(bundle, IDENTIFIER))
        return false;
    struct flatbuffer file = flat_open(bundle);
    struct flat_vector suites = flat_vector(flat_root(&file), ROOT_SUITES);
    for (size_t i = 0; i < suites.count; i++) {
        struct flat_table suite = flat_table_at(suites, i);
        struct flat_vector cases = flat_vector(suite, SUITE_CASES);
        if (!span_is(flat_string(suite, SUITE_METHOD), method) || cases.count == 0)
            continue;
        struct flat_vector inputs = flat_vector(flat_table_at(cases, 0), CASE_INPUTS);
        if (index >= inputs.count ||
            flat_number(flat_table_at(inputs, index), VALUE_KIND, 1) != KIND_TENSOR)
            return false;
        struct flat_table tensor = flat_table(flat_table_at(inputs, index), VALUE_BODY);
        struct flat_vector sizes = flat_vector(tensor, TENSOR_SIZES);
        *shape = (struct shape){.rank = MIN(sizes.count, MOST_DIMENSIONS)};
        for (size_t j = 0; j < shape->rank; j++)
            shape->sizes[j] = flat_int_at(sizes, j);
        *data = flat_string(tensor, TENSOR_DATA);
        return !file.damaged;
    }
    return false;
}
