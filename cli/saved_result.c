#include "cli/saved_result.h"

#include "analyzers/models/model.h"
#include "base/file.h"
#include "records/bisection.h"

bool saved_result_check_path(const char *path, struct error *error)
{
    if (folder_has_file(path, BISECTION_FILE))
        return fail_input(error,
                          "'%s' holds a bisection, not a run; open its report.html, or give one of "
                          "the run folders under its comparisons/",
                          path);
    return !model_is_at(path) || fail_input(error,
                                            "'%s' is a model, not a result; give the --out folder "
                                            "of a 'perfgate run', such as " DEFAULT_RUN_FOLDER,
                                            path);
}

bool saved_result_filter(struct result *result, const struct arguments *arguments,
                         struct error *error)
{
    struct pattern *pattern = NULL;
    if (!arguments_pattern(arguments, "filter", &pattern, error))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < result->cases.count; i++) {
        struct case_result *judged = &result->cases.items[i];
        if (!pattern || pattern_find(pattern, span_of(or_empty(judged->entry.id))))
            result->cases.items[kept++] = *judged;
        else
            record_release(&case_result_record, judged);
    }
    result->cases.count = kept;
    bool filtered = !pattern || pattern_check_cost(pattern, error);
    pattern_free(pattern);
    return filtered;
}
