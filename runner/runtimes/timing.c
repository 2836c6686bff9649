#include "runner/runtimes/timing.h"

bool timing_check(const struct config *config, const json_t *timing, bool may_be_section,
                  struct error *error)
{
    const json_t *source = json_object_get(timing, "pattern");
    if (!timing || (may_be_section && json_has(timing, "section") && !source))
        return true;
    if (json_has(timing, "section"))
        return config_fail(config, timing, error,
                           "timing.section names a trace section of an Android app, and cannot be "
                           "used with a pattern or a command; remove section or pattern");
    if (!source || !json_has(timing, "unit"))
        return config_fail(config, timing, error,
                           "'%s' is missing in timing; give both pattern and unit, as in {pattern: "
                           "'took ([0-9.]+) ms', unit: ms}",
                           source ? "unit" : "pattern");
    struct pattern *pattern = pattern_compile(json_string_value(source), error);
    bool captures = pattern && pattern_group_count(pattern) > 0;
    bool has_more = captures && pattern_has_groups_beside_first(pattern);
    pattern_free(pattern);
    if (has_more)
        return config_fail(config, source, error,
                           "the pattern has several groups, and only one can be the time; write "
                           "the others as (?:...), and declare their numbers under metrics");
    return captures || config_fail(config, source, error,
                                   "the pattern has no group for the time; "
                                   "put parentheses around the number, as in 'took ([0-9.]+) ms'");
}

bool timing_configure(struct workload *workload, struct error *error)
{
    const json_t *timing = json_object_get(workload->side, "timing");
    if (!json_has(timing, "pattern"))
        return true;
    json_set_text(workload->description, "timing", json_text(timing, "pattern"));
    workload_set(workload, "prints_times", "1");
    workload->timing = pattern_compile(json_text(timing, "pattern"), error);
    if (workload->timing)
        *vector_push(&workload->patterns) =
            (struct value_pattern){&latency_metric, workload->timing, json_text(timing, "unit")};
    return workload->timing != NULL;
}
