/* A summary for a merge request or a job's page. */
#include "base/markdown.h"
#include "reports/history/trend_report.h"
#include "reports/markdown_parts.h"
#include "reports/report.h"
#include "reports/wording.h"

/* Below the 65,536 characters of a GitHub comment. */
enum { ROOM_FOR_DETAILS = 30000, ROOM_FOR_ALL = 60000, LONGEST_LINE = 500, LONGEST_BLOCK = 8000 };
enum { LONGEST_CONCLUSION = 4000, MOST_NOISY_DEVICES = 10 };

static void add_noisy_devices(struct buffer *out, const json_t *devices)
{
    for (size_t i = 0; i < MIN(json_array_size(devices), MOST_NOISY_DEVICES); i++) {
        struct buffer line = {0};
        buffer_printf(&line, "%s has grown noisy: its ",
                      json_text(json_array_get(devices, i), "device"));
        trend_add_noise(&line, json_array_get(devices, i));
        markdown_add_text(out, line.data, LONGEST_LINE);
        buffer_add_text(out, ".\n\n");
        buffer_release(&line);
    }
}

static void render(struct buffer *out, const json_t *result)
{
    const struct markdown_layout layout = {"###", LONGEST_LINE, LONGEST_BLOCK};
    json_t *cases = wording_worst_first(result);
    buffer_printf(out, "## perfgate: %s\n\n", wording_verdict(result));
    wording_add_counts(out, result);
    buffer_add_text(out, ".\n\n");
    markdown_add_lines(out, wording_add_groups, result, LONGEST_CONCLUSION);
    markdown_add_uncompared(out, result, LONGEST_CONCLUSION);
    markdown_add_waivers(out, result, layout);
    add_noisy_devices(out, json_at(result, "trends.noisy_devices"));
    for (size_t i = 0; i < json_array_size(cases) && out->length < ROOM_FOR_DETAILS; i++) {
        if (!json_text_is(json_array_get(cases, i), "verdict", "pass"))
            markdown_add_case(out, json_array_get(cases, i), layout);
    }
    buffer_add_text(out, MARKDOWN_CASES_HEADER);
    size_t shown = 0;
    for (; shown < json_array_size(cases) && out->length < ROOM_FOR_ALL; shown++)
        markdown_add_case_row(out, json_array_get(cases, shown), layout);
    buffer_add_char(out, '\n');
    if (shown < json_array_size(cases))
        buffer_printf(out, "%zu more cases are in report.html.\n\n",
                      json_array_size(cases) - shown);
    markdown_add_lines(out, wording_add_advice, result, LONGEST_CONCLUSION);
    json_decref(cases);
}

const struct reporter markdown_reporter = {.file_name = "summary.md", .render = render};
