/* Bencher Metric Format: {benchmark: {measure: {value, lower_value, upper_value}}}. */
#include "records/history/exchange.h"

#include <math.h>
#include <stdlib.h>

/* Bencher's built-in measure, which is in nanoseconds too. */
#define THEIR_LATENCY "latency"

static bool import_benchmark(struct history *history, json_t *measures,
                             struct history_record record, struct history_tally *tally,
                             struct error *error)
{
    if (!json_is_object(measures))
        return fail_input(error,
                          "Bencher's format needs an object of measures here; to add perfgate's "
                          "own result.json, use 'perfgate history add'");
    const char *measure;
    json_t *metric;
    json_object_foreach (measures, measure, metric) {
        record.metric = strcmp(measure, THEIR_LATENCY) == 0 ? latency_metric.key : measure;
        record.value = json_number_or(metric, "value", NAN);
        record.low = json_number_or(metric, "lower_value", NAN);
        record.high = json_number_or(metric, "upper_value", NAN);
        if (isnan(record.value))
            return fail_input(error, "'%s' has no number under \"value\"; add one", measure);
        if (!history_put(history, &record, tally, error))
            return false;
    }
    return true;
}

bool history_import_bencher(struct history *history, const json_t *benchmarks,
                            struct history_record run, struct history_tally *tally,
                            struct error *error)
{
    json_t *measures;
    run.environment = "";
    json_object_foreach ((json_t *)benchmarks, run.name, measures) {
        if (!import_benchmark(history, measures, run, tally, error))
            return error_add_place(error, "'%s'", run.name);
    }
    return true;
}

struct newest {
    json_t *benchmarks;
    char *identity; /* of the commit, or of a run that has none */
};

static void collect(void *context, const struct history_record *record)
{
    struct newest *newest = context;
    const char *identity = *record->commit ? record->commit : record->run;
    if (!newest->identity || strcmp(newest->identity, identity) != 0) {
        free(newest->identity);
        newest->identity = xstrdup(identity);
        json_object_clear(newest->benchmarks);
    }
    json_t *metric = json_object();
    json_set_real(metric, "value", record->value);
    json_set_real(metric, "lower_value", record->low);
    json_set_real(metric, "upper_value", record->high);
    json_object_set_new(
        json_member_object(newest->benchmarks, record->name),
        strcmp(record->metric, latency_metric.key) == 0 ? THEIR_LATENCY : record->metric, metric);
}

bool history_export_bencher(struct history *history, const struct history_selection *selection,
                            struct buffer *out, struct error *error)
{
    struct newest newest = {.benchmarks = json_object()};
    bool read =
        history_visit(history, selection, collect, &newest, error) &&
        (newest.identity ||
         fail_input(error, "no value is selected; loosen --commit, --filter, --metric or --since"));
    json_add_document(out, newest.benchmarks);
    json_decref(newest.benchmarks);
    free(newest.identity);
    return read;
}
