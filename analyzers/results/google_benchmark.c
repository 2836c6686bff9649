/* Google Benchmark's --benchmark_format=json. */
#include "analyzers/results/foreign.h"
#include "base/units.h"

static bool recognise(const json_t *document)
{
    const json_t *first = json_array_get(json_object_get(document, "benchmarks"), 0);
    return json_has(first, "real_time") || json_has(first, "run_type");
}

static void read_benchmarks(const json_t *document, json_t *cases)
{
    json_t *by_name = json_object(), *skipped = json_object(), *entry;
    size_t i;
    json_array_foreach (json_object_get(document, "benchmarks"), i, entry) {
        const char *name = json_text(entry, json_has(entry, "run_name") ? "run_name" : "name");
        bool is_aggregate = json_text_is(entry, "run_type", "aggregate");
        if (json_flag(entry, "skipped"))
            json_set_flag(skipped, name, true);
        if (json_flag(entry, "skipped") ||
            (is_aggregate && !json_text_is(entry, "aggregate_name", "mean")))
            continue;
        /* Aggregates follow their repetitions, and count only where those were left out. */
        json_t *result_case = json_object_get(by_name, name);
        if (result_case && is_aggregate)
            continue;
        if (result_case) {
            foreign_share_a_process(result_case);
        } else {
            result_case = foreign_add_case(cases, name, "latency_ns");
            json_object_set(by_name, name, result_case);
            json_copy_member(json_member_object(result_case, "environment"),
                             json_object_get(document, "context"), "num_cpus");
        }
        if (json_flag(entry, "error_occurred"))
            json_set_format(result_case, "error", "the benchmark failed: %s",
                            json_text(entry, "error_message"));
        foreign_add_launch(result_case,
                           json_number(entry, "real_time") *
                               quantity_unit(QUANTITY_DURATION, json_text(entry, "time_unit")));
    }
    const char *name;
    json_object_foreach (by_name, name, entry) {
        if (json_has(skipped, name))
            json_set_text(entry, "error", "some of its repetitions were skipped; run it again");
    }
    json_decref(skipped);
    json_decref(by_name);
}

const struct foreign_format google_benchmark_format = {"google-benchmark", recognise,
                                                       read_benchmarks};
