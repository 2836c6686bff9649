/* What a history keeps of a result: each metric's median, and each fact that is a number. */
#include "records/history/exchange.h"

#include <math.h>
#include <stdlib.h>

static void set_range(struct history_record *record, const json_t *launches)
{
    record->low = record->high = NAN;
    for (size_t i = 0; i < json_array_size(launches); i++) {
        if (json_is_number(json_array_get(launches, i))) {
            record->low = fmin(record->low, json_number_value(json_array_get(launches, i)));
            record->high = fmax(record->high, json_number_value(json_array_get(launches, i)));
        }
    }
}

static void put_figures(struct history *history, json_t *figures, struct history_record record,
                        struct history_tally *tally, struct error *error)
{
    json_t *figure;
    json_object_foreach (figures, record.metric, figure) {
        const json_t *value = json_is_object(figure) ? json_object_get(figure, "median") : figure;
        record.value = json_number_value(value);
        set_range(&record, json_object_get(figure, "launches"));
        if (json_is_number(value) && !history_put(history, &record, tally, error))
            return;
    }
}

/* An id is benchmark/device/settings, and the benchmark's name may hold slashes of its own. */
static char *device_of(const json_t *result_case)
{
    struct span rest = span_of(json_text(result_case, "id")), device;
    return span_take(&rest, json_text(result_case, "benchmark")) && span_take(&rest, "/") &&
                   span_take_field(&rest, '/', &device)
               ? xstrndup(device.data, device.length)
               : NULL;
}

bool history_add_result(struct history *history, const json_t *result, struct history_record run,
                        struct history_tally *tally, struct error *error)
{
    const json_t *cases = json_object_get(result, "cases");
    for (size_t i = 0; i < json_array_size(cases) && !error->kind; i++) {
        const json_t *result_case = json_array_get(cases, i);
        if (json_text_is(result_case, "verdict", "error"))
            continue;
        char *environment = history_environment(json_object_get(result_case, "environment"));
        run.name = json_text(result_case, "id");
        run.environment = environment;
        char *device = device_of(result_case);
        run.device = device;
        /* A case that was hardly timed would add only noise. */
        if (!json_flag(result_case, "unchanged") || json_number(result_case, "launches") > 1)
            put_figures(history, json_object_get(result_case, "metrics"), run, tally, error);
        put_figures(history, json_object_get(result_case, "facts"), run, tally, error);
        free(device);
        free(environment);
    }
    return !error->kind;
}
