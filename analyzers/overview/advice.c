/* What a sweep of threads and delegates recommends. */
#include "analyzers/detectors/detector.h"
#include "analyzers/overview/buckets.h"
#include "analyzers/overview/parts.h"
#include "analyzers/stats/paired.h"
#include "base/text.h"

#include <stdlib.h>

/* No option that costs this many times the best one's is as good, however noisy they are. */
static const double CLEARLY_WORSE = 1.1;

/* A 95% interval for the median of the launches, taken as normal in their logarithms. */
static void set_interval(struct sweep_option *option, const struct metric_summary *summary)
{
    series logs = {0};
    for (size_t i = 0; i < summary->launches.count; i++)
        *vector_push(&logs) = log_ratio(summary->launches.items[i], summary->median);
    if (logs.count > 1) {
        double radius = stats_t_quantile(0.975, (double)logs.count - 1) *
                        stats_deviation(logs.items, logs.count) * sqrt(M_PI_2 / (double)logs.count);
        option->low = optional_of(metric_round(summary->metric, option->value * exp(-radius)));
        option->high = optional_of(metric_round(summary->metric, option->value * exp(radius)));
    }
    free(logs.items);
}

static struct sweep_option option_of(const struct case_result *judged,
                                     const struct metric_summary *summary)
{
    const struct side_result *side = &judged->side;
    struct sweep_option option = {.threads = side->workload.threads,
                                  .value = summary->median,
                                  .start_up_ns = side_value(side, &init_metric).value +
                                                 side_value(side, &first_inference_metric).value};
    set_text(&option.id, judged->entry.id);
    set_text(&option.delegate, side->workload.delegate);
    set_interval(&option, summary);
    return option;
}

static void insert_by_value(struct advice *advice, struct sweep_option option)
{
    struct sweep_option *place = vector_push(&advice->options);
    for (; place > advice->options.items &&
           metric_is_worse(advice->metric, place[-1].value, option.value);
         place--)
        *place = place[-1];
    *place = option;
}

static bool have_intervals(const struct sweep_option *one, const struct sweep_option *other)
{
    return one->low.is_set && other->low.is_set;
}

static bool is_surely_worse(const struct metric *metric, const struct sweep_option *option,
                            const struct sweep_option *other)
{
    return have_intervals(option, other) &&
           (metric->better == LOWER_IS_BETTER ? option->low.value > other->high.value
                                              : option->high.value < other->low.value);
}

/* Of those that are as good as the first, fewer threads leave more of the phone to the app. */
static const struct sweep_option *choose(const struct advice *advice)
{
    const struct metric *metric = advice->metric;
    const struct sweep_option *first = advice->options.items, *best = first;
    for (size_t i = 1; i < advice->options.count; i++) {
        const struct sweep_option *option = &advice->options.items[i];
        bool is_as_good =
            have_intervals(option, first) && !is_surely_worse(metric, option, first) &&
            cost_of(metric, option->value) < CLEARLY_WORSE * cost_of(metric, first->value);
        if (is_as_good && option->threads < best->threads)
            best = option;
    }
    return best;
}

/* Against the other delegate's option that starts soonest. Gives that one, or NULL. */
static const struct sweep_option *set_repayment(struct sweep_option *option,
                                                const struct advice *advice)
{
    const struct sweep_option *rival = NULL;
    for (size_t i = 0; i < advice->options.count; i++) {
        const struct sweep_option *other = &advice->options.items[i];
        if (!same_text(other->delegate, option->delegate) &&
            (!rival || other->start_up_ns < rival->start_up_ns))
            rival = other;
    }
    if (!rival || rival->value <= option->value)
        return NULL;
    double inferences =
        fmax(option->start_up_ns - rival->start_up_ns, 0) / (rival->value - option->value);
    option->repaid_after = 1 + (size_t)fmin(ceil(inferences), 0x1p53);
    return rival;
}

static void add_name(struct buffer *out, const struct sweep_option *option)
{
    if (same_text(option->delegate, "none"))
        buffer_add_text(out, "no delegate and ");
    else if (option->delegate)
        buffer_printf(out, "%s with ", option->delegate);
    buffer_printf(out, "%zu thread%s", option->threads, plural(option->threads));
}

static void add_option(struct buffer *out, const struct metric *metric,
                       const struct sweep_option *option)
{
    add_name(out, option);
    buffer_printf(out, ", %s", metric_format(metric, option->value).text);
    if (option->low.is_set)
        buffer_printf(out, " (%s to %s)", metric_format(metric, option->low.value).text,
                      metric_format(metric, option->high.value).text);
}

/* Any other setting, such as a prompt's length, changes the work, and is no way to do it faster. */
static bool is_a_choice(struct span setting)
{
    return span_starts_with(setting, "delegate=") || span_starts_with(setting, "threads=");
}

