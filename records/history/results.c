/* What a history keeps of a result: each metric's median, and each fact that is a number. */
#include "records/history/exchange.h"

#include <math.h>
#include <stdlib.h>

static void put_summary(struct history *history, const struct metric_summary *summary,
                        struct history_record record, struct history_tally *tally,
                        struct error *error)
{
    record.metric = summary->metric->key;
    record.declared = summary->metric->is_declared ? summary->metric : NULL;
    record.value = summary->median;
    for (size_t i = 0; i < summary->launches.count; i++) {
        record.low = fmin(record.low, summary->launches.items[i]);
        record.high = fmax(record.high, summary->launches.items[i]);
    }
    history_put(history, &record, tally, error);
}

static void put_facts(struct history *history, json_t *facts, struct history_record record,
                      struct history_tally *tally, struct error *error)
{
    json_t *fact;
    json_object_foreach (facts, record.metric, fact) {
        record.value = json_number_value(fact);
        if (json_is_number(fact))
            history_put(history, &record, tally, error);
    }
}

/* An id is benchmark/device/settings, and the benchmark's name may hold slashes of its own. */
static char *device_of(const struct case_entry *entry)
{
    struct span rest = span_of(or_empty(entry->id)), device;
    return span_take(&rest, or_empty(entry->benchmark)) && span_take(&rest, "/") &&
                   span_take_field(&rest, '/', &device)
               ? span_copy(device)
               : NULL;
}

/* See dated_series.h. The caller frees it. */
static char *origin_of(const struct run_origin *run, const struct workload_description *workload)
{
    json_t *origin = json_object();
    json_set_text(origin, "config",
                  or_empty(run->config_in_repository ? run->config_in_repository : run->config));
    json_set_text(origin, "runtime", or_empty(workload->runtime));
    json_set_text(origin, "runtime_version", or_empty(workload->runtime_version));
    json_set_format(origin, "model", "%.16s", or_empty(workload->model.sha256));
    char *text = history_environment(origin);
    json_decref(origin);
    return text;
}

bool history_add_result(struct history *history, const struct result *result,
                        struct history_record run, struct history_tally *tally, struct error *error)
{
    run.low = run.high = NAN;
    for (size_t i = 0; i < result->cases.count && !error->kind; i++) {
        const struct case_result *judged = &result->cases.items[i];
        if (judged->verdict == VERDICT_ERROR)
            continue;
        char *environment = history_environment(judged->environment),
             *device = device_of(&judged->entry),
             *origin = origin_of(&result->run, &judged->side.workload);
        run.origin = origin;
        run.name = or_empty(judged->entry.id);
        run.environment = environment;
        run.device = device;
        run.disturbance = judged->disturbance.value;
        run.workload = workload_number(&judged->side.workload);
        /* A case that was hardly timed would add only noise. */
        bool was_timed = !judged->entry.unchanged || judged->side.launches > 1;
        for (size_t j = 0; was_timed && j < judged->side.metrics.count; j++) {
            const struct metric_summary *summary = &judged->side.metrics.items[j];
            if (!side_repeats_decode(&judged->side, summary->metric))
                put_summary(history, summary, run, tally, error);
        }
        put_facts(history, judged->side.facts, run, tally, error);
        free(origin);
        free(device);
        free(environment);
    }
    return !error->kind;
}
