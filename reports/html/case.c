#include "base/memory.h"
#include "base/units.h"
#include "reports/html/markup.h"
#include "reports/wording.h"

#include <stdlib.h>

enum { LISTED_OPERATORS = 200 };

static void add_check(struct buffer *out, const json_t *check)
{
    buffer_add_text(out, "<tr><td>");
    html_badge(out, json_text(check, "status"));
    buffer_add_text(out, "</td>");
    html_element(out, "th", wording_check(check));
    buffer_add_text(out, "<td>");
    wording_add_escaped(out, json_text(check, "message"));
    const json_t *because = json_object_get(check, "because");
    for (size_t i = 0; i < json_array_size(because); i++)
        html_element(out, "div class=\"because\"", json_text_at(because, i));
    if (json_has(check, "next"))
        html_element(out, "div class=\"next\"", json_text(check, "next"));
    buffer_add_text(out, "</td></tr>\n");
}

enum urgency { URGENCY_FAILED, URGENCY_NOTABLE, URGENCY_NONE, URGENCY_COUNT };

static enum urgency urgency_of(const json_t *check)
{
    if (json_text_is(check, "status", "fail"))
        return URGENCY_FAILED;
    return wording_is_notable(check) ? URGENCY_NOTABLE : URGENCY_NONE;
}

static void add_checks(struct buffer *out, const json_t *checks)
{
    buffer_add_text(out, "<table class=\"checks\">\n");
    for (enum urgency urgency = 0; urgency < URGENCY_COUNT; urgency++) {
        for (size_t i = 0; i < json_array_size(checks); i++) {
            if (urgency_of(json_array_get(checks, i)) == urgency)
                add_check(out, json_array_get(checks, i));
        }
    }
    buffer_add_text(out, "</table>\n");
}

static void add_operator(struct buffer *out, const json_t *entry)
{
    bool timed = json_is_number(json_object_get(entry, "time_ns"));
    buffer_add_text(out, "<tr>");
    html_element(out, "th", json_text(entry, "name"));
    html_element(out, "td",
                 json_is_number(json_object_get(entry, "node"))
                     ? format_whole(json_number(entry, "node")).text
                     : "");
    html_element(out, "td", timed ? format_duration(json_number(entry, "time_ns")).text : "");
    html_element(out, "td", timed ? format_share(json_number(entry, "time_share")).text : "");
    char *why = xprintf("%s%s%s", json_text(entry, "cause"), json_has(entry, "reason") ? ": " : "",
                        json_text(entry, "reason"));
    char *shapes =
        xprintf("%s%s%s", json_text(entry, "inputs"), json_has(entry, "outputs") ? " \u2192 " : "",
                json_text(entry, "outputs"));
    html_element(out, "td", why);
    html_element(out, "td class=\"quiet\"", shapes);
    html_element(out, "td class=\"quiet\"", json_text(entry, "output"));
    buffer_add_text(out, "</tr>\n");
    free(why);
    free(shapes);
}

static void add_operators(struct buffer *out, const json_t *checks)
{
    const json_t *operators =
        json_at(json_find(checks, "name", "delegate_fallback"), "evidence.operators");
    if (json_array_size(operators) == 0)
        return;
    buffer_add_text(out,
                    "<h3>Operators off the delegate</h3>\n<div class=\"wide\"><table "
                    "class=\"figures\">\n<tr><th>Operator</th><th>Node</th>"
                    "<th>Time</th><th>Share</th><th>Why</th><th>Shapes</th><th>Output</th></tr>\n");
    for (size_t i = 0; i < MIN(json_array_size(operators), LISTED_OPERATORS); i++)
        add_operator(out, json_array_get(operators, i));
    buffer_add_text(out, "</table></div>\n");
    if (json_array_size(operators) > LISTED_OPERATORS)
        buffer_printf(out, "<p class=\"quiet\">result.json lists all %zu.</p>\n",
                      json_array_size(operators));
}

static const struct {
    const char *label, *path;
    struct figure (*format)(double value); /* NULL for text */
} figure_rows[] = {
    {"Latency, median", "metrics.latency_ns.median", format_duration},
    {"Latency, p90", "metrics.latency_ns.p90", format_duration},
    {"Latency, p99", "metrics.latency_ns.p99", format_duration},
    {"First inference", "metrics.first_inference_ns.median", format_duration},
    {"Initialisation", "metrics.init_ns.median", format_duration},
    {"Peak memory", "metrics.peak_memory_bytes.median", format_size},
    {"Launches", "launches", format_whole},
    {"Inferences", "inferences", format_whole},
    {"Latency while traced", "tracing.latency_ns", format_duration},
    {"Cost of tracing", "tracing.cost", format_change},
    {"Runtime", "workload.runtime", NULL},
    {"Version", "workload.runtime_version", NULL},
    {"Delegate asked for", "workload.delegate", NULL},
    {"Threads asked for", "workload.threads", format_whole},
    {"Model", "workload.model.name", NULL},
    {"Model's SHA-256", "workload.model.sha256", NULL},
    {"Command", "workload.command", NULL},
    {"Scheduling from", "workload.scheduling_from", NULL},
    {"Processor", "environment.processor", NULL},
    {"System", "environment.system", NULL},
    {"CPUs", "environment.cpus", NULL},
    {"Trace", "trace_damage.message", NULL},
};

static void add_figure_cell(struct buffer *out, const json_t *side, size_t row)
{
    const json_t *value = json_at(side, figure_rows[row].path);
    if (json_is_number(value) && figure_rows[row].format)
        html_element(out, "td", figure_rows[row].format(json_number_value(value)).text);
    else
        html_element(out, "td", json_is_string(value) ? json_string_value(value) : "");
}

static void add_figures(struct buffer *out, const json_t *result_case)
{
    const json_t *against = json_object_get(result_case, "against");
    buffer_add_text(
        out, "<details><summary>Figures and conditions</summary>\n<table class=\"figures\">\n");
    if (against)
        buffer_add_text(out, "<tr><th>Each running alone</th><th>New</th><th>Against</th></tr>\n");
    for (size_t row = 0; row < COUNT_OF(figure_rows); row++) {
        if (!json_at(result_case, figure_rows[row].path))
            continue;
        buffer_add_text(out, "<tr>");
        html_element(out, "th", figure_rows[row].label);
        add_figure_cell(out, result_case, row);
        if (against)
            add_figure_cell(out, against, row);
        buffer_add_text(out, "</tr>\n");
    }
    buffer_add_text(out, "</table></details>\n");
}

void html_add_case(struct buffer *out, const json_t *result_case, size_t number)
{
    const json_t *checks = json_object_get(result_case, "checks");
    buffer_printf(out, "<section id=\"case-%zu\">\n<h2>", number);
    html_badge(out, json_text(result_case, "verdict"));
    html_element(out, "span", json_text(result_case, "title"));
    buffer_add_text(out, "</h2>\n");
    if (json_has(result_case, "error"))
        html_element(out, "pre class=\"trouble\"", json_text(result_case, "error"));
    if (json_array_size(checks) > 0) {
        add_checks(out, checks);
        html_add_plots(out, result_case);
        add_operators(out, checks);
        add_figures(out, result_case);
    }
    if (json_has(result_case, "repeat"))
        html_element(out, "pre class=\"repeat\"", json_text(result_case, "repeat"));
    buffer_add_text(out, "</section>\n");
}
