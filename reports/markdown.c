/* A summary for a merge request or a job's page. */
#include "base/markdown.h"
#include "reports/history/trend_report.h"
#include "reports/report.h"
#include "reports/wording.h"

/* Below the 65,536 characters of a GitHub comment. */
enum { ROOM_FOR_DETAILS = 30000, ROOM_FOR_ALL = 60000, LONGEST_LINE = 500, LONGEST_BLOCK = 8000 };
enum { MOST_NOISY_DEVICES = 10 };

static void add_details(struct buffer *out, const json_t *result_case)
{
    buffer_printf(out, "### %s: ", wording_verdict(result_case));
    markdown_add_text(out, json_text(result_case, "title"), LONGEST_LINE);
    buffer_add_text(out, "\n\n");
    struct buffer details = {0};
    wording_add_case(&details, result_case);
    markdown_add_block(out, buffer_text(&details), LONGEST_BLOCK);
    buffer_release(&details);
}

static void add_row(struct buffer *out, const json_t *result_case)
{
    const json_t *headline = wording_headline(result_case);
    buffer_printf(out, "| %s | ", wording_verdict(result_case));
    markdown_add_text(out, json_text(result_case, "title"), LONGEST_LINE);
    buffer_add_text(out, " | ");
    if (json_text_is(result_case, "verdict", "error")) {
        markdown_add_text(out, json_text(result_case, "error"), LONGEST_LINE);
    } else {
        buffer_printf(out, "%s: ", wording_check(headline));
        markdown_add_text(out, json_text(headline, "message"), LONGEST_LINE);
    }
    buffer_add_text(out, " |\n");
}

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
    json_t *cases = wording_worst_first(result);
    buffer_printf(out, "## perfgate: %s\n\n", wording_verdict(result));
    wording_add_counts(out, result);
    buffer_add_text(out, ".\n\n");
    add_noisy_devices(out, json_at(result, "trends.noisy_devices"));
    for (size_t i = 0; i < json_array_size(cases) && out->length < ROOM_FOR_DETAILS; i++) {
        if (!json_text_is(json_array_get(cases, i), "verdict", "pass"))
            add_details(out, json_array_get(cases, i));
    }
    buffer_add_text(out, "| Verdict | Case | In short |\n|---|---|---|\n");
    size_t shown = 0;
    for (; shown < json_array_size(cases) && out->length < ROOM_FOR_ALL; shown++)
        add_row(out, json_array_get(cases, shown));
    if (shown < json_array_size(cases))
        buffer_printf(out, "\n%zu more cases are in report.html.\n",
                      json_array_size(cases) - shown);
    json_decref(cases);
}

const struct reporter markdown_reporter = {.file_name = "summary.md", .render = render};
