/* Each `data-tab` is a tab where scripts run, and else simply the next part of the page. */
#include "base/text.h"
#include "reports/figures.h"
#include "reports/html/page.h"
#include "reports/trade_line.h"
#include "reports/versions.h"

#include <math.h>
#include <stdlib.h>

enum { LISTED_CAUSES = 12, LISTED_REASONS = 40 };

static void add_excerpt(struct buffer *out, const struct case_result *judged,
                        const struct check *check)
{
    /* What `trim --finding` takes. */
    static const char *const in_traces[] = {"latency", "tail_latency", "delegate_fallback",
                                            "thread_oversubscription", "allocation_spike"};
    bool is_in_trace = false;
    for (size_t i = 0; i < COUNT_OF(in_traces); i++)
        is_in_trace |= same_text(check->name, in_traces[i]);
    if (!is_in_trace || !judged->entry.folder || !judged->side.trace_damage)
        return;
    struct buffer command = {0};
    buffer_add_text(&command, "perfgate trim . --case ");
    text_add_shell_word(&command, or_empty(judged->entry.id));
    buffer_printf(&command, " --finding %s --out %s.pftrace", or_empty(check->name),
                  or_empty(check->name));
    buffer_add_text(out, "<dt>Trace</dt><dd>");
    html_command(out, command.data);
    buffer_add_text(out, "<small>Run this in the run folder to get a small trace of just this "
                         "problem, for ui.perfetto.dev.</small></dd>");
    buffer_release(&command);
}

/* Each bar starts where the last ended, so that together they span the difference. */
static void add_causes(struct buffer *out, const struct case_result *judged,
                       const struct comparison *compared)
{
    const struct cause *causes = compared->causes.items;
    size_t count = MIN(compared->causes.count, LISTED_CAUSES);
    if (count == 0)
        return;
    double whole_ns = leading_change_ns(judged, compared).value, low = fmin(whole_ns, 0),
           high = fmax(whole_ns, 0), sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += causes[i].change_ns;
        low = fmin(low, sum);
        high = fmax(high, sum);
    }
    const struct metric *metric = compared->metric;
    html_printf(out, "<section><h3>Where the difference %scomes from</h3><table class=\"causes\">",
                metric == &prefill_metric  ? "in a prompt's time "
                : metric == &decode_metric ? "in a token's time "
                                           : "");
    sum = 0;
    for (size_t i = 0; i <= count; i++) {
        bool is_total = i == count;
        double part_ns = is_total ? whole_ns : causes[i].change_ns, start = is_total ? 0 : sum;
        sum += part_ns;
        html_printf(out,
                    "<tr class=\"%s\"><th>%s</th><td>%s</td><td><i style=\"--low:%.1f%%;"
                    "--high:%.1f%%\"></i></td></tr>",
                    is_total                              ? "total"
                    : causes[i].kind == CAUSE_UNEXPLAINED ? "unexplained"
                    : part_ns < 0                         ? "gain"
                                                          : "loss",
                    is_total ? "The whole difference" : causes[i].message,
                    format_signed_duration(part_ns).text,
                    html_percent(fmin(start, start + part_ns), low, high),
                    html_percent(fmax(start, start + part_ns), low, high));
    }
    buffer_add_text(out, "</table></section>\n");
}

static void add_notable_checks(struct buffer *out, const struct case_result *judged, bool failed)
{
    for (size_t i = 0; i < judged->checks.count; i++) {
        const struct check *check = &judged->checks.items[i];
        if (!wording_is_notable(check) || (check->status == STATUS_FAIL) != failed)
            continue;
        html_printf(out, "<section class=\"finding %s\"><h3>", status_names[check->status]);
        html_badge(out, status_names[check->status]);
        html_printf(out, " %s</h3><dl class=\"story\">", html_check_title(check));
        html_add_story(out, check, LISTED_REASONS);
        if (failed || check->status == STATUS_WARN)
            add_excerpt(out, judged, check);
        buffer_add_text(out, "</dl></section>\n");
    }
}

static void add_other_checks(struct buffer *out, const struct case_result *judged)
{
    size_t count = 0;
    for (size_t i = 0; i < judged->checks.count; i++) {
        const struct check *check = &judged->checks.items[i];
        if (wording_is_notable(check))
            continue;
        if (count++ == 0)
            buffer_add_text(out, "<section><h3>Other checks</h3><table class=\"checks\">");
        buffer_add_text(out, "<tr><td>");
        html_badge(out, status_names[check->status]);
        html_printf(out, "</td><th>%s</th><td>", html_check_title(check));
        html_sentence(out, span_of(or_empty(check->message)));
        const char *reason = wording_first_reason(check);
        if (*reason && check_comparison(check)->causes.count == 0)
            html_element(out, "small", reason);
        buffer_add_text(out, "</td></tr>");
    }
    if (count > 0)
        buffer_add_text(out, "</table></section>\n");
}

