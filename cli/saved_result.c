#include "cli/saved_result.h"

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
