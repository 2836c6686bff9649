#include "cli/saved_result.h"

#include "analyzers/gate/baseline.h"
#include "analyzers/gate/verdict.h"
#include "base/file.h"
#include "cli/out_folder.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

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

bool saved_result_filter(json_t *result, const struct arguments *arguments, struct error *error)
{
    struct pattern *pattern = NULL;
    if (!arguments_pattern(arguments, "filter", &pattern, error))
        return false;
    json_t *cases = json_object_get(result, "cases");
    for (size_t i = json_array_size(cases); pattern && i-- > 0;) {
        if (!pattern_find(pattern, span_of(json_text(json_array_get(cases, i), "id"))))
            json_array_remove(cases, i);
    }
    bool filtered = !pattern || pattern_check_cost(pattern, error);
    pattern_free(pattern);
    return filtered;
}

static void explain_absence(const char *given, struct error *error)
{
    char *manifest = path_join(given, "run.json");
    char *earlier = path_join(given, EARLIER_RESULT);
    if (file_exists(earlier))
        fail_input(error,
                   "'%s' has no result.json, so the last command there did not finish; run it "
                   "again%s, or give the result before it, '%s'",
                   given, file_exists(manifest) ? " with --resume" : "", earlier);
    else if (file_exists(manifest))
        fail_input(error,
                   "the run in '%s' has no result.json, so it did not finish; run it again with "
                   "--resume, or judge what it has with 'perfgate analyze'",
                   given);
    else
        fail_input(
            error,
            "there is no result at '%s'; give the --out of a 'perfgate run', or its result.json",
            given);
    free(manifest);
    free(earlier);
}

json_t *saved_result_read(const char *given, struct error *error)
{
    char *path = folder_exists(given) ? path_join(given, "result.json") : xstrdup(given);
    json_t *result = NULL;
    if (access(path, F_OK) != 0 && errno == ENOENT)
        explain_absence(given, error);
    else
        result = json_read_file(path, error);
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
