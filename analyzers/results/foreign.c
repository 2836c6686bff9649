#include "analyzers/results/foreign.h"

#include "analyzers/cases/launches.h"
#include "analyzers/stats/stats.h"

static const struct foreign_format *const formats[] = {&hyperfine_format, &jetpack_format,
                                                       &google_benchmark_format};

struct case_result *foreign_add_case(case_list *cases, const char *name,
                                     const struct metric *metric)
{
    struct case_result *added = vector_push(cases);
    set_text(&added->entry.id, name);
    set_text(&added->entry.title, name);
    set_text(&added->entry.benchmark, name);
    side_summary_for(&added->side, metric);
    return added;
}

void foreign_add_launch(struct case_result *added, double value)
{
    if (value > 0 && value < 1e18)
        *vector_push(&added->side.metrics.items[0].launches) = value;
    else if (!added->entry.error)
        case_set_error(added, "one of this benchmark's values is zero, negative, not a number or "
                              "in an unknown unit; fix the benchmark, and run it again");
}

void foreign_share_a_process(struct case_result *added)
{
    added->drift = optional_of(DRIFT_BETWEEN_PROCESSES);
    set_text(&added->note, SHARED_PROCESS_NOTE);
}

static void finish_case(struct case_result *added, const char *format)
{
    struct metric_summary *summary = &added->side.metrics.items[0];
    size_t count = summary->launches.count;
    summary->median = metric_round(summary->metric, stats_median(summary->launches.items, count));
    added->side.launches = added->side.inferences = count;
    set_text(&added->entry.target, format);
    if (count == 0 && !added->entry.error)
        case_set_error(added, "the file holds no measurement of this benchmark; run it again");
}

bool foreign_read(const json_t *document, struct result *result)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (!formats[i]->recognise(document))
            continue;
        formats[i]->read(document, &result->cases);
        json_t *counts = json_object();
        for (size_t j = 0; j < result->cases.count; j++) {
            /* hyperfine repeats a command for each value of a parameter that only --prepare uses.
             */
            launches_number_namesake(&result->cases.items[j].entry, counts);
            finish_case(&result->cases.items[j], formats[i]->name);
        }
        json_decref(counts);
        return true;
    }
    return false;
}