static void add_note(struct buffer *out, const char *note)
{
    if (note && *note)
        html_element(out, "p class=\"note\"", note);
}

static void add_summary(struct buffer *out, const struct case_result *judged)
{
    if (judged->entry.error)
        html_printf(
            out, "<section class=\"finding error\"><h3>What went wrong</h3><pre>%s</pre></section>",
            or_empty(judged->entry.error));
    add_notable_checks(out, judged, true);
    for (size_t i = 0; i < judged->checks.count; i++)
        add_causes(out, judged, check_comparison(&judged->checks.items[i]));
    add_notable_checks(out, judged, false);
    html_add_answers(out, judged);
    for (size_t i = 0; i < judged->notes.count; i++)
        add_note(out, judged->notes.items[i]);
    if (judged->not_compared)
        html_printf(out, "<p class=\"note\">Not compared: %s</p>", judged->not_compared);
    add_note(out, judged->note);
    if (judged->side.trace_damage)
        add_note(out, judged->side.trace_damage->message);
    buffer_add_text(out, "<div class=\"charts\"></div>");
    add_other_checks(out, judged);
    if (judged->entry.repeat) {
        buffer_add_text(out, "<section><h3>Repeat this case</h3>");
        html_command(out, judged->entry.repeat);
        buffer_add_text(out, "</section>");
    }
}

static void add_tab(struct buffer *out, const char *name, const struct case_result *judged,
                    void (*add_content)(struct buffer *, const struct case_result *))
{
    size_t before = out->length;
    buffer_printf(out, "<div data-tab=\"%s\">", name);
    size_t opened = out->length;
    add_content(out, judged);
    if (out->length == opened)
        buffer_set_length(out, before);
    else
        buffer_add_text(out, "</div>\n");
}

static void add_key_value(struct buffer *out, const struct case_result *judged,
                          const struct metric *metric)
{
    struct figure figure = figure_of(judged, metric);
    if (figure.new.is_set && side_value(&judged->side, metric).is_set)
        html_printf(out, "<span>%s <b>%s</b></span> ", metric->title, figure_format(figure).text);
}

static void add_key_values(struct buffer *out, const struct case_result *judged)
{
    metric_list leading = leading_metrics(judged);
    buffer_add_text(out, "<p class=\"keys\">");
    for (size_t i = 0; i < leading.count; i++)
        add_key_value(out, judged, leading.items[i]);
    bool is_language_model = side_is_language_model(&judged->side);
    for (const struct metric *const *row = is_language_model ? language_metrics : builtin_metrics;
         *row; row++) {
        if (is_language_model ? !metric_leads(*row)
                              : (*row)->in_heading && !metric_is_of_tokens(*row))
            add_key_value(out, judged, *row);
    }
    buffer_add_text(out, "</p>");
    free(leading.items);
}

static void add_headline(struct buffer *out, const struct case_result *judged)
{
    buffer_add_text(out, "<section>");
    html_sentence(
        out, span_of(judged->entry.error ? judged->entry.error : wording_case_message(judged)));
    buffer_add_text(out, "</section><div class=\"charts\"></div>");
}

static void add_versions(struct buffer *out, const struct result *result,
                         const struct case_result *judged)
{
    char *old = version_text(result, judged, SIDE_OLD),
         *new = version_text(result, judged, SIDE_NEW);
    if (old)
        html_printf(
            out,
            "<p class=\"compared\"><span>Old: <b>%s</b></span> <span>New: <b>%s</b></span></p>",
            old, new);
    free(old);
    free(new);
}

void html_add_case(struct buffer *out, const struct result *result, const struct page_case *shown,
                   bool in_full)
{
    const struct case_result *judged = shown->judged;
    html_printf(out,
                "<article class=\"case\" id=\"%s\" data-id=\"%s\"><header class=\"verdict %s\"><h2>"
                "<strong>%s</strong> <span>%s</span></h2>",
                shown->anchor, judged->entry.id, verdict_names[judged->verdict],
                wording_verdict(judged->verdict), judged->entry.title);
    if (in_full)
        add_key_values(out, judged);
    char *trade = trade_line(judged);
    if (trade)
        html_element(out, "p class=\"in-short\"", trade);
    free(trade);
    html_add_failed_checks(out, shown, 1);
    add_versions(out, result, judged);
    buffer_add_text(out, "</header>\n");
    add_tab(out, "summary", judged, in_full ? add_summary : add_headline);
    if (in_full) {
        add_tab(out, "operators", judged, html_add_operators);
        add_tab(out, "conditions", judged, html_add_conditions);
    }
    buffer_add_text(out, "</article>\n");
}
