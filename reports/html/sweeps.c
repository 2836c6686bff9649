/* A table for each sweep. The scripts draw their plot from its rows. */
#include "reports/html/page.h"

static void add_option(struct buffer *out, const struct report_page *page,
                       const struct advice *advice, const struct sweep_option *option)
{
    const struct page_case *shown = page_case_named(page, or_empty(option->id));
    const char *delegate = *or_empty(option->delegate) ? option->delegate : "default";
    bool is_best = same_text(option->id, advice->best);
    double low = optional_or(option->low, option->value),
           high = optional_or(option->high, option->value);
    buffer_printf(out, "<tr data-values=\"%.6g %.6g %.6g\"%s><th>", option->value, low, high,
                  is_best ? " data-best" : "");
    if (shown)
        html_printf(out, "<a href=\"#%s\">%s</a></th>", shown->anchor, delegate);
    else
        html_printf(out, "%s</th>", delegate);
    html_number_cell(out, (struct optional){option->threads > 0, (double)option->threads},
                     format_whole);
    html_metric_cell(out, optional_of(option->value), advice->metric);
    html_printf(out, "<td class=\"quiet\">%s to %s</td><td>%s",
                metric_format(advice->metric, low).text, metric_format(advice->metric, high).text,
                is_best ? "\u2605 best" : "");
    if (option->repaid_after > 0)
        html_printf(out, "%sits slower start-up pays off after %zu inferences", is_best ? "; " : "",
                    option->repaid_after);
    buffer_add_text(out, "</td></tr>\n");
}

static void add_sweep(struct buffer *out, const struct report_page *page,
                      const struct advice *advice, bool open)
{
    const struct metric *metric = advice->metric;
    html_printf(out,
                "<details%s><summary><b>%s / %s</b> %s</summary><div class=\"sweep\" "
                "data-title=\"%s\" data-unit=\"%s\" data-better=\"%s\"><div "
                "class=\"wide\"><table><thead><tr><th>Delegate</th><th>Threads</th><th>%s"
                "</th><th>Very likely</th><td></td></tr></thead><tbody>\n",
                open ? " open" : "", advice->benchmark, advice->target, advice->message,
                metric->title, metric_unit(metric), direction_names[metric->better], metric->title);
    for (size_t i = 0; i < advice->options.count; i++)
        add_option(out, page, advice, &advice->options.items[i]);
    buffer_add_text(out, "</tbody></table></div></div></details>\n");
}

void html_add_sweeps(struct buffer *out, const struct report_page *page)
{
    enum { OPEN_SWEEPS = 2 };
    if (page->result->advice.count == 0)
        return;
    buffer_add_text(out, "<section class=\"sweeps\"><h2>Best threads and delegate</h2>\n");
    for (size_t i = 0; i < page->result->advice.count; i++) {
        const struct advice *advice = &page->result->advice.items[i];
        /* A language model's rates have been plotted above. */
        add_sweep(out, page, advice, i < OPEN_SWEEPS && !metric_is_of_tokens(advice->metric));
    }
    buffer_add_text(out, "</section>\n");
}
