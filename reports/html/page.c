/* One self-contained page with no scripts: the verdict, a row for each case, and then the cases. */
#include "reports/html/markup.h"
#include "reports/report.h"
#include "reports/wording.h"

void html_element(struct buffer *out, const char *tag, const char *text)
{
    buffer_printf(out, "<%s>", tag);
    wording_add_escaped(out, text);
    buffer_printf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

void html_badge(struct buffer *out, const char *status)
{
    buffer_add_text(out, "<span class=\"badge ");
    wording_add_escaped(out, status);
    buffer_add_text(out, "\">");
    if (strncmp(status, "not_", 4) == 0) {
        buffer_add_text(out, "not ");
        status += 4;
    }
    wording_add_escaped(out, status);
    buffer_add_text(out, "</span>");
}

static void add_header(struct buffer *out, const json_t *result)
{
    const char *verdict = json_text(result, "verdict");
    buffer_printf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
        "'unsafe-inline'\">\n"
        "<title>%s: perfgate</title>\n<style>\n%s</style>\n</head>\n<body>\n<header class=\"",
        wording_verdict(result), html_style);
    wording_add_escaped(out, verdict);
    buffer_printf(out, "\"><h1><strong>%s</strong> ", wording_verdict(result));
    wording_add_counts(out, result);
    buffer_add_text(out, "</h1><p>perfgate ");
    static const char *const keys[] = {"perfgate_version", "config", "started"};
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        if (i > 0 && json_has(result, keys[i]))
            buffer_add_text(out, " &middot; ");
        wording_add_escaped(out, json_text(result, keys[i]));
    }
    buffer_add_text(out, "</p></header>\n");
}

static void add_overview_row(struct buffer *out, const json_t *result_case, size_t number)
{
    const json_t *headline = wording_headline(result_case);
    buffer_add_text(out, "<tr><td>");
    html_badge(out, json_text(result_case, "verdict"));
    buffer_printf(out, "</td><td><a href=\"#case-%zu\">", number);
    wording_add_escaped(out, json_text(result_case, "title"));
    buffer_add_text(out, "</a></td><td>");
    if (json_text_is(result_case, "verdict", "error")) {
        html_element(out, "span class=\"one-line\"", json_text(result_case, "error"));
    } else {
        html_element(out, "b", wording_check(headline));
        buffer_add_text(out, ": ");
        wording_add_escaped(out, json_text(headline, "message"));
        if (wording_is_notable(headline))
            html_element(out, "div class=\"quiet\"",
                         json_text_at(json_object_get(headline, "because"), 0));
    }
    buffer_add_text(out, "</td></tr>\n");
}

static void render(struct buffer *out, const json_t *result)
{
    json_t *cases = wording_worst_first(result);
    add_header(out, result);
    buffer_add_text(out,
                    "<main>\n<table class=\"overview\">\n<tr><th>Verdict</th><th>Case</th><th>In "
                    "short</th></tr>\n");
    for (size_t i = 0; i < json_array_size(cases); i++)
        add_overview_row(out, json_array_get(cases, i), i + 1);
    buffer_add_text(out, "</table>\n");
    for (size_t i = 0; i < json_array_size(cases); i++)
        html_add_case(out, json_array_get(cases, i), i + 1);
    buffer_add_text(out, "</main>\n</body>\n</html>\n");
    json_decref(cases);
}

const struct reporter html_reporter = {.file_name = "report.html", .render = render};
