/* JUnit XML as GitLab, Jenkins and GitHub's reporters read it: one test for each case. */
#include "reports/escaping.h"
#include "reports/report.h"
#include "reports/wording.h"

#include <stdlib.h>

static void add_totals(struct buffer *out, const struct result *result)
{
    const size_t *counts = result->counts.of;
    size_t skipped = result_allows_inconclusive(result) ? counts[VERDICT_INCONCLUSIVE] : 0;
    double seconds = 0;
    for (size_t i = 0; i < result->cases.count; i++)
        seconds += result->cases.items[i].duration_ns / 1e9;
    buffer_printf(out,
                  " name=\"perfgate\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
                  "skipped=\"%zu\" time=\"%.3f\"",
                  result->cases.count, counts[VERDICT_FAIL],
                  counts[VERDICT_ERROR] + counts[VERDICT_INCONCLUSIVE] - skipped, skipped, seconds);
}

/* Jenkins shows the attribute, and GitLab the text. */
static void add_outcome(struct buffer *out, const struct case_result *judged, const char *details,
                        bool may_skip)
{
    const char *element = judged->verdict == VERDICT_FAIL                       ? "failure"
                          : may_skip && judged->verdict == VERDICT_INCONCLUSIVE ? "skipped"
                                                                                : "error";
    const struct check *headline = wording_headline(judged);
    const char *text = wording_case_message(judged), *reason = wording_first_reason(headline);
    char *message =
        judged->verdict == VERDICT_ERROR || !headline
            ? xstrndup(text, strcspn(text, "\n"))
            : xprintf("%s: %s%s%s", or_empty(headline->name), text, *reason ? "; " : "", reason);
    html_printf(out, "      <%s message=\"%s\">%s</%s>\n", element, message, details, element);
    free(message);
}

static void add_case(struct buffer *out, const struct result *result,
                     const struct case_result *judged)
{
    struct buffer details = {0};
    wording_add_case(&details, result, judged, FOR_ANYONE);
    /* Jenkins splits a class name at its last dot. */
    char *class_name = xstrdup(or_empty(judged->entry.benchmark));
    for (char *dot = class_name; (dot = strchr(dot, '.'));)
        *dot = '_';
    html_printf(out, "    <testcase classname=\"perfgate.%s\" name=\"%s\" time=\"%.3f\">\n",
                class_name, judged->entry.id, judged->duration_ns / 1e9);
    if (judged->verdict == VERDICT_PASS)
        html_printf(out, "      <system-out>%s</system-out>\n", details.data);
    else
        add_outcome(out, judged, details.data, result_allows_inconclusive(result));
    buffer_add_text(out, "    </testcase>\n");
    free(class_name);
    buffer_release(&details);
}

static void render(struct buffer *out, const struct result *result)
{
    buffer_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    add_totals(out, result);
    buffer_add_text(out, ">\n  <testsuite");
    add_totals(out, result);
    buffer_add_text(out, ">\n");
    for (size_t i = 0; i < result->cases.count; i++)
        add_case(out, result, &result->cases.items[i]);
    buffer_add_text(out, "  </testsuite>\n</testsuites>\n");
}

const struct reporter junit_reporter = {.file_name = "junit.xml", .render = render};
