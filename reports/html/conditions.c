/* What was asked for beside what was observed, and each side's figures and make-up. */
#include "base/text.h"
#include "reports/html/page.h"

#include <math.h>

struct row {
    const char *label, *path;
    struct formatted (*format)(double value); /* NULL for text */
};

static const struct row figure_rows[] = {
    {"Latency, median", "metrics.latency_ns.median", format_duration},
    {"Latency, p90", "metrics.latency_ns.p90", format_duration},
    {"Latency, p99", "metrics.latency_ns.p99", format_duration},
    {"Sustained, early", "metrics.early_latency_ns.median", format_duration},
    {"Sustained, late", "metrics.late_latency_ns.median", format_duration},
    {"First inference", "metrics.first_inference_ns.median", format_duration},
    {"Initialisation", "metrics.init_ns.median", format_duration},
    {"Peak memory", "metrics.peak_memory_bytes.median", format_size},
    {"Launches", "launches", format_whole},
    {"Inferences", "inferences", format_whole},
    {"Latency while traced", "tracing.latency_ns", format_duration},
    {"Cost of tracing", "tracing.cost", format_change},
    {0},
};

static const struct row workload_rows[] = {
    {"Model", "workload.model.name", NULL},
    {"SHA-256", "workload.model.sha256", NULL},
    {"Size", "workload.model.size_bytes", format_size},
    {"Command", "workload.command", NULL},
    {"App", "workload.package", NULL},
    {"Runtime", "workload.runtime", NULL},
    {"Version", "workload.runtime_version", NULL},
    {"Delegate", "workload.delegate", NULL},
    {"Threads", "workload.threads", format_whole},
    {"Partitions", "facts.partitions", format_whole},
    {0},
};

static const struct row place_rows[] = {
    {"Device", "environment.device", NULL},
    {"Serial", "environment.serial", NULL},
    {"Processor", "environment.processor", NULL},
    {"System", "environment.system", NULL},
    {"Mode", "environment.mode", NULL},
    {"Recorder", "workload.recorder", NULL},
    {"Scheduling from", "workload.scheduling_from", NULL},
    {"Repeated for heat", "discarded.throttled", format_whole},
    {"Repeated for a dropped link", "discarded.dropped", format_whole},
    {0},
};

static void add_value(struct buffer *out, const json_t *value, const struct row *row)
{
    html_element(out, "td",
                 json_is_number(value) && row->format ? row->format(json_number_value(value)).text
                 : json_is_string(value)              ? json_string_value(value)
                                                      : "");
}

/* With `merges`, a value that both sides share is written once, so that differences stand out. */
static void add_table(struct buffer *out, const char *title, const struct row *rows,
                      const json_t *new, const json_t *old, bool merges)
{
    size_t count = 0;
    for (const struct row *row = rows; row->label; row++) {
        const json_t *value = json_at(new, row->path), *other = json_at(old, row->path);
        if (!value && !other)
            continue;
        if (count++ == 0)
            buffer_printf(out, "<section><h3>%s</h3><table class=\"facts\">%s", title,
                          old ? "<tr><td></td><th>New</th><th>Against</th></tr>" : "");
        bool same = merges && json_equal(value, other);
        buffer_printf(out, "<tr%s><th>%s</th>", old && merges && !same ? " class=\"differs\"" : "",
                      row->label);
        add_value(out, value, row);
        if (same)
            buffer_add_text(out, "<td class=\"quiet\">same</td>");
        else if (old)
            add_value(out, other, row);
        buffer_add_text(out, "</tr>");
    }
    if (count > 0)
        buffer_add_text(out, "</table></section>\n");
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

static void describe_delegate(struct buffer *text, const json_t *evidence)
{
    if (!json_has(evidence, "delegate"))
        return;
    buffer_add_text(text, json_text(evidence, "delegate"));
    if (json_text_is(evidence, "delegate", "none"))
        return;
    double partitions = json_number(evidence, "partitions"),
           off = json_number(evidence, "operator_count");
    if (json_is_false(json_object_get(evidence, "delegate_ran")))
        buffer_add_text(text, " never ran");
    else if (partitions > 0)
        buffer_printf(text, ", in %.0f partition%s", partitions, plural(partitions != 1 ? 2 : 1));
    if (off > 0)
        buffer_printf(text, "; %.0f operator%s off it", off, plural(off != 1 ? 2 : 1));
}

static void describe_heat(struct buffer *text, const json_t *readings)
{
    double low = INFINITY, high = -INFINITY;
    size_t i, throttled = 0;
    const json_t *reading;
    json_array_foreach (readings, i, reading) {
        low = fmin(low, json_number_or(reading, "celsius", INFINITY));
        high = fmax(high, json_number_or(reading, "celsius", -INFINITY));
        throttled += json_flag(reading, "throttled");
    }
    if (round(low) == round(high))
        buffer_printf(text, "%.0f \u00b0C; ", low);
    else if (low < high)
        buffer_printf(text, "%.0f to %.0f \u00b0C; ", low, high);
    if (json_array_size(readings) > 0)
        buffer_printf(text, "throttled in %zu of %zu readings", throttled,
                      json_array_size(readings));
}

static void add_asked_and_observed(struct buffer *out, const json_t *result_case)
{
    const json_t *workload = json_object_get(result_case, "workload"),
                 *environment = json_object_get(result_case, "environment"),
                 *threads = evidence_of(result_case, "thread_oversubscription");
    struct buffer rows = {0}, seen = {0};
    describe_delegate(&seen, evidence_of(result_case, "delegate_fallback"));
    add_pair(&rows, "Delegate", json_text(workload, "delegate"), &seen);
    if (json_has(threads, "busy_threads"))
        buffer_printf(&seen, "%.0f busy, waiting %s of the time",
                      json_number(threads, "busy_threads"),
                      format_share(json_number(threads, "wait_share")).text);
    add_pair(&rows, "Threads",
             json_has(workload, "threads") ? format_whole(json_number(workload, "threads")).text
                                           : "",
             &seen);
    const json_t *counted = json_has(threads, "usable_cpus") ? threads : environment;
    if (json_has(counted, "usable_cpus"))
        buffer_printf(&seen, "%g usable", json_number(counted, "usable_cpus"));
    add_pair(&rows, "CPUs", json_text(environment, "cpus"), &seen);
    describe_heat(&seen, json_object_get(result_case, "conditions"));
    add_pair(&rows, "Heat", "", &seen);
    if (rows.length > 0)
        buffer_printf(out,
                      "<section><h3>Asked for and observed</h3><table class=\"facts\"><tr><td></td>"
                      "<th>Asked for</th><th>Observed</th></tr>%s</table></section>\n",
                      rows.data);
    buffer_release(&rows);
    buffer_release(&seen);
}

void html_add_conditions(struct buffer *out, const json_t *result_case)
{
    const json_t *against = json_object_get(result_case, "against");
    add_asked_and_observed(out, result_case);
    add_table(out, "What ran", workload_rows, result_case, against, true);
    if (json_object_size(json_object_get(result_case, "metrics")) > 0)
        add_table(out, against ? "Figures, each side running alone" : "Figures", figure_rows,
                  result_case, against, false);
    add_table(out, "Where it ran", place_rows, result_case, NULL, false);
}
