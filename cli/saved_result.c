#include "cli/saved_result.h"

#include "analyzers/gate/baseline.h"
#include "analyzers/gate/verdict.h"
#include "base/file.h"

#include <stdlib.h>

static json_t *printable(json_t *value)
{
    if (json_is_string(value))
        return json_printable(span_of(json_string_value(value)));
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(value, i, printable(json_array_get(value, i)));
    for (void *member = json_object_iter(value); member;
         member = json_object_iter_next(value, member))
        json_object_iter_set_new(value, member, printable(json_object_iter_value(member)));
    return json_incref(value);
}

void saved_result_make_printable(json_t *result)
{
    json_decref(printable(result));
}

json_t *saved_result_read(const char *given, struct error *error)
{
    char *path = folder_exists(given) ? path_join(given, "result.json") : xstrdup(given);
    json_t *result = json_read_file(path, error);
    if (result &&
        !(check_format_version(result, RESULT_FORMAT_VERSION, "verdict", "result", error) &&
          (json_array_size(json_object_get(result, "cases")) > 0 ||
           fail_input(error, "this result has no cases; run again")))) {
        error_add_place(error, "%s", path);
        json_decref(result);
        result = NULL;
    }
    free(path);
    return result;
}
