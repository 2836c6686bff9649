#include "analyzers/results/foreign.h"

#include "analyzers/stats/series.h"

/* Layout in memory alone moves a benchmark by this much between processes. */
static const double DRIFT_BETWEEN_PROCESSES = 0.05;

static const struct foreign_format *const formats[] = {&hyperfine_format, &jetpack_format,
                                                       &google_benchmark_format};

static json_t *metric_of(const json_t *result_case)
{
    return json_object_iter_value(json_object_iter(json_object_get(result_case, "metrics")));
}

json_t *foreign_add_case(json_t *cases, const char *name, const char *metric)
{
    json_t *result_case = json_append_object(cases);
    json_set_text(result_case, "id", name);
    json_set_text(result_case, "title", name);
    json_set_text(result_case, "benchmark", name);
    json_member_object(json_member_object(result_case, "metrics"), metric);
    return result_case;
}

void foreign_add_launch(json_t *result_case, double value)
{
    if (value > 0 && value < 1e18)
        json_array_append_new(json_member_array(metric_of(result_case), "launches"),
                              json_real(value));
    else if (!json_has(result_case, "error"))
        json_set_text(result_case, "error",
                      "one of its figures is zero, negative, no number or in an unknown unit; mend "
                      "the benchmark, and run it again");
}

void foreign_share_a_process(json_t *result_case)
{
    json_set_real(result_case, "drift", DRIFT_BETWEEN_PROCESSES);
    json_set_text(
        result_case, "note",
        "its repetitions share one process, so 5% of drift between processes is allowed for");
}

static void finish_case(json_t *result_case, const char *format)
{
    const json_t *launches = json_object_get(metric_of(result_case), "launches");
    size_t count = json_array_size(launches);
    json_set_whole(metric_of(result_case), "median", series_median_of_json(launches));
    json_set_whole(result_case, "launches", (double)count);
    json_set_whole(result_case, "inferences", (double)count);
    json_set_text(result_case, "target", format);
    if (count == 0 && !json_has(result_case, "error"))
        json_set_text(result_case, "error",
                      "the file holds no measurement of it; run the benchmark again");
}

/* hyperfine repeats a command for each value of a parameter that only --prepare uses. */
static void number_namesakes(json_t *cases)
{
    json_t *counts = json_object(), *result_case;
    size_t i;
    json_array_foreach (cases, i, result_case) {
        const char *name = json_text(result_case, "benchmark");
        double count = json_number(counts, name) + 1;
        json_set_whole(counts, name, count);
        if (count > 1) {
            json_set_format(result_case, "id", "%s#%.0f", name, count);
            json_set_format(result_case, "title", "%s #%.0f", name, count);
        }
    }
    json_decref(counts);
}

json_t *foreign_read(const json_t *document)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (!formats[i]->recognise(document))
            continue;
        json_t *result = json_pack("{s:s}", "format", formats[i]->name),
               *cases = json_member_array(result, "cases");
        formats[i]->read(document, cases);
        number_namesakes(cases);
        for (size_t j = 0; j < json_array_size(cases); j++)
            finish_case(json_array_get(cases, j), formats[i]->name);
        return result;
    }
    return NULL;
}
