/* The list of all cases, which the scripts sort and filter. */
#include "reports/figures.h"
#include "reports/html/page.h"
#include "reports/trade_line.h"

#include <stdlib.h>

static void add_in_short(struct buffer *out, const struct page_case *shown)
{
    struct span message = span_of(wording_case_message(shown->judged)), line;
    buffer_add_text(out, "<td>");
    if (shown->tone == TONE_ERROR && span_take_line(&message, &line)) {
        html_sentence(out, line);
    } else if (shown->tone != TONE_PASS) {
        html_printf(out, "<b>%s:</b> ", html_check_title(wording_headline(shown->judged)));
        html_sentence(out, message);
    } else {
        char *trade = trade_line(shown->judged);
        html_printf(out, "%s", trade);
        free(trade);
    }
    struct buffer others = {0};
    wording_add_other_failures(&others, shown->judged);
    html_printf(out, "%s</td>", others.data);
    buffer_release(&others);
}

static void add_row(struct buffer *out, const struct report_page *page, size_t rank,
                    bool has_outputs)
{
    const struct page_case *shown = &page->cases.items[rank];
    const struct case_result *judged = shown->judged;
    const char *tone = tone_names[shown->tone];
    html_printf(out, "<tr data-tone=\"%s\"><td data-value=\"-%zu\">", tone, rank);
    html_badge(out, tone);
    html_printf(out, "</td><th><a href=\"#%s\">%s</a></th>", shown->anchor, judged->entry.title);
    if (page->has_mixed_leads)
        html_element(out, "td", shown->lead ? shown->lead->title : "");
    if (shown->lead)
        html_metric_cell(out, figure_of(judged, shown->lead).new, shown->lead);
    else
        buffer_add_text(out, "<td></td>");
    html_number_cell(out, figure_of(judged, shown->lead).change, format_change);
    html_metric_cell(out, figure_of(judged, &peak_memory_metric).new, &peak_memory_metric);
    if (has_outputs)
        html_number_cell(out, trade_similarity(judged), format_cosine);
    add_in_short(out, shown);
    buffer_add_text(out, "</tr>\n");
}

void html_add_list(struct buffer *out, const struct report_page *page)
{
    buffer_add_text(out, "<section class=\"listing\"><h2>All cases</h2><div class=\"wide\">"
                         "<table id=\"list\"><thead><tr><th>Verdict</th><th>Case</th>");
    if (page->has_mixed_leads)
        html_element(out, "th", "Metric");
    html_element(out, "th class=\"number\"", page->lead ? page->lead->title : "Value");
    html_element(out, "th class=\"number\"", "Change");
    html_element(out, "th class=\"number\"", peak_memory_metric.title);
    bool has_outputs = false;
    for (size_t i = 0; i < page->cases.count; i++)
        has_outputs |= trade_similarity(page->cases.items[i].judged).is_set;
    if (has_outputs)
        html_element(out, "th class=\"number\"", "Output similarity");
    buffer_add_text(out, "<th>In short</th></tr></thead><tbody>\n");
    for (size_t i = 0; i < page->cases.count; i++)
        add_row(out, page, i, has_outputs);
    buffer_add_text(out, "</tbody></table></div></section>\n");
}
