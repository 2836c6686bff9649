/* The benchmarkData.json of Jetpack's Macrobenchmark and Microbenchmark. Each metric is a case. */
#include "analyzers/results/foreign.h"
#include "analyzers/stats/stats.h"
#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

/* A name ends in its unit. Counts are no cost, and are left out. */
static const struct unit {
    const char *suffix;
    const struct metric *metric;
    double size;
} units[] = {{"Ns", &latency_metric, 1},
             {"Us", &latency_metric, 1e3},
             {"Ms", &latency_metric, 1e6},
             {"Kb", &peak_memory_metric, 1024}};

static bool recognise(const json_t *document)
{
    return json_has(json_array_get(json_object_get(document, "benchmarks"), 0), "className");
}

/* An iteration of a sampled metric is a list, such as of its frames. */
static double value_of(const json_t *run)
{
    if (!json_is_array(run))
        return json_number_value(run);
    series samples = {0};
    bool is_sound = true;
    for (size_t i = 0; i < json_array_size(run); i++) {
        const json_t *sample = json_array_get(run, i);
        is_sound &= json_is_number(sample) && json_number_value(sample) >= 0;
        *vector_push(&samples) = json_number_value(sample);
    }
    double median = is_sound ? stats_median(samples.items, samples.count) : 0;
    free(samples.items);
    return median;
}

/* A section that never ran, or memory of a kind that the app has none of, is 0 in every run. */
static bool is_never_measured(const char *name, const json_t *runs)
{
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        if (!json_is_number(run) || json_number_value(run) != 0)
            return false;
    }
    return !span_starts_with(span_of(name), "time");
}

static void describe(struct case_result *added, const json_t *context, const char *metric)
{
    json_t *environment = added->environment = json_object();
    json_set_text(environment, "device", json_text(json_object_get(context, "build"), "model"));
    json_set_text(environment, "system",
                  json_text(json_object_get(context, "build"), "fingerprint"));
    json_set_text(environment, "clocks", json_flag(context, "cpuLocked") ? "locked" : "free");
    if (strcmp(metric, "timeNs") == 0)
        foreign_share_a_process(added);
}

static void read_metrics(const json_t *context, const json_t *benchmark, json_t *metrics,
                         case_list *cases)
{
    const char *name;
    json_t *metric;
    json_object_foreach (metrics, name, metric) {
        const json_t *runs = json_object_get(metric, "runs");
        const struct unit *unit = NULL;
        for (size_t i = 0; i < COUNT_OF(units); i++)
            unit = span_ends_with(span_of(name), units[i].suffix) ? &units[i] : unit;
        /* What may be zero or negative has no ratio, as a frame's overrun is on any good day. */
        unit = strcmp(name, "frameOverrunMs") == 0 ? NULL : unit;
        unit = is_never_measured(name, runs) ? NULL : unit;
        if (!unit)
            continue;
        char *id = xprintf("%s.%s/%s", json_text(benchmark, "className"),
                           json_text(benchmark, "name"), name);
        struct case_result *added = foreign_add_case(cases, id, unit->metric);
        for (size_t i = 0; i < json_array_size(runs); i++)
            foreign_add_launch(added, value_of(json_array_get(runs, i)) * unit->size);
        describe(added, context, name);
        free(id);
    }
}

static void read_benchmarks(const json_t *document, case_list *cases)
{
    const json_t *context = json_object_get(document, "context"), *benchmark;
    size_t i;
    json_array_foreach (json_object_get(document, "benchmarks"), i, benchmark) {
        read_metrics(context, benchmark, json_object_get(benchmark, "metrics"), cases);
        read_metrics(context, benchmark, json_object_get(benchmark, "sampledMetrics"), cases);
    }
}

const struct foreign_format jetpack_format = {"jetpack", recognise, read_benchmarks};
