/* A comment is read in passing: the worst few cases in full, some more in a line, and a link. */
#include "base/http.h"
#include "base/markdown.h"
#include "base/text.h"
#include "reports/publish/publish.h"
#include "reports/wording.h"

/* Together these keep it under 16 KiB, a quarter of the least that a forge allows. */
enum { CASES_IN_FULL = 3, CASES_IN_A_LINE = 10, LONGEST_BLOCK = 2000, LONGEST_LINE = 240 };
enum { LONGEST_LINK = 600 };

void comment_add_marker(struct buffer *out, const struct publication *publication)
{
    buffer_add_text(out, "<!-- perfgate:");
    http_add_encoded(out, publication->name, "");
    buffer_add_text(out, " -->");
}

static void add_in_full(struct buffer *out, const json_t *result_case)
{
    buffer_printf(out, "#### %s: ", wording_verdict(result_case));
    markdown_add_text(out, json_text(result_case, "title"), LONGEST_LINE);
    buffer_add_text(out, "\n\n");
    struct buffer details = {0};
    wording_add_case(&details, result_case);
    markdown_add_block(out, buffer_text(&details), LONGEST_BLOCK);
    buffer_release(&details);
}

static void add_in_a_line(struct buffer *out, const json_t *result_case)
{
    bool passed = json_text_is(result_case, "verdict", "pass");
    buffer_printf(out, "| %s | ", passed ? "WARN" : wording_verdict(result_case));
    markdown_add_text(out, json_text(result_case, "title"), LONGEST_LINE);
    buffer_add_text(out, " | ");
    markdown_add_text(out, publish_case_message(result_case), LONGEST_LINE);
    buffer_add_text(out, " |\n");
}

static void add_cases(struct buffer *out, const json_t *result)
{
    json_t *cases = wording_worst_first(result);
    size_t in_full = 0, in_a_line = 0, left_out = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *result_case = json_array_get(cases, i);
        if (!publish_is_notable(result_case))
            break;
        if (in_full < CASES_IN_FULL && !json_text_is(result_case, "verdict", "pass")) {
            add_in_full(out, result_case);
            in_full++;
        } else if (in_a_line < CASES_IN_A_LINE) {
            if (in_a_line++ == 0)
                buffer_add_text(out, "| Verdict | Case | In short |\n|---|---|---|\n");
            add_in_a_line(out, result_case);
        } else {
            left_out++;
        }
    }
    if (in_a_line > 0)
        buffer_add_char(out, '\n');
    if (left_out > 0)
        buffer_printf(out, "See report.html for %zu more case%s like these.\n\n", left_out,
                      plural(left_out));
    json_decref(cases);
}

void comment_add_text(struct buffer *out, const struct publication *publication, bool with_cases)
{
    const char *commit = json_text(publication->place, "commit"),
               *link = json_text(publication->place, "link");
    comment_add_marker(out, publication);
    buffer_add_text(out, "\n### ");
    markdown_add_text(out, publication->name, LONGEST_LINE);
    buffer_add_char(out, ' ');
    publish_add_headline(out, publication->result);
    buffer_add_text(out, "\n\n");
    if (with_cases)
        add_cases(out, publication->result);
    if (*commit)
        buffer_printf(out, "Measured at %.12s. ", commit);
    if (*link && strlen(link) <= LONGEST_LINK) {
        buffer_add_text(out, "[Full report](");
        http_add_encoded(out, link, ":/?#@&=+%,;");
        buffer_add_char(out, ')');
    }
    /* Forges trim a comment, which must still compare equal to ours. */
    while (is_space(out->data[out->length - 1]))
        buffer_set_length(out, out->length - 1);
}
