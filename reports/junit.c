/* JUnit XML as GitLab, Jenkins and GitHub's reporters read it: one test for each case. */
#include "base/memory.h"
#include "reports/report.h"
#include "reports/wording.h"

#include <stdlib.h>

static void add_attribute(struct buffer *out, const char *name, const char *value)
{
    buffer_printf(out, " %s=\"", name);
    wording_add_escaped(out, value);
    buffer_add_char(out, '"');
}

static bool skips_inconclusive(const json_t *result)
{
    return json_is_false(json_object_get(result, "fail_on_inconclusive"));
}

static void add_totals(struct buffer *out, const json_t *result)
{
    const json_t *cases = json_object_get(result, "cases"),
                 *counts = json_object_get(result, "counts");
    double seconds = 0, inconclusive = json_number(counts, "inconclusive"),
           skipped = skips_inconclusive(result) ? inconclusive : 0;
    for (size_t i = 0; i < json_array_size(cases); i++)
        seconds += json_number(json_array_get(cases, i), "duration_ns") / 1e9;
    buffer_printf(out,
                  " name=\"perfgate\" tests=\"%zu\" failures=\"%.0f\" errors=\"%.0f\" "
                  "skipped=\"%.0f\" time=\"%.3f\"",
                  json_array_size(cases), json_number(counts, "fail"),
                  json_number(counts, "error") + inconclusive - skipped, skipped, seconds);
}

/* Jenkins splits a class name at its last dot. */
static void add_class_name(struct buffer *out, const json_t *result_case)
{
    char *name = xprintf("perfgate.%s", json_text(result_case, "benchmark"));
    for (char *dot = strchr(name, '.'); (dot = strchr(dot + 1, '.'));)
        *dot = '_';
    add_attribute(out, "classname", name);
    free(name);
}

static void add_message(struct buffer *out, const json_t *result_case)
{
    const json_t *headline = wording_headline(result_case);
    const char *error = json_text(result_case, "error"),
               *reason = json_text_at(json_object_get(headline, "because"), 0);
    char *message = json_text_is(result_case, "verdict", "error")
                        ? xstrndup(error, strcspn(error, "\n"))
                        : xprintf("%s: %s%s%s", json_text(headline, "name"),
                                  json_text(headline, "message"), *reason ? "; " : "", reason);
    add_attribute(out, "message", message);
    free(message);
}

/* Jenkins shows the attribute, and GitLab the text. */
static void add_outcome(struct buffer *out, const json_t *result_case, const char *details,
                        bool may_skip)
{
    const char *element = json_text_is(result_case, "verdict", "fail") ? "failure"
                          : may_skip && json_text_is(result_case, "verdict", "inconclusive")
                              ? "skipped"
                              : "error";
    buffer_printf(out, "      <%s", element);
    add_message(out, result_case);
    buffer_add_char(out, '>');
    wording_add_escaped(out, details);
    buffer_printf(out, "</%s>\n", element);
}

static void add_case(struct buffer *out, const json_t *result_case, bool may_skip)
{
    struct buffer details = {0};
    wording_add_case(&details, result_case);
    buffer_add_text(out, "    <testcase");
    add_class_name(out, result_case);
    add_attribute(out, "name", json_text(result_case, "id"));
    buffer_printf(out, " time=\"%.3f\">\n", json_number(result_case, "duration_ns") / 1e9);
    if (json_text_is(result_case, "verdict", "pass")) {
        buffer_add_text(out, "      <system-out>");
        wording_add_escaped(out, buffer_text(&details));
        buffer_add_text(out, "</system-out>\n");
    } else {
        add_outcome(out, result_case, buffer_text(&details), may_skip);
    }
    buffer_add_text(out, "    </testcase>\n");
    buffer_release(&details);
}

static void render(struct buffer *out, const json_t *result)
{
    const json_t *cases = json_object_get(result, "cases");
    buffer_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    add_totals(out, result);
    buffer_add_text(out, ">\n  <testsuite");
    add_totals(out, result);
    buffer_add_text(out, ">\n");
    for (size_t i = 0; i < json_array_size(cases); i++)
        add_case(out, json_array_get(cases, i), skips_inconclusive(result));
    buffer_add_text(out, "  </testsuite>\n</testsuites>\n");
}

const struct reporter junit_reporter = {.file_name = "junit.xml", .render = render};
