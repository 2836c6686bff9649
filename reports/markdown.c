/* A summary for a merge request or a job's page. */
#include "reports/report.h"
#include "reports/wording.h"

/* Below the 65,536 characters of a GitHub comment. */
enum { ROOM_FOR_DETAILS = 30000, ROOM_FOR_ALL = 60000 };

/* '@' and '#' are written as entities, with a joiner after them, so that a forge notifies no one.
 */
static void add_text(struct buffer *out, const char *text)
{
    for (; *text && *text != '\n'; text++) {
        if (strchr("\\`*_[]|~$!", *text))
            buffer_printf(out, "\\%c", *text);
        else if (strchr("<>&@#", *text))
            buffer_printf(out, "&#%d;%s", *text, strchr("@#", *text) ? "&#8288;" : "");
        else
            buffer_add_char(out, *text);
    }
}

/* An indented block, unlike a fenced one, cannot be closed by what it holds. */
static void add_details(struct buffer *out, const json_t *result_case)
{
    buffer_printf(out, "### %s: ", wording_verdict(result_case));
    add_text(out, json_text(result_case, "title"));
    buffer_add_text(out, "\n\n");
    struct buffer details = {0};
    wording_add_case(&details, result_case);
    struct span rest = {details.data, details.length};
    for (struct span line; span_take_line(&rest, &line);)
        buffer_printf(out, "    %.*s\n", SPAN_ARGS(line));
    buffer_add_char(out, '\n');
    buffer_release(&details);
}

static void add_row(struct buffer *out, const json_t *result_case)
{
    const json_t *headline = wording_headline(result_case);
    buffer_printf(out, "| %s | ", wording_verdict(result_case));
    add_text(out, json_text(result_case, "title"));
    buffer_add_text(out, " | ");
    if (json_text_is(result_case, "verdict", "error")) {
        add_text(out, json_text(result_case, "error"));
    } else {
        buffer_printf(out, "%s: ", wording_check(headline));
        add_text(out, json_text(headline, "message"));
    }
    buffer_add_text(out, " |\n");
}

static void render(struct buffer *out, const json_t *result)
{
    json_t *cases = wording_worst_first(result);
    buffer_printf(out, "## perfgate: %s\n\n", wording_verdict(result));
    wording_add_counts(out, result);
    buffer_add_text(out, ".\n\n");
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
