/* What was asked for beside what was observed, and what each side was and gave. */
#include "base/text.h"
#include "reports/html/page.h"
#include "reports/leading.h"
#include "reports/wording.h"

#include <stdlib.h>

struct table {
    struct buffer *out;
    const char *title;
    bool has_old;
    bool merges; /* a value that both sides share is written once, so that differences stand out */
    size_t rows;
};

/* Nothing if neither side has a text. */
static void add_row(struct table *table, const char *label, const char *new, const char *old,
                    bool same)
{
    if (!new && !old)
        return;
    if (table->rows++ == 0)
        buffer_printf(table->out, "<section><h3>%s</h3><table class=\"facts\">%s", table->title,
                      table->has_old ? "<tr><td></td><th>New version</th><th>Old version</th></tr>"
                                     : "");
    bool is_merged = table->has_old && table->merges;
    buffer_add_text(table->out, is_merged && !same ? "<tr class=\"differs\">" : "<tr>");
    html_printf(table->out, "<th>%s</th><td>%s</td>", label, new);
    if (is_merged && same)
        buffer_add_text(table->out, "<td class=\"quiet\">same</td>");
    else if (table->has_old)
        html_element(table->out, "td", old);
    buffer_add_text(table->out, "</tr>");
}

static void end_table(const struct table *table)
{
    if (table->rows > 0)
        buffer_add_text(table->out, "</table></section>\n");
}

static void add_texts(struct table *table, const char *label, const char *new, const char *old)
{
    add_row(table, label, new, old, same_text(new, old));
}

static void add_numbers(struct table *table, const char *label, struct optional new,
                        struct optional old, struct formatted (*format)(double))
{
    struct formatted shown = format(new.value), other = format(old.value);
    add_row(table, label, new.is_set ? shown.text : NULL, old.is_set ? other.text : NULL,
            new.is_set == old.is_set &&new.value == old.value);
}

static struct optional unless_zero(size_t count)
{
    return (struct optional){count > 0, (double)count};
}

static void add_statistic(struct table *table, const struct metric *metric, const char *which,
                          struct optional new, struct optional old)
{
    char *label = xprintf("%s%s", metric->title, which);
    struct formatted shown = metric_format(metric, new.value),
                     other = metric_format(metric, old.value);
    add_texts(table, label, new.is_set ? shown.text : NULL, old.is_set ? other.text : NULL);
    free(label);
}

static void add_metric(struct table *table, const struct metric *metric,
                       const struct case_result *judged)
{
    static const struct metric_summary none;
    const struct metric_summary *new = side_summary(&judged->side, metric),
                                *old = side_summary(judged->against, metric);
    add_statistic(table, metric, metric->sampled == EACH_INFERENCE ? ", median" : "",
                  optional_of(new ? new->median : NAN), optional_of(old ? old->median : NAN));
    new = new ? new : &none;
    old = old ? old : &none;
    /* The tail that matters is the bad one. */
    if (metric->better == LOWER_IS_BETTER) {
        add_statistic(table, metric, ", p90", new->p90, old->p90);
        add_statistic(table, metric, ", p99", new->p99, old->p99);
    } else {
        add_statistic(table, metric, ", lowest", new->min, old->min);
    }
}

static struct optional traced_latency(const struct side_result *side)
{
    return optional_of(side->tracing ? side->tracing->latency_ns : NAN);
}

static struct optional cost_of_tracing(const struct side_result *side)
{
    return side->tracing ? side->tracing->cost : (struct optional){0};
}

static void add_measurements(struct buffer *out, const struct case_result *judged,
                             const struct side_result *old)
{
    const struct side_result *new = &judged->side;
    struct table table = {.out = out,
                          .title = judged->against ? "Measurements, with each version running alone"
                                                   : "Measurements",
                          .has_old = judged->against != NULL};
    metric_list leading = leading_metrics(judged);
    for (size_t i = 0; i < leading.count; i++)
        add_metric(&table, leading.items[i], judged);
    free(leading.items);
    for (const struct metric *const *row = builtin_metrics; *row; row++) {
        /* A user's metric may have the key of one of tokens. */
        if (!metric_leads(*row) && !(*row)->quantile_of &&
            (!metric_is_of_tokens(*row) || side_is_language_model(new)))
            add_metric(&table, *row, judged);
    }
    add_numbers(&table, "Processes launched", unless_zero(new->launches),
                unless_zero(old->launches), format_whole);
    add_numbers(&table, "Inferences", unless_zero(new->inferences), unless_zero(old->inferences),
                format_whole);
    add_numbers(&table, "Latency while traced", traced_latency(new), traced_latency(old),
                format_duration);
    add_numbers(&table, "Cost of tracing", cost_of_tracing(new), cost_of_tracing(old),
                format_change);
    end_table(&table);
}

static struct optional partitions_of(const struct side_result *side)
{
    return optional_of(json_number_or(side->facts, "partitions", NAN));
}

