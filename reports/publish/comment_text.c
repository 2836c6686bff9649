/* A comment is read in passing: the worst few cases in full, some more in a line, and a link. */
#include "base/http.h"
#include "base/markdown.h"
#include "base/text.h"
#include "reports/markdown_parts.h"
#include "reports/publish/publish.h"
#include "reports/trade_line.h"
#include "reports/versions.h"
#include "reports/wording.h"

#include <stdlib.h>
#include <strings.h>

#define MEASURED_AT "Measured at "
#define POSTED_FOR "Posted for "

/* Together these keep it well under 64 KiB, the least that a forge allows. */
enum { CASES_IN_FULL = 3, CASES_IN_A_LINE = 10, LONGEST_BLOCK = 3000, LONGEST_LINE = 260 };
enum { LONGEST_CONCLUSION = 1000, LONGEST_LINK = 600 };

void comment_add_marker(struct buffer *out, const struct publication *publication)
{
    buffer_add_text(out, "<!-- perfgate:");
    http_add_encoded(out, publication->name, "");
    buffer_add_text(out, " -->");
}

static bool has_news(const struct case_result *judged)
{
    char *trade = trade_line(judged);
    bool has_trade = trade != NULL;
    free(trade);
    return has_trade || wording_tone(judged) != TONE_PASS ||
           check_comparison(wording_headline(judged))->improved;
}

static void add_cases(struct buffer *out, const struct result *result)
{
    case_order cases = wording_worst_first(result);
    const struct markdown page = {out,
                                  result,
                                  cases,
                                  "####",
                                  LONGEST_LINE,
                                  LONGEST_BLOCK,
                                  LONGEST_CONCLUSION,
                                  CASES_IN_A_LINE};
    markdown_add_overview(&page);
    size_t in_full = 0, in_a_line = 0, left_out = 0;
    for (size_t i = 0; i < cases.count; i++) {
        const struct case_result *judged = cases.items[i];
        if (!has_news(judged))
            continue;
        if (in_full < CASES_IN_FULL && judged->verdict != VERDICT_PASS) {
            markdown_add_case(&page, judged);
            in_full++;
        } else if (in_a_line < CASES_IN_A_LINE) {
            if (in_a_line++ == 0)
                buffer_add_text(out, MARKDOWN_CASES_HEADER);
            markdown_add_case_row(&page, judged);
        } else {
            left_out++;
        }
    }
    if (in_a_line > 0)
        buffer_add_char(out, '\n');
    if (left_out > 0)
        buffer_printf(out, "See report.html for %zu more case%s like these.\n\n", left_out,
                      plural(left_out));
    markdown_add_versions(&page);
    markdown_add_waivers(&page);
    markdown_add_advice(&page);
    free(cases.items);
}

static void add_commit(struct buffer *out, const struct publication *publication)
{
    const struct result *result = publication->result;
    const char *measured = or_empty(result->run.commit),
               *commit = json_text(publication->place, "commit");
    commit = *commit ? commit : measured;
    if (!*commit)
        return;
    bool is_proven = claim_measured(result, commit);
    buffer_printf(out, "%s%s", is_proven ? MEASURED_AT : POSTED_FOR, format_commit(commit).text);
    if (strcasecmp(commit, measured) != 0 && *measured)
        buffer_printf(out, ", %s %s", is_proven ? "in the trial merge" : "but measured at",
                      format_commit(measured).text);
    buffer_add_text(out, result->run.uncommitted_changes == STATED_TRUE
                             ? ", with uncommitted changes. "
                             : ". ");
}

bool comment_is_for_another(const char *text, const char *commit)
{
    const char *last_line = strrchr(text, '\n');
    struct span rest = span_of(last_line ? last_line + 1 : text);
    return (span_take(&rest, MEASURED_AT) || span_take(&rest, POSTED_FOR)) &&
           strncasecmp(rest.data, commit, COMMIT_DIGITS) != 0;
}

void comment_add_text(struct buffer *out, const struct publication *publication, bool with_cases)
{
    const char *link = json_text(publication->place, "link");
    comment_add_marker(out, publication);
    buffer_add_text(out, "\n### ");
    markdown_add_text(out, publication->name, LONGEST_LINE);
    buffer_add_char(out, ' ');
    claim_add_headline(out, publication);
    buffer_add_text(out, "\n\n");
    if (with_cases)
        add_cases(out, publication->result);
    add_commit(out, publication);
    if (*link && strlen(link) <= LONGEST_LINK) {
        buffer_add_text(out, "[Full report](");
        http_add_encoded(out, link, ":/?#@&=+%,;");
        buffer_add_char(out, ')');
    }
    /* Forges trim a comment, which must still compare equal to ours. */
    while (is_space(out->data[out->length - 1]))
        buffer_set_length(out, out->length - 1);
}
