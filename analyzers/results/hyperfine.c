/* hyperfine's --export-json. Each of its times is a launch. */
#include "analyzers/results/foreign.h"
#include "base/clock.h"

static bool recognise(const json_t *document)
{
    return json_has(json_array_get(json_object_get(document, "results"), 0), "command");
}

static void read_results(const json_t *document, case_list *cases)
{
    const json_t *entry, *value;
    size_t i, j;
    json_array_foreach (json_object_get(document, "results"), i, entry) {
        struct case_result *added =
            foreign_add_case(cases, json_text(entry, "command"), &latency_metric);
        json_array_foreach (json_object_get(entry, "times"), j, value)
            foreign_add_launch(added, json_number_value(value) * NS_PER_S);
        if (!json_has(entry, "times"))
            foreign_add_launch(added, json_number_or(entry, "median", json_number(entry, "mean")) *
                                          NS_PER_S);
        /* A signal is written as null. */
        json_array_foreach (json_object_get(entry, "exit_codes"), j, value) {
            if (!json_is_number(value) || json_number_value(value) != 0)
                case_set_error(added,
                               "the command failed in some launches, so its times cannot be used; "
                               "fix it, and run hyperfine again without --ignore-failure");
        }
    }
}

const struct foreign_format hyperfine_format = {"hyperfine", recognise, read_results};
