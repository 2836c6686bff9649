/* Each `data-tab` is a tab where scripts run, and else simply the next part of the page. */
#include "base/text.h"
#include "reports/html/page.h"
#include "reports/wording.h"

#include <math.h>
#include <stdlib.h>

enum { LISTED_CAUSES = 12, LISTED_REASONS = 40 };

static void add_excerpt(struct buffer *out, const json_t *result_case, const json_t *check)
{
    static const char *const in_traces[] = {"latency", "tail_latency", "delegate_fallback",
                                            "thread_oversubscription", "allocation_spike"};
    bool is_in_trace = false;
    for (size_t i = 0; i < COUNT_OF(in_traces); i++)
        is_in_trace |= json_text_is(check, "name", in_traces[i]);
    if (!is_in_trace || !json_has(result_case, "folder") || !json_has(result_case, "trace_damage"))
        return;
    struct buffer command = {0};
    buffer_add_text(&command, "perfgate trim . --case ");
    text_add_shell_word(&command, json_text(result_case, "id"));
    buffer_printf(&command, " --finding %s --out %s.pftrace", json_text(check, "name"),
                  json_text(check, "name"));
    buffer_add_text(out, "<dt>Excerpt</dt><dd>");
    html_command(out, command.data);
    buffer_add_text(
        out, "<small>In the run folder, this cuts the trace down to the finding.</small></dd>");
    buffer_release(&command);
}

/* Each bar starts where the last ended, so that together they span the difference. */
static void add_causes(struct buffer *out, const json_t *evidence)
{
    const json_t *causes = json_object_get(evidence, "causes");
    size_t count = MIN(json_array_size(causes), LISTED_CAUSES);
    if (count == 0)
        return;
    double whole_ns = json_number(evidence, "new_ns") - json_number(evidence, "old_ns"),
           low = fmin(whole_ns, 0), high = fmax(whole_ns, 0), sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += json_number(json_array_get(causes, i), "change_ns");
        low = fmin(low, sum);
        high = fmax(high, sum);
    }
    buffer_add_text(out,
                    "<section><h3>Where the difference comes from</h3><table class=\"causes\">");
    sum = 0;
    for (size_t i = 0; i <= count; i++) {
        const json_t *cause = json_array_get(causes, i);
        bool is_total = i == count;
        double part_ns = is_total ? whole_ns : json_number(cause, "change_ns"),
               start = is_total ? 0 : sum;
        sum += part_ns;
        html_printf(out,
                    "<tr class=\"%s\"><th>%s</th><td>%s</td><td><i style=\"--low:%.1f%%;"
                    "--high:%.1f%%\"></i></td></tr>",
                    is_total                                     ? "total"
                    : json_text_is(cause, "kind", "unexplained") ? "unexplained"
                    : part_ns < 0                                ? "gain"
                                                                 : "loss",
                    is_total ? "The whole difference" : json_text(cause, "message"),
                    format_signed_duration(part_ns).text,
                    html_percent(fmin(start, start + part_ns), low, high),
                    html_percent(fmax(start, start + part_ns), low, high));
    }
    buffer_add_text(out, "</table></section>\n");
}

static void add_notable_checks(struct buffer *out, const json_t *result_case, bool failed)
{
    const json_t *check;
    size_t i;
    json_array_foreach (json_object_get(result_case, "checks"), i, check) {
        if (!wording_is_notable(check) || json_text_is(check, "status", "fail") != failed)
            continue;
        html_printf(out, "<section class=\"finding %s\"><h3>", json_text(check, "status"));
        html_badge(out, json_text(check, "status"));
        html_printf(out, " %s</h3><dl class=\"story\">", html_check_title(check));
        html_add_story(out, check, LISTED_REASONS);
        if (failed || json_text_is(check, "status", "warn"))
            add_excerpt(out, result_case, check);
        buffer_add_text(out, "</dl></section>\n");
    }
}

