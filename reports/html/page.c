/* report.html. Verdicts and tables are written here; the scripts add the pictures. */
#include "reports/html/page.h"

#include "reports/history/trend_report.h"
#include "reports/leading.h"
#include "reports/report.h"

#include <ctype.h>
#include <stdlib.h>

/* Other alphabets are spelt in hexadecimal: the number of a repeat changes with the verdicts. */
static char *new_anchor(const char *id, json_t *taken)
{
    struct buffer anchor = {0};
    buffer_add_text(&anchor, "case-");
    for (; *id; id++) {
        if (isalnum((unsigned char)*id) || *id == '_')
            buffer_add_char(&anchor, *id);
        else if (!isascii((unsigned char)*id))
            buffer_printf(&anchor, "%02x", (unsigned char)*id);
        else if (anchor.data[anchor.length - 1] != '-')
            buffer_add_char(&anchor, '-');
    }
    double repeats = json_number(taken, anchor.data);
    json_set_whole(taken, anchor.data, repeats + 1);
    if (repeats > 0)
        buffer_printf(&anchor, ".%.0f", repeats + 1);
    return buffer_detach(&anchor);
}

/* An id is benchmark/place/settings, and only the place is sure to hold no slash. */
static void place_in_grid(struct page_case *shown)
{
    const struct case_entry *entry = &shown->judged->entry;
    const char *id = or_empty(entry->id), *benchmark = or_empty(entry->benchmark);
    struct span rest = span_of(id), place = span_of(or_empty(entry->target));
    bool is_usual =
        span_take(&rest, benchmark) && span_take(&rest, "/") && span_take_field(&rest, '/', &place);
    shown->row = xstrdup(is_usual ? benchmark : id);
    shown->column = xprintf("%.*s", SPAN_ARGS(place));
    shown->settings = xprintf("%.*s", is_usual ? (int)rest.length : 0, rest.data);
}

static void page_init(struct report_page *page, const struct result *result)
{
    *page = (struct report_page){.result = result, .positions = json_object()};
    case_order sorted = wording_worst_first(result);
    json_t *anchors = json_object();
    for (size_t i = 0; i < sorted.count; i++) {
        const struct case_result *judged = sorted.items[i];
        struct page_case *shown = vector_push(&page->cases);
        shown->judged = judged;
        shown->anchor = new_anchor(or_empty(judged->entry.id), anchors);
        shown->tone = wording_tone(judged);
        shown->lead = leading_metric(judged);
        place_in_grid(shown);
        json_set_whole(page->positions, or_empty(judged->entry.id), (double)i);
        page->has_mixed_leads |= shown->lead && page->lead && shown->lead != page->lead;
        page->lead = shown->lead ? shown->lead : page->lead;
    }
    if (page->has_mixed_leads)
        page->lead = NULL;
    free(sorted.items);
    json_decref(anchors);
}

static void page_release(struct report_page *page)
{
    for (size_t i = 0; i < page->cases.count; i++) {
        free(page->cases.items[i].anchor);
        free(page->cases.items[i].row);
        free(page->cases.items[i].column);
        free(page->cases.items[i].settings);
    }
    free(page->cases.items);
    json_decref(page->positions);
}

const struct page_case *page_case_named(const struct report_page *page, const char *id)
{
    return json_has(page->positions, id)
               ? &page->cases.items[(size_t)json_number(page->positions, id)]
               : NULL;
}

const struct finding *finding_of(const struct case_result *judged, const char *check)
{
    static const struct finding none;
    const struct check *found = case_check(judged, check);
    return found ? &found->evidence : &none;
}

static void add_verdict(struct buffer *out, const struct report_page *page)
{
    html_printf(out, "<header class=\"verdict %s\"><h1><strong>%s</strong> ",
                verdict_names[page->result->verdict], wording_verdict(page->result->verdict));
    wording_add_counts(out, page->result);
    size_t warned = 0;
    for (size_t i = 0; i < page->cases.count; i++)
        warned += page->cases.items[i].tone == TONE_WARN;
    if (warned > 0)
        html_printf(out, " <span class=\"quiet\">(%zu with a warning)</span>", warned);
    buffer_add_text(out, "</h1><div class=\"tally\" aria-hidden=\"true\">");
    for (size_t first = 0, end = 0; first < page->cases.count; first = end) {
        enum tone tone = page->cases.items[first].tone;
        while (end < page->cases.count && page->cases.items[end].tone == tone)
            end++;
        html_printf(out, "<i class=\"%s\" style=\"flex-grow:%zu\"></i>", tone_names[tone],
                    end - first);
    }
    buffer_add_text(out, "</div>");
    html_add_failed_checks(out, page->cases.items, page->cases.count);
    buffer_add_text(out, "</header>\n");
}

static void add_body(struct buffer *out, const struct report_page *page)
{
    if (page->cases.count != 1) {
        buffer_add_text(out, "<div id=\"overview\">");
        add_verdict(out, page);
        buffer_add_text(out, "<div class=\"glance\">");
        html_add_findings(out, page);
        html_add_grid(out, page);
        buffer_add_text(out, "</div>\n");
        html_add_trades(out, page);
        html_add_rates(out, page);
        html_add_sweeps(out, page);
        trend_add_section(out, page->result);
        html_add_list(out, page);
        buffer_add_text(out, "</div>\n");
    }
    for (size_t i = 0; i < page->cases.count; i++)
        html_add_case(out, page->result, &page->cases.items[i], i < MOST_CASES_IN_FULL);
    if (page->cases.count == 1) {
        html_add_unused(out, page->result);
        trend_add_section(out, page->result);
    }
}

static void render(struct buffer *out, const struct result *result)
{
    struct report_page page;
    struct buffer title = {0}, origin = {0}, body = {0};
    page_init(&page, result);
    buffer_printf(&title, "%s: ", wording_verdict(result->verdict));
    wording_add_counts(&title, result);
    buffer_add_text(&title, " \u00b7 perfgate");
    const char *const parts[] = {result->perfgate_version, result->run.config, result->run.started};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i]) {
            buffer_separate(&origin, " \u00b7 ");
            buffer_add_text(&origin, parts[i]);
        }
    }
    add_body(&body, &page);
    html_add_frame(out, &page, (struct frame){title.data, origin.data, buffer_text(&body)});
    buffer_release(&title);
    buffer_release(&origin);
    buffer_release(&body);
    page_release(&page);
}

const struct reporter html_reporter = {.file_name = "report.html", .render = render};
