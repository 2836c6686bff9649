/* Google Benchmark's --benchmark_format=json. */
#include "analyzers/results/foreign.h"
#include "base/units.h"

static bool recognise(const json_t *document)
{
    const json_t *first = json_array_get(json_object_get(document, "benchmarks"), 0);
    return json_has(first, "real_time") || json_has(first, "run_type");
}

static void read_benchmarks(const json_t *document, case_list *cases)
{
    json_t *places = json_object(), *skipped = json_object(), *entry;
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
        const json_t *place = json_object_get(places, name);
        if (place && is_aggregate)
            continue;
        struct case_result *added = place ? &cases->items[json_integer_value(place)]
                                          : foreign_add_case(cases, name, &latency_metric);
        if (place) {
            foreign_share_a_process(added);
        } else {
            json_set_whole(places, name, (double)cases->count - 1);
            added->environment = json_object();
            json_copy_member(added->environment, json_object_get(document, "context"), "num_cpus");
        }
        if (json_flag(entry, "error_occurred"))
            set_format(&added->entry.error, "the benchmark failed: %s",
                       json_text(entry, "error_message"));
        foreign_add_launch(added,
                           json_number(entry, "real_time") *
                               quantity_unit(QUANTITY_DURATION, json_text(entry, "time_unit")));
    }
    const char *name;
    json_object_foreach (places, name, entry) {
        if (json_has(skipped, name))
            case_set_error(&cases->items[json_integer_value(entry)],
                           "some repetitions of this benchmark were skipped; run it again");
    }
    json_decref(skipped);
    json_decref(places);
}

const struct foreign_format google_benchmark_format = {"google-benchmark", recognise,
                                                       read_benchmarks};
