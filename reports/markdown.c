/* A summary for a merge request or a job's page. */
#include "reports/escaping.h"
#include "reports/history/trend_report.h"
#include "reports/markdown_parts.h"
#include "reports/report.h"
#include "reports/wording.h"

#include <stdlib.h>

/* Below the 65,536 characters of a GitHub comment. */
enum { ROOM_FOR_DETAILS = 30000, ROOM_FOR_ALL = 54000, LONGEST_LINE = 500, LONGEST_BLOCK = 8000 };
enum { LONGEST_CONCLUSION = 4000, MOST_NOISY_DEVICES = 10, MOST_IN_A_LINE = 24 };

static void add_noisy_devices(struct buffer *out, const struct trends *trends)
{
    for (size_t i = 0; i < MIN(trends->noisy_devices.count, MOST_NOISY_DEVICES); i++) {
        const struct noisy_device *noisy = &trends->noisy_devices.items[i];
        struct buffer line = {0};
        trend_add_noise(&line, noisy);
        markdown_printf(out, LONGEST_LINE, "%s has grown noisy: its %s.\n\n", noisy->device,
                        line.data);
        buffer_release(&line);
    }
}

static void add_rows(const struct markdown *page)
{
    buffer_add_text(page->out, MARKDOWN_CASES_HEADER);
    size_t shown = 0;
    for (; shown < page->cases.count && page->out->length < ROOM_FOR_ALL; shown++)
        markdown_add_case_row(page, page->cases.items[shown]);
    buffer_add_char(page->out, '\n');
    if (shown < page->cases.count)
        buffer_printf(page->out, "%zu more cases are in report.html.\n\n",
                      page->cases.count - shown);
}

static void render(struct buffer *out, const struct result *result)
{
    case_order cases = wording_worst_first(result);
    const struct markdown page = {
        out, result, cases, "###", LONGEST_LINE, LONGEST_BLOCK, LONGEST_CONCLUSION, MOST_IN_A_LINE};
    buffer_printf(out, "## perfgate: %s\n\n", wording_verdict(result->verdict));
    wording_add_counts(out, result);
    wording_add_warned(out, result);
    buffer_add_text(out, ".\n\n");
    markdown_add_overview(&page);
    markdown_add_waivers(&page);
    if (result->trends)
        add_noisy_devices(out, result->trends);
    for (size_t i = 0; i < cases.count && out->length < ROOM_FOR_DETAILS; i++) {
        if (cases.items[i]->verdict != VERDICT_PASS)
            markdown_add_case(&page, cases.items[i]);
    }
    /* A lone case that has been told in full needs no row. */
    if (cases.count != 1 || result->verdict == VERDICT_PASS)
        add_rows(&page);
    markdown_add_versions(&page);
    markdown_add_advice(&page);
    free(cases.items);
}

const struct reporter markdown_reporter = {.file_name = "summary.md", .render = render};