/* "for decode at prompt 64, depth 0, ", or nothing for the latency of a benchmark's only sweep. */
static void add_scope(struct buffer *out, const struct metric *metric, const char *id)
{
    buffer_printf(out, "for %s", metric->name);
    struct span settings = settings_of(id), setting, key;
    bool has_scope = false;
    while (span_take_field(&settings, ',', &setting)) {
        if (is_a_choice(setting) || !span_take_field(&setting, '=', &key))
            continue;
        buffer_printf(out, "%s %.*s %.*s", has_scope ? "," : " at", SPAN_ARGS(key),
                      SPAN_ARGS(setting));
        has_scope = true;
    }
    if (has_scope || metric != &latency_metric)
        buffer_add_text(out, ", ");
    else
        buffer_set_length(out, 0);
}

static void conclude(struct advice *advice)
{
    const struct metric *metric = advice->metric;
    struct sweep_option *options = advice->options.items;
    const struct sweep_option *best = choose(advice), *next = &options[best == options],
                              *rival = NULL;
    /* A user's time may be that of one stage, which alone repays no start-up. */
    bool times_an_inference = metric->unit_kind == UNIT_DURATION && !metric->is_declared;
    for (size_t i = 0; times_an_inference && i < advice->options.count; i++) {
        const struct sweep_option *repaid = set_repayment(&options[i], advice);
        rival = &options[i] == best ? repaid : rival;
    }
    struct buffer message = {0};
    add_scope(&message, metric, or_empty(best->id));
    buffer_add_text(&message, "use ");
    add_option(&message, metric, best);
    buffer_add_text(&message, is_surely_worse(metric, next, best) || !have_intervals(next, best)
                                  ? "; the next best is "
                                  : "; this run found no clear difference from ");
    add_option(&message, metric, next);
    if (!have_intervals(next, best))
        buffer_add_text(&message, " (too few launches to be sure)");
    if (rival) {
        buffer_printf(&message, "; counting start-up time, it wins after %zu inference%s against ",
                      best->repaid_after, plural(best->repaid_after));
        add_name(&message, rival);
    }
    set_text(&advice->message, message.data);
    set_text(&advice->best, best->id);
    buffer_release(&message);
}

static void advise(struct result *result, const struct bucket *sweep, const struct metric *metric)
{
    struct advice advice = {.metric = metric};
    for (size_t i = 0; i < sweep->cases.count; i++) {
        const struct case_result *judged = sweep->cases.items[i];
        const struct metric_summary *summary = side_summary(&judged->side, metric);
        if (!summary || summary->median <= 0)
            continue;
        set_text(&advice.benchmark, judged->entry.benchmark);
        set_text(&advice.target, case_place_name(judged));
        insert_by_value(&advice, option_of(judged, summary));
    }
    if (advice.options.count < 2) {
        record_release(&advice_record, &advice);
        return;
    }
    conclude(&advice);
    *vector_push(&result->advice) = advice;
}

static void advise_on_each_metric(struct result *result, const struct bucket *sweep)
{
    metric_list leading = {0};
    for (size_t i = 0; i < sweep->cases.count; i++)
        side_add_leading_metrics(&sweep->cases.items[i]->side, &leading);
    for (size_t i = 0; i < leading.count; i++)
        advise(result, sweep, leading.items[i]);
    free(leading.items);
}

/* A delegate that ran nothing, or gives wrong answers, is no option however fast. */
static bool is_an_option(const struct case_result *judged)
{
    const struct check *fallback = case_check(judged, fallback_detector.name),
                       *outputs = case_check(judged, outputs_detector.name);
    const struct fallback_finding *placement = fallback ? fallback->evidence.fallback : NULL;
    bool is_idle = placement && placement->delegate_ran == STATED_FALSE && !placement->is_plain_cpu;
    return !is_idle && !(outputs && outputs->status == STATUS_FAIL);
}

/* The cases of one sweep share all of an id but the delegate and the threads. */
static char *sweep_of(const char *id)
{
    struct span settings = settings_of(id);
    struct buffer shared = {0};
    buffer_add(&shared, id, strlen(id) - settings.length);
    bool has_choice = false;
    for (struct span setting; span_take_field(&settings, ',', &setting);) {
        has_choice |= is_a_choice(setting);
        if (!is_a_choice(setting))
            buffer_printf(&shared, "%.*s,", SPAN_ARGS(setting));
    }
    if (has_choice)
        return buffer_detach(&shared);
    buffer_release(&shared);
    return NULL;
}

void advice_add(struct result *result)
{
    struct buckets sweeps = {0};
    for (size_t i = 0; i < result->cases.count; i++) {
        const struct case_result *judged = &result->cases.items[i];
        char *sweep = is_an_option(judged) ? sweep_of(or_empty(judged->entry.id)) : NULL;
        if (sweep)
            buckets_add(&sweeps, sweep, judged);
        free(sweep);
    }
    for (size_t i = 0; i < sweeps.all.count; i++)
        advise_on_each_metric(result, &sweeps.all.items[i]);
    buckets_release(&sweeps);
}
