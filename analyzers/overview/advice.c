#include "analyzers/overview/advice.h"

#include "analyzers/stats/change.h"
#include "analyzers/stats/series.h"
#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double median_of(const json_t *result_case, const char *metric)
{
    return json_number(json_object_get(json_object_get(result_case, "metrics"), metric), "median");
}

/* A 95% interval for the median of the launches, taken as normal in their logarithms. */
static void add_interval(json_t *option, const json_t *launches)
{
    series logs = series_from_json(launches);
    for (size_t i = 0; i < logs.count; i++)
        logs.items[i] = log_ratio(logs.items[i], 1);
    if (logs.count > 1) {
        double radius = stats_t_quantile(0.975, (double)logs.count - 1) *
                        stats_deviation(logs.items, logs.count) * sqrt(M_PI_2 / (double)logs.count);
        json_set_whole(option, "low_ns", json_number(option, "latency_ns") * exp(-radius));
        json_set_whole(option, "high_ns", json_number(option, "latency_ns") * exp(radius));
    }
    free(logs.items);
}

static json_t *option_of(const json_t *result_case)
{
    json_t *option = json_object();
    json_copy_member(option, result_case, "id");
    json_copy_member(option, json_object_get(result_case, "workload"), "delegate");
    json_copy_member(option, json_object_get(result_case, "workload"), "threads");
    json_set_whole(option, "latency_ns", median_of(result_case, "latency_ns"));
    json_set_whole(option, "start_up_ns",
                   median_of(result_case, "init_ns") +
                       median_of(result_case, "first_inference_ns"));
    add_interval(option, json_at(result_case, "metrics.latency_ns.launches"));
    return option;
}

/* Delegate and threads come last in an id, so the cases of one sweep share what precedes them. */
static char *sweep_of(const char *id)
{
    const char *settings = strrchr(id, '/'),
               *delegate = settings ? strstr(settings, "delegate=") : NULL;
    const char *end = delegate ? delegate : settings ? strstr(settings, "threads=") : NULL;
    return end ? xstrndup(id, (size_t)(end - id)) : NULL;
}

static void add_name(struct buffer *out, const json_t *option)
{
    double threads = json_number(option, "threads");
    if (json_text_is(option, "delegate", "none"))
        buffer_add_text(out, "no delegate and ");
    else if (json_has(option, "delegate"))
        buffer_printf(out, "%s with ", json_text(option, "delegate"));
    buffer_printf(out, "%.0f thread%s", threads, plural_of(threads));
}

/* Of those that are as good as the fastest, fewer threads leave more of the phone to the app. */
static const json_t *choose(const json_t *options)
{
    const json_t *fastest = json_array_get(options, 0), *best = fastest, *option;
    size_t i;
    json_array_foreach (options, i, option) {
        bool is_as_good =
            json_number_or(option, "low_ns", INFINITY) <= json_number(fastest, "high_ns") &&
            json_number(option, "latency_ns") < 1.1 * json_number(fastest, "latency_ns");
        if (is_as_good && json_number(option, "threads") < json_number(best, "threads"))
            best = option;
    }
    return best;
}

/* Against the other delegate's option that starts soonest. Gives that one, or NULL. */
static const json_t *set_repayment(json_t *option, const json_t *options)
{
    const json_t *rival = NULL, *other;
    size_t i;
    json_array_foreach (options, i, other) {
        if (!json_text_is(other, "delegate", json_text(option, "delegate")) &&
            json_number(other, "start_up_ns") < json_number_or(rival, "start_up_ns", INFINITY))
            rival = other;
    }
    double saving_ns = json_number(rival, "latency_ns") - json_number(option, "latency_ns");
    if (!rival || saving_ns <= 0)
        return NULL;
    json_set_whole(
        option, "repaid_after",
        1 + ceil(fmax(json_number(option, "start_up_ns") - json_number(rival, "start_up_ns"), 0) /
                 saving_ns));
    return rival;
}

static void add_figure(struct buffer *out, const json_t *option)
{
    add_name(out, option);
    buffer_printf(out, ", %s", format_duration(json_number(option, "latency_ns")).text);
    if (json_has(option, "low_ns"))
        buffer_printf(out, " (%s to %s)", format_duration(json_number(option, "low_ns")).text,
                      format_duration(json_number(option, "high_ns")).text);
}

static void conclude(json_t *advice)
{
    json_t *options = json_object_get(advice, "options"), *option;
    const json_t *best = choose(options), *rival = NULL;
    const json_t *next = json_array_get(options, best == json_array_get(options, 0));
    size_t i;
    json_array_foreach (options, i, option) {
        const json_t *repaid = set_repayment(option, options);
        rival = option == best ? repaid : rival;
    }
    struct buffer message = {0};
    buffer_add_text(&message, "use ");
    add_figure(&message, best);
    buffer_add_text(&message,
                    json_number(next, "low_ns") > json_number_or(best, "high_ns", INFINITY)
                        ? "; next is "
                        : "; this run cannot tell it from ");
    add_figure(&message, next);
    if (rival) {
        double count = json_number(best, "repaid_after");
        buffer_printf(&message, "; its start-up is repaid after %.0f inference%s, against ", count,
                      plural_of(count));
        add_name(&message, rival);
    }
    json_set_text(advice, "message", message.data);
    json_set_text(advice, "best", json_text(best, "id"));
    buffer_release(&message);
}

static void insert_by_latency(json_t *options, json_t *option)
{
    size_t place = json_array_size(options);
    while (place > 0 && json_number(json_array_get(options, place - 1), "latency_ns") >
                            json_number(option, "latency_ns"))
        place--;
    json_array_insert_new(options, place, option);
}

/* A delegate that ran nothing, or gives wrong answers, is no option however fast. */
static bool is_an_option(const json_t *result_case)
{
    const json_t *checks = json_object_get(result_case, "checks");
    const json_t *placement =
        json_object_get(json_find(checks, "name", "delegate_fallback"), "evidence");
    bool is_idle = json_is_false(json_object_get(placement, "delegate_ran")) &&
                   !json_has(placement, "cpu_operators");
    return median_of(result_case, "latency_ns") > 0 && !is_idle &&
           !json_text_is(json_find(checks, "name", "outputs"), "status", "fail");
}

json_t *advice_for(const json_t *cases)
{
    json_t *sweeps = json_object(), *all = json_array(), *entry;
    const char *key;
    size_t i;
    json_array_foreach (cases, i, entry) {
        char *sweep = is_an_option(entry) ? sweep_of(json_text(entry, "id")) : NULL;
        if (!sweep)
            continue;
        json_t *advice = json_member_object(sweeps, sweep);
        json_copy_member(advice, entry, "benchmark");
        json_set_text(advice, "target",
                      json_text(entry, json_has(entry, "device") ? "device" : "target"));
        insert_by_latency(json_member_array(advice, "options"), option_of(entry));
        free(sweep);
    }
    json_object_foreach (sweeps, key, entry) {
        if (json_array_size(json_object_get(entry, "options")) < 2)
            continue;
        conclude(entry);
        json_array_append(all, entry);
    }
    json_decref(sweeps);
    return all;
}