static void add_workloads(struct buffer *out, const struct case_result *judged,
                          const struct side_result *old_side)
{
    const struct workload_description *new = &judged->side.workload, *old = &old_side->workload;
    struct table table = {
        .out = out, .title = "What ran", .has_old = judged->against != NULL, .merges = true};
    add_texts(&table, "Model", new->model.name, old->model.name);
    add_texts(&table, "SHA-256", new->model.sha256, old->model.sha256);
    add_numbers(&table, "Size", new->model.size_bytes, old->model.size_bytes, format_size);
    add_texts(&table, "Command", new->command, old->command);
    add_texts(&table, "App", new->package, old->package);
    add_texts(&table, "Runtime", new->runtime, old->runtime);
    add_texts(&table, "Version", new->runtime_version, old->runtime_version);
    add_texts(&table, "Delegate", new->delegate, old->delegate);
    add_numbers(&table, "Threads", unless_zero(new->threads), unless_zero(old->threads),
                format_whole);
    add_numbers(&table, "Prompt, in tokens", unless_zero(new->language.prompt_tokens),
                unless_zero(old->language.prompt_tokens), format_whole);
    add_numbers(&table, "Tokens already in the cache", new->language.depth, old->language.depth,
                format_whole);
    add_numbers(&table, "Context", unless_zero(new->language.context),
                unless_zero(old->language.context), format_whole);
    add_numbers(&table, "KV cache", new->language.kv_cache_bytes, old->language.kv_cache_bytes,
                format_size);
    add_numbers(&table, "Delegate partitions", partitions_of(&judged->side),
                partitions_of(old_side), format_whole);
    end_table(&table);
}

static void add_place(struct buffer *out, const struct case_result *judged)
{
    const json_t *environment = judged->environment;
    const char *const rows[][2] = {
        {"Device", json_text(environment, "device")},
        {"Serial", json_text(environment, "serial")},
        {"Processor", json_text(environment, "processor")},
        {"System", json_text(environment, "system")},
        {"Mode", json_text(environment, "mode")},
        {"Governor", json_text(environment, "governor")},
        {"Power sensors", json_text(environment, "power_rails")},
        {"Recorder", or_empty(judged->side.workload.recorder)},
        {"Source of scheduler data", or_empty(judged->side.workload.scheduling_from)},
    };
    struct table table = {.out = out, .title = "Where it ran"};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        add_texts(&table, rows[i][0], *rows[i][1] ? rows[i][1] : NULL, NULL);
    struct buffer discarded = {0};
    wording_add_discarded(&discarded, &judged->discarded);
    add_texts(&table, "Discarded", discarded.data, NULL);
    buffer_release(&discarded);
    end_table(&table);
}

/* Empties `observed`. */
static void add_pair(struct buffer *rows, const char *label, const char *asked,
                     struct buffer *observed)
{
    if (*asked || observed->length > 0)
        html_printf(rows, "<tr><th>%s</th><td>%s</td><td>%s</td></tr>", label,
                    *asked ? asked : "\u2013", observed->length ? observed->data : "not observed");
    buffer_set_length(observed, 0);
}

static void describe_delegate(struct buffer *text, const struct fallback_finding *found)
{
    if (!found || !found->delegate)
        return;
    buffer_add_text(text, found->delegate);
    if (same_text(found->delegate, "none"))
        return;
    double partitions = found->partitions.value, off = found->operator_count.value;
    if (found->delegate_ran == STATED_FALSE)
        buffer_add_text(text, " never ran");
    else if (partitions > 0)
        buffer_printf(text, ", in %.0f partition%s", partitions, plural(partitions != 1 ? 2 : 1));
    if (off > 0)
        buffer_printf(text, "; %.0f operator%s fell back to the CPU", off,
                      plural(off != 1 ? 2 : 1));
}

static void describe_heat(struct buffer *text, const conditions_list *readings)
{
    double low = INFINITY, high = -INFINITY;
    size_t throttled = 0;
    for (size_t i = 0; i < readings->count; i++) {
        const struct conditions *reading = &readings->items[i];
        low = fmin(low, optional_or(reading->celsius, INFINITY));
        high = fmax(high, optional_or(reading->celsius, -INFINITY));
        throttled += reading->throttled == STATED_TRUE;
    }
    if (round(low) == round(high))
        buffer_printf(text, "%.0f \u00b0C; ", low);
    else if (low < high)
        buffer_printf(text, "%.0f to %.0f \u00b0C; ", low, high);
    if (readings->count > 0)
        buffer_printf(text, "throttled in %zu of %zu readings", throttled, readings->count);
}

static void add_asked_and_observed(struct buffer *out, const struct case_result *judged)
{
    const struct workload_description *asked = &judged->side.workload;
    const struct thread_finding *threads = finding_of(judged, "thread_oversubscription")->threads;
    struct buffer rows = {0}, seen = {0};
    describe_delegate(&seen, finding_of(judged, "delegate_fallback")->fallback);
    add_pair(&rows, "Delegate", or_empty(asked->delegate), &seen);
    if (threads)
        buffer_printf(&seen, "%.0f busy, waiting %s of the time", threads->busy_threads,
                      format_share(threads->wait_share).text);
    struct formatted thread_count = format_whole((double)asked->threads);
    add_pair(&rows, "Threads", asked->threads > 0 ? thread_count.text : "", &seen);
    double usable_cpus =
        threads ? threads->usable_cpus : json_number(judged->environment, "usable_cpus");
    if (usable_cpus > 0)
        buffer_printf(&seen, "%g usable", usable_cpus);
    add_pair(&rows, "CPUs", json_text(judged->environment, "cpus"), &seen);
    describe_heat(&seen, &judged->conditions);
    add_pair(&rows, "Heat", "", &seen);
    if (rows.length > 0)
        buffer_printf(out,
                      "<section><h3>Asked for and observed</h3><table class=\"facts\"><tr><td></td>"
                      "<th>Asked for</th><th>Observed</th></tr>%s</table></section>\n",
                      rows.data);
    buffer_release(&rows);
    buffer_release(&seen);
}

void html_add_conditions(struct buffer *out, const struct case_result *judged)
{
    static const struct side_result no_side;
    const struct side_result *old = judged->against ? judged->against : &no_side;
    add_asked_and_observed(out, judged);
    add_workloads(out, judged, old);
    if (judged->side.metrics.count > 0)
        add_measurements(out, judged, old);
    add_place(out, judged);
}
