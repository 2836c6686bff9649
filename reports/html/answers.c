/* A case's outputs, and a table for each trade. The scripts draw the plot from its rows. */
#include "base/text.h"
#include "reports/html/page.h"
#include "reports/trade_line.h"

static struct formatted format_decibels(double value)
{
    return format_text("%.1f dB", value);
}

static struct formatted format_divergence(double value)
{
    return format_text("%.2g", value);
}

static void add_measure(struct buffer *out, const char *title, struct optional value,
                        struct formatted (*format)(double))
{
    if (value.is_set)
        html_printf(out, "<span>%s <b>%s</b></span> ", title, format(value.value).text);
}

void html_add_answers(struct buffer *out, const struct case_result *judged)
{
    const struct outputs_finding *found = trade_outputs(judged);
    if (!found || !found->cosine.is_set)
        return;
    html_printf(
        out,
        "<section class=\"answers\"><h3>Outputs, compared with %s <span class=\"count\">%zu "
        "inference%s</span></h3><p class=\"keys\">",
        found->against_cpu ? "the CPU's" : "the old version's", found->inferences,
        plural(found->inferences));
    add_measure(out, "Cosine similarity", found->cosine, format_cosine);
    add_measure(out, "Signal to noise", found->snr_db, format_decibels);
    add_measure(out, "Same top result", found->top1_agreement, format_share);
    add_measure(out, "KL divergence", found->kl_divergence, format_divergence);
    add_measure(out, "Similarity between two runs", found->own_cosine, format_cosine);
    if (!found->against_cpu)
        add_measure(out, "Similarity to the CPU's", found->cpu_cosine, format_cosine);
    buffer_add_text(out, "</p></section>\n");
}

static void add_option(struct buffer *out, const struct report_page *page,
                       const struct trade *trade, const struct trade_option *option)
{
    const struct page_case *shown = page_case_named(page, or_empty(option->id));
    buffer_printf(out, "<tr data-values=\"%.6g %.6g %.6g %.6g\"%s%s><th>", option->latency_ns,
                  optional_or(option->low_ns, option->latency_ns),
                  optional_or(option->high_ns, option->latency_ns),
                  trade->of_tokens ? option->kl_divergence.value : 1 - option->cosine,
                  option->is_unbeaten ? " data-best" : "", option->fails ? " data-fails" : "");
    if (shown)
        html_printf(out, "<a href=\"#%s\">%s</a></th>", shown->anchor, option->name);
    else
        html_printf(out, "%s</th>", option->name);
    html_number_cell(out, optional_of(option->latency_ns), format_duration);
    if (option->is_reference)
        html_element(out, "td class=\"number quiet\"", "reference");
    else if (trade->of_tokens)
        html_number_cell(out, option->kl_divergence, format_divergence);
    else
        html_number_cell(out, optional_of(option->cosine), format_cosine);
    html_number_cell(out, option->size_bytes, format_size);
    html_element(out, "td",
                 option->is_unbeaten ? "\u2605 a best choice"
                 : option->fails     ? "fails the outputs check"
                                     : "");
    buffer_add_text(out, "</tr>\n");
}

static bool took_turns(const struct report_page *page, const struct trade *trade)
{
    bool any = false;
    for (size_t i = 0; i < trade->options.count && !any; i++) {
        const struct page_case *shown = page_case_named(page, or_empty(trade->options.items[i].id));
        any = shown && shown->judged->against;
    }
    return any;
}

void html_add_trades(struct buffer *out, const struct report_page *page)
{
    enum { OPEN_TRADES = 2 };
    if (page->result->trades.count == 0)
        return;
    buffer_add_text(out, "<section class=\"sweeps\"><h2>Speed against output quality</h2>\n");
    for (size_t i = 0; i < page->result->trades.count; i++) {
        const struct trade *trade = &page->result->trades.items[i];
        html_printf(out,
                    "<details%s><summary><b>%s / %s</b> %s</summary><div class=\"trade\"><div "
                    "class=\"wide\"><table><thead><tr><th>Option</th><th class=\"number\">%s</th>"
                    "<th class=\"number\">%s</th><th class=\"number\">Size</th><td></td></tr>"
                    "</thead><tbody>\n",
                    i < OPEN_TRADES ? " open" : "", trade->benchmark, trade->target,
                    trade->settings, trade->of_tokens ? "Time for a token" : "Latency",
                    trade->of_tokens ? "KL divergence" : "Cosine similarity");
        for (size_t j = 0; j < trade->options.count; j++)
            add_option(out, page, trade, &trade->options.items[j]);
        html_printf(out,
                    "</tbody></table><small class=\"quiet\">%s</small></div></div></details>\n",
                    took_turns(page, trade) ? "Each option ran alternately with the reference, and "
                                              "is placed by its measured change from the reference."
                                            : "");
    }
    buffer_add_text(out, "</section>\n");
}
