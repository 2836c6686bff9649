#include "reports/report.h"

#include "base/file.h"
#include "base/memory.h"

#include <stdlib.h>

/* A shallow copy, so that the result stays as it is. */
static json_t *without_views(const json_t *side)
{
    json_t *copy = json_copy((json_t *)side);
    json_object_del(copy, "views");
    if (json_has(side, "against"))
        json_object_set_new(copy, "against", without_views(json_object_get(side, "against")));
    return copy;
}

void reports_add_result(struct buffer *out, const json_t *result)
{
    json_t *copy = json_copy((json_t *)result), *cases = json_array();
    const json_t *result_case;
    size_t i;
    json_array_foreach (json_object_get(result, "cases"), i, result_case)
        json_array_append_new(cases, without_views(result_case));
    json_object_set_new(copy, "cases", cases);
    json_add_document(out, copy);
    json_decref(copy);
}

static void render_views(struct buffer *out, const json_t *result)
{
    json_t *document = json_pack("{s:i}", "format_version", VIEWS_FORMAT_VERSION);
    json_copy_member(document, result, "run_id");
    json_t *cases = json_member_object(document, "cases");
    const json_t *result_case;
    size_t i;
    json_array_foreach (json_object_get(result, "cases"), i, result_case)
        json_object_set_new(cases, json_text(result_case, "id"),
                            json_pack("{s:O*,s:O*}", "new", json_object_get(result_case, "views"),
                                      "old", json_at(result_case, "against.views")));
    json_add_document(out, document);
    json_decref(document);
}

const struct reporter result_reporter = {.file_name = "result.json", .render = reports_add_result};
const struct reporter views_reporter = {.file_name = "views.json", .render = render_views};

bool reports_restore_views(const char *folder, json_t *result, struct error *error)
{
    char *path = path_join(folder, views_reporter.file_name);
    json_t *document = json_read_file(path, error), *result_case;
    if (document && (json_number(document, "format_version") != VIEWS_FORMAT_VERSION ||
                     strcmp(json_text(result, "run_id"), json_text(document, "run_id")) != 0))
        fail_input(error, "'%s' is of another run or another version of perfgate", path);
    size_t i;
    json_array_foreach (json_object_get(result, "cases"), i, result_case) {
        const json_t *sides =
            json_object_get(json_object_get(document, "cases"), json_text(result_case, "id"));
        if (error->kind || !sides)
            continue;
        json_object_set(result_case, "views", json_object_get(sides, "new"));
        json_object_set(json_object_get(result_case, "against"), "views",
                        json_object_get(sides, "old"));
    }
    json_decref(document);
    free(path);
    return !error->kind;
}
