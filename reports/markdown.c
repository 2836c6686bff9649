/* A summary for a merge request or a job's page. */
#include "base/markdown.h"
#include "reports/history/trend_report.h"
#include "reports/markdown_parts.h"
#include "reports/report.h"
#include "reports/wording.h"

#include <stdlib.h>

/* Below the 65,536 characters of a GitHub comment. */
enum { ROOM_FOR_DETAILS = 30000, ROOM_FOR_ALL = 60000, LONGEST_LINE = 500, LONGEST_BLOCK = 8000 };
enum { LONGEST_CONCLUSION = 4000, MOST_NOISY_DEVICES = 10, MOST_IN_A_LINE = 24 };

static void add_noisy_devices(struct buffer *out, const struct trends *trends)
{
    for (size_t i = 0; i < MIN(trends->noisy_devices.count, MOST_NOISY_DEVICES); i++) {
        const struct noisy_device *noisy = &trends->noisy_devices.items[i];
        struct buffer line = {0};
        buffer_printf(&line, "%s has grown noisy: its ", or_empty(noisy->device));
        trend_add_noise(&line, noisy);
        markdown_add_text(out, line.data, LONGEST_LINE);
        buffer_add_text(out, ".\n\n");
        buffer_release(&line);
    }
}

static void render(struct buffer *out, const struct result *result)
{
    const struct markdown_layout layout = {"###", LONGEST_LINE, LONGEST_BLOCK};
    case_order cases = wording_worst_first(result);
    buffer_printf(out, "## perfgate: %s\n\n", wording_verdict(result->verdict));
    wording_add_counts(out, result);
    buffer_add_text(out, ".\n\n");
    markdown_add_trade_lines(out, result, MOST_IN_A_LINE, layout);
    markdown_add_language_models(out, result, MOST_IN_A_LINE, layout);
    markdown_add_lines(out, wording_add_groups, result, LONGEST_CONCLUSION);
    markdown_add_uncompared(out, result, LONGEST_CONCLUSION);
    markdown_add_waivers(out, result, layout);
    if (result->trends)
        add_noisy_devices(out, result->trends);
    for (size_t i = 0; i < cases.count && out->length < ROOM_FOR_DETAILS; i++) {
        if (cases.items[i]->verdict != VERDICT_PASS)
            markdown_add_case(out, cases.items[i], layout);
    }
    buffer_add_text(out, MARKDOWN_CASES_HEADER);
    size_t shown = 0;
    for (; shown < cases.count && out->length < ROOM_FOR_ALL; shown++)
        markdown_add_case_row(out, cases.items[shown], layout);
    buffer_add_char(out, '\n');
    if (shown < cases.count)
        buffer_printf(out, "%zu more cases are in report.html.\n\n", cases.count - shown);
    markdown_add_lines(out, wording_add_advice, result, LONGEST_CONCLUSION);
    free(cases.items);
}

const struct reporter markdown_reporter = {.file_name = "summary.md", .render = render};
