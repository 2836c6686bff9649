#include "reports/html/markup.h"

#include "base/memory.h"

#include <math.h>

void html_open_plain_page(struct buffer *out, const char *title, const char *body_class)
{
    buffer_printf(out,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "style-src 'unsafe-inline'\">\n"
                  "<title>%s: perfgate</title>\n<style>\n%s\n%s\n</style>\n</head>\n"
                  "<body class=\"%s\">\n<main>",
                  title, html_style, html_trend_style, body_class);
}

void html_element(struct buffer *out, const char *tag, const char *text)
{
    buffer_printf(out, "<%s>", tag);
    html_printf(out, "%s", text);
    buffer_printf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

static bool starts_with_unit(struct span text)
{
    static const char *const units[] = {" ns", " us", " ms", " s ", " KiB", " MiB", " GiB"};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (span_starts_with(text, units[i]))
            return true;
    }
    return false;
}

void html_sentence(struct buffer *out, struct span text)
{
    for (bool after_digit = false; text.length > 0;) {
        if (span_take(&text, " -> ")) {
            buffer_add_text(out, " \u2192 ");
            continue;
        }
        if (after_digit && starts_with_unit(text))
            buffer_add_text(out, "\u00a0");
        else
            html_printf(out, "%s", (char[]){*text.data, 0});
        after_digit = is_digit(*text.data);
        span_skip(&text, 1);
    }
}

void html_badge(struct buffer *out, const char *status)
{
    bool is_negative = span_starts_with(span_of(status), "not_");
    html_printf(out, "<span class=\"badge %s\">%s%s</span>", status, is_negative ? "not " : "",
                status + (is_negative ? strlen("not_") : 0));
}

void html_command(struct buffer *out, const char *command)
{
    html_printf(out, "<div class=\"command\"><code>%s</code></div>", command);
}

static void add_cell(struct buffer *out, struct optional number, struct formatted shown)
{
    if (!number.is_set) {
        buffer_add_text(out, "<td></td>");
        return;
    }
    buffer_printf(out, "<td data-value=\"%.6g\">", number.value);
    html_printf(out, "%s</td>", shown.text);
}

void html_number_cell(struct buffer *out, struct optional number,
                      struct formatted (*format)(double))
{
    add_cell(out, number, format(number.value));
}

void html_metric_cell(struct buffer *out, struct optional number, const struct metric *metric)
{
    add_cell(out, number, metric_format(metric, number.value));
}

struct formatted format_signed_duration(double ns)
{
    return format_text("%s%s", ns > 0 ? "+" : "", format_duration(ns).text);
}

double html_percent(double value, double from, double to)
{
    double share = (value - from) / (to - from);
    return isfinite(share) ? 100 * fmin(fmax(share, 0), 1) : 50;
}
