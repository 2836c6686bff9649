/* JUnit XML as GitLab, Jenkins and GitHub's reporters read it: one test for each case. */
#include "reports/report.h"
#include "reports/wording.h"

#include <stdlib.h>

static void add_attribute(struct buffer *out, const char *name, const char *value)
{
    buffer_printf(out, " %s=\"", name);
    wording_add_escaped(out, value);
    buffer_add_char(out, '"');
}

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

/* Jenkins splits a class name at its last dot. */
static void add_class_name(struct buffer *out, const struct case_result *judged)
{
    char *name = xprintf("perfgate.%s", or_empty(judged->entry.benchmark));
    for (char *dot = strchr(name, '.'); (dot = strchr(dot + 1, '.'));)
        *dot = '_';
    add_attribute(out, "classname", name);
    free(name);
}

static void add_message(struct buffer *out, const struct case_result *judged)
{
    const struct check *headline = wording_headline(judged);
    const char *text = wording_case_message(judged), *reason = wording_first_reason(headline);
    char *message =
        judged->verdict == VERDICT_ERROR || !headline
            ? xstrndup(text, strcspn(text, "\n"))
            : xprintf("%s: %s%s%s", or_empty(headline->name), text, *reason ? "; " : "", reason);
    add_attribute(out, "message", message);
    free(message);
}

/* Jenkins shows the attribute, and GitLab the text. */
static void add_outcome(struct buffer *out, const struct case_result *judged, const char *details,
                        bool may_skip)
{
    const char *element = judged->verdict == VERDICT_FAIL                       ? "failure"
                          : may_skip && judged->verdict == VERDICT_INCONCLUSIVE ? "skipped"
                                                                                : "error";
    buffer_printf(out, "      <%s", element);
    add_message(out, judged);
    buffer_add_char(out, '>');
    wording_add_escaped(out, details);
    buffer_printf(out, "</%s>\n", element);
}

static void add_case(struct buffer *out, const struct case_result *judged, bool may_skip)
{
    struct buffer details = {0};
    wording_add_case(&details, judged);
    buffer_add_text(out, "    <testcase");
    add_class_name(out, judged);
    add_attribute(out, "name", or_empty(judged->entry.id));
    buffer_printf(out, " time=\"%.3f\">\n", judged->duration_ns / 1e9);
    if (judged->verdict == VERDICT_PASS) {
        buffer_add_text(out, "      <system-out>");
        wording_add_escaped(out, buffer_text(&details));
        buffer_add_text(out, "</system-out>\n");
    } else {
        add_outcome(out, judged, buffer_text(&details), may_skip);
    }
    buffer_add_text(out, "    </testcase>\n");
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
        add_case(out, &result->cases.items[i], result_allows_inconclusive(result));
    buffer_add_text(out, "  </testsuite>\n</testsuites>\n");
}

const struct reporter junit_reporter = {.file_name = "junit.xml", .render = render};
