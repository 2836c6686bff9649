/* A table for each sweep. The scripts draw their plot from its rows. */
#include "reports/html/page.h"

static void add_option(struct buffer *out, const struct report_page *page, const json_t *option,
                       bool is_best)
{
    const struct page_case *shown = page_case_named(page, json_text(option, "id"));
    double latency_ns = json_number(option, "latency_ns"),
           low_ns = json_number_or(option, "low_ns", latency_ns),
           high_ns = json_number_or(option, "high_ns", latency_ns);
    html_printf(out, "<tr data-ns=\"%.0f %.0f %.0f\"%s><th>", latency_ns, low_ns, high_ns,
                is_best ? " data-best" : "");
    const char *delegate =
        *json_text(option, "delegate") ? json_text(option, "delegate") : "default";
    if (shown)
        html_printf(out, "<a href=\"#%s\">%s</a></th>", shown->anchor, delegate);
    else
        html_printf(out, "%s</th>", delegate);
    html_number_cell(out, json_object_get(option, "threads"), format_whole);
    html_number_cell(out, json_object_get(option, "latency_ns"), format_duration);
    html_printf(out, "<td class=\"quiet\">%s to %s</td><td>%s", format_duration(low_ns).text,
                format_duration(high_ns).text, is_best ? "\u2605 best" : "");
    if (json_number(option, "repaid_after") > 0)
        html_printf(out, "%sstart-up repaid by inference %.0f", is_best ? "; " : "",
                    json_number(option, "repaid_after"));
    buffer_add_text(out, "</td></tr>\n");
}

void html_add_sweeps(struct buffer *out, const struct report_page *page)
{
    const json_t *all = json_object_get(page->result, "advice"), *advice, *option;
    if (json_array_size(all) == 0)
        return;
    buffer_add_text(out, "<section class=\"sweeps\"><h2>Sweeps</h2>\n");
    size_t i, j;
    json_array_foreach (all, i, advice) {
        html_printf(out,
                    "<details%s><summary><b>%s / %s</b> %s</summary><div class=\"sweep\"><div "
                    "class=\"wide\"><table><thead><tr><th>Delegate</th><th>Threads</th><th>Latency"
                    "</th><th>Interval</th><td></td></tr></thead><tbody>\n",
                    i < 2 ? " open" : "", json_text(advice, "benchmark"),
                    json_text(advice, "target"), json_text(advice, "message"));
        json_array_foreach (json_object_get(advice, "options"), j, option)
            add_option(out, page, option, json_text_is(option, "id", json_text(advice, "best")));
        buffer_add_text(out, "</tbody></table></div></div></details>\n");
    }
    buffer_add_text(out, "</section>\n");
}