static void add_other_checks(struct buffer *out, const json_t *result_case)
{
    const json_t *check;
    size_t i, count = 0;
    json_array_foreach (json_object_get(result_case, "checks"), i, check) {
        if (wording_is_notable(check))
            continue;
        if (count++ == 0)
            buffer_add_text(
                out, "<section><h3>Checks with nothing to report</h3><table class=\"checks\">");
        buffer_add_text(out, "<tr><td>");
        html_badge(out, json_text(check, "status"));
        html_printf(out, "</td><th>%s</th><td>", html_check_title(check));
        html_sentence(out, span_of(json_text(check, "message")));
        const char *reason = json_text_at(json_object_get(check, "because"), 0);
        if (*reason)
            html_element(out, "small", reason);
        buffer_add_text(out, "</td></tr>");
    }
    if (count > 0)
        buffer_add_text(out, "</table></section>\n");
}

static void add_note(struct buffer *out, const char *note)
{
    if (*note)
        html_element(out, "p class=\"note\"", note);
}

static void add_summary(struct buffer *out, const json_t *result_case)
{
    if (json_has(result_case, "error"))
        html_printf(
            out, "<section class=\"finding error\"><h3>What went wrong</h3><pre>%s</pre></section>",
            json_text(result_case, "error"));
    add_notable_checks(out, result_case, true);
    add_causes(out, evidence_of(result_case, "latency"));
    add_notable_checks(out, result_case, false);
    const json_t *notes = json_object_get(result_case, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        add_note(out, json_text_at(notes, i));
    if (json_has(result_case, "not_compared"))
        html_printf(out, "<p class=\"note\">Not compared: %s</p>",
                    json_text(result_case, "not_compared"));
    add_note(out, json_text(result_case, "note"));
    add_note(out, json_text(json_object_get(result_case, "trace_damage"), "message"));
    buffer_add_text(out, "<div class=\"charts\"></div>");
    add_other_checks(out, result_case);
    if (json_has(result_case, "repeat")) {
        buffer_add_text(out, "<section><h3>Repeat this case</h3>");
        html_command(out, json_text(result_case, "repeat"));
        buffer_add_text(out, "</section>");
    }
}

static void add_tab(struct buffer *out, const char *name, const json_t *result_case,
                    void (*add_content)(struct buffer *, const json_t *))
{
    size_t before = out->length;
    buffer_printf(out, "<div data-tab=\"%s\">", name);
    size_t opened = out->length;
    add_content(out, result_case);
    if (out->length == opened)
        buffer_set_length(out, before);
    else
        buffer_add_text(out, "</div>\n");
}

static void add_key_figures(struct buffer *out, const json_t *result_case)
{
    const struct {
        const char *label, *path;
        struct formatted (*format)(double value);
    } keys[] = {
        {json_has(result_case, "against") ? "Latency alone" : "Latency",
         "metrics.latency_ns.median", format_duration},
        {"p99", "metrics.latency_ns.p99", format_duration},
        {"Peak memory", "metrics.peak_memory_bytes.median", format_size},
        {"Initialisation", "metrics.init_ns.median", format_duration},
    };
    buffer_add_text(out, "<p class=\"keys\">");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *value = json_at(result_case, keys[i].path);
        if (json_is_number(value))
            html_printf(out, "<span>%s <b>%s</b></span> ", keys[i].label,
                        keys[i].format(json_number_value(value)).text);
    }
    buffer_add_text(out, "</p>");
}

static void add_headline(struct buffer *out, const json_t *result_case)
{
    const json_t *headline = wording_headline(result_case);
    buffer_add_text(out, "<section>");
    html_sentence(out, span_of(json_has(result_case, "error") ? json_text(result_case, "error")
                                                              : json_text(headline, "message")));
    buffer_add_text(out, "</section><div class=\"charts\"></div>");
}

void html_add_case(struct buffer *out, const struct page_case *shown, bool in_full)
{
    html_printf(out,
                "<article class=\"case\" id=\"%s\" data-id=\"%s\"><header class=\"verdict %s\"><h2>"
                "<strong>%s</strong> <span>%s</span></h2>",
                shown->anchor, json_text(shown->json, "id"), json_text(shown->json, "verdict"),
                wording_verdict(shown->json), json_text(shown->json, "title"));
    if (in_full)
        add_key_figures(out, shown->json);
    buffer_add_text(out, "</header>\n");
    add_tab(out, "summary", shown->json, in_full ? add_summary : add_headline);
    if (in_full) {
        add_tab(out, "operators", shown->json, html_add_operators);
        add_tab(out, "conditions", shown->json, html_add_conditions);
    }
    buffer_add_text(out, "</article>\n");
}
