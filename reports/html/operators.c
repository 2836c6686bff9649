/* The few operators that matter most. Scripts put a list of all in place of the second table. */
#include "reports/html/page.h"

#include <math.h>

enum { LISTED_FALLBACKS = 25, LISTED_IN_TROUBLE = 10, LISTED_IN_A_PASS = 5 };

static void add_text_cell(struct buffer *out, const char *first, const char *separator,
                          const char *second)
{
    html_printf(out, "<td>%s%s%s</td>", first, *first && *second ? separator : "", second);
}

static void add_fallbacks(struct buffer *out, const json_t *evidence)
{
    const json_t *operators = json_object_get(evidence, "operators");
    if (json_array_size(operators) == 0 || json_text_is(evidence, "delegate", "none"))
        return;
    buffer_add_text(out,
                    "<section><h3>Operators off the delegate</h3><div class=\"wide\"><table "
                    "class=\"operators\"><thead><tr><th>Operator</th><th>Node</th><th>Time</th>"
                    "<th>Share</th><th>Why</th><th>Shapes</th><th>From</th></tr></thead><tbody>");
    for (size_t i = 0; i < MIN(json_array_size(operators), LISTED_FALLBACKS); i++) {
        const json_t *entry = json_array_get(operators, i);
        html_printf(out, "<tr><th>%s</th>", json_text(entry, "name"));
        html_number_cell(out, json_object_get(entry, "node"), format_whole);
        html_number_cell(out, json_object_get(entry, "time_ns"), format_duration);
        html_number_cell(out, json_object_get(entry, "time_share"), format_share);
        add_text_cell(out, json_text(entry, "cause"), ": ", json_text(entry, "reason"));
        add_text_cell(out, json_text(entry, "inputs"), " \u2192 ", json_text(entry, "outputs"));
        add_text_cell(out, json_text(entry, json_has(entry, "module") ? "module" : "output"), ", ",
                      json_text(entry, "source"));
        buffer_add_text(out, "</tr>\n");
    }
    buffer_add_text(out, "</tbody></table></div>");
    if (json_array_size(operators) > LISTED_FALLBACKS)
        html_printf(out, "<p class=\"quiet\">result.json lists all %zu.</p>",
                    json_array_size(operators));
    buffer_add_text(out, "</section>\n");
}

static json_t *largest_changes(const json_t *changes)
{
    json_t *sorted = json_array(), *entry;
    size_t i;
    json_array_foreach (changes, i, entry) {
        double change_ns = json_number(entry, "new_ns") - json_number(entry, "old_ns");
        json_t *copy = json_append_object(sorted);
        json_object_update(copy, entry);
        if (json_text_is(entry, "state", "added") || json_text_is(entry, "state", "removed"))
            json_object_del(copy, json_text_is(entry, "state", "added") ? "old_ns" : "new_ns");
        json_set_real(copy, "change_ns", change_ns);
        json_set_real(copy, "size", fabs(change_ns));
    }
    json_sort_descending(sorted, "size");
    return sorted;
}

static void add_largest(struct buffer *out, const json_t *result_case)
{
    json_t *changes = largest_changes(json_object_get(result_case, "operator_changes"));
    bool compares = json_array_size(changes) > 0;
    const json_t *rows = compares ? changes : json_object_get(result_case, "slowest_operators");
    size_t count =
        MIN(json_array_size(rows),
            json_text_is(result_case, "verdict", "pass") ? LISTED_IN_A_PASS : LISTED_IN_TROUBLE);
    if (count > 0)
        buffer_printf(out,
                      "<section class=\"largest\"><h3>%s</h3><div class=\"wide\"><table class=\""
                      "operators\"><thead><tr><th>Operator</th><th>Node</th>%s</tr></thead><tbody>",
                      compares ? "Operators that changed most" : "Slowest operators",
                      compares ? "<th>Against</th><th>New</th><th>Change</th>"
                               : "<th>Time</th><th>Share</th>");
    for (size_t i = 0; i < count; i++) {
        const json_t *entry = json_array_get(rows, i);
        html_printf(out, "<tr><th>%s</th>", json_text(entry, "name"));
        html_number_cell(out, json_object_get(entry, "node"), format_whole);
        html_number_cell(out, json_object_get(entry, compares ? "old_ns" : "time_ns"),
                         format_duration);
        html_number_cell(out, json_object_get(entry, compares ? "new_ns" : "time_share"),
                         compares ? format_duration : format_share);
        if (compares)
            html_number_cell(out, json_object_get(entry, "change_ns"), format_signed_duration);
        buffer_add_text(out, "</tr>");
    }
    if (count > 0)
        buffer_add_text(out, "</tbody></table></div></section>\n");
    json_decref(changes);
}

void html_add_operators(struct buffer *out, const json_t *result_case)
{
    add_fallbacks(out, evidence_of(result_case, "delegate_fallback"));
    add_largest(out, result_case);
}
