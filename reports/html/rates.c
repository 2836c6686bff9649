/* A table of the language models. The scripts plot tokens a second from its rows. */
#include "reports/figures.h"
#include "reports/html/page.h"

#include <stdlib.h>

static void add_cell(struct buffer *out, struct figure figure)
{
    buffer_add_text(out, "<td");
    if (metric_leads(figure.metric) && figure.new.is_set)
        buffer_printf(out, " data-rate=\"%s\" data-new=\"%.6g\"", figure.metric->title,
                      figure.new.value);
    /* A rate from another machine or another test has no change, and belongs in no plot. */
    if (metric_leads(figure.metric) && figure.old.is_set && figure.change.is_set)
        buffer_printf(out, " data-old=\"%.6g\"", figure.old.value);
    html_printf(out, ">%s ", figure_format(figure).text);
    if (figure.check && wording_is_notable(figure.check))
        html_badge(out, status_names[figure.check->status]);
    buffer_add_text(out, "</td>");
}

static void add_row(struct buffer *out, const struct page_case *shown, const metric_list *metrics)
{
    const struct case_result *judged = shown->judged;
    const struct workload_description *workload = &judged->side.workload;
    html_printf(out, "<tr data-place=\"%s / %s\" data-settings=\"%s\"", shown->row, shown->column,
                shown->settings);
    if (workload->threads > 0)
        html_printf(out, " data-threads=\"%zu\"", workload->threads);
    if (workload->language.prompt_tokens > 0)
        html_printf(out, " data-prompt=\"%zu\"", workload->language.prompt_tokens);
    if (workload->language.depth.is_set)
        html_printf(out, " data-depth=\"%.0f\"", workload->language.depth.value);
    html_printf(out, "><th><a href=\"#%s\">%s</a></th>", shown->anchor, judged->entry.title);
    for (size_t i = 0; i < metrics->count; i++)
        add_cell(out, figure_of(judged, metrics->items[i]));
    buffer_add_text(out, "</tr>\n");
}

void html_add_rates(struct buffer *out, const struct report_page *page)
{
    case_order cases = {0};
    for (size_t i = 0; i < page->result->cases.count; i++)
        *vector_push(&cases) = &page->result->cases.items[i];
    metric_list metrics = language_keep_cases(&cases);
    if (cases.count > 0) {
        buffer_add_text(out,
                        "<section id=\"rates\"><h2>Language models</h2><p class=\"hint\">Prefill "
                        "is reading the prompt, and decode is writing the answer. Depth is "
                        "the number of tokens already in the cache.</p><div class=\"wide\">"
                        "<table><thead><tr><th>Case</th>");
        for (size_t i = 0; i < metrics.count; i++)
            html_element(out, "th", metrics.items[i]->title);
        buffer_add_text(out, "</tr></thead><tbody>\n");
        for (size_t i = 0; i < MIN(cases.count, MOST_CASES_IN_FULL); i++)
            add_row(out, page_case_named(page, or_empty(cases.items[i]->entry.id)), &metrics);
        buffer_add_text(out, "</tbody></table></div>");
        if (cases.count > MOST_CASES_IN_FULL)
            html_printf(out, "<small>%zu more are in the list of all cases.</small>",
                        cases.count - MOST_CASES_IN_FULL);
        buffer_add_text(out, "</section>\n");
    }
    free(metrics.items);
    free(cases.items);
}
