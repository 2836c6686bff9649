/* The few operators that matter most. Scripts put a list of all in place of the second table. */
#include "reports/html/page.h"

#include <stdlib.h>

enum { LISTED_FALLBACKS = 25, LISTED_IN_TROUBLE = 10, LISTED_IN_A_PASS = 5 };

static void add_text_cell(struct buffer *out, const char *first, const char *separator,
                          const char *second)
{
    html_printf(out, "<td>%s%s%s</td>", first,
                *or_empty(first) && *or_empty(second) ? separator : "", second);
}

static void open_row(struct buffer *out, const char *name, const char *label)
{
    struct buffer title = {0};
    operator_add_title(&title, name, label, (struct optional){0});
    html_printf(out, "<tr><th>%s</th>", buffer_text(&title));
    buffer_release(&title);
}

static void add_fallbacks(struct buffer *out, const struct fallback_finding *found)
{
    if (!found || found->operators.count == 0 || same_text(found->delegate, "none"))
        return;
    buffer_add_text(
        out, "<section><h3>Operators that the delegate did not take</h3><div class=\"wide\"><table "
             "class=\"operators\"><thead><tr><th>Operator</th><th>Node</th><th>Time</th>"
             "<th>Share</th><th>Why</th><th>Shapes</th><th>From</th></tr></thead><tbody>");
    for (size_t i = 0; i < MIN(found->operators.count, LISTED_FALLBACKS); i++) {
        const struct fallback_operator *entry = &found->operators.items[i];
        open_row(out, entry->name, entry->label);
        html_number_cell(out, entry->node, format_whole);
        html_number_cell(out, entry->time_ns, format_duration);
        html_number_cell(out, entry->time_share, format_share);
        add_text_cell(out, fallback_cause_names[entry->cause], ": ", entry->reason);
        add_text_cell(out, entry->inputs, " \u2192 ", entry->outputs);
        add_text_cell(out, entry->origin.module ? entry->origin.module : entry->output, ", ",
                      entry->origin.source);
        buffer_add_text(out, "</tr>\n");
    }
    buffer_add_text(out, "</tbody></table></div>");
    if (found->operators.count > LISTED_FALLBACKS)
        html_printf(out, "<p class=\"quiet\">result.json lists all %zu.</p>",
                    found->operators.count);
    buffer_add_text(out, "</section>\n");
}

static void open_largest(struct buffer *out, const char *title, const char *columns)
{
    buffer_printf(out,
                  "<section class=\"largest\"><h3>%s</h3><div class=\"wide\"><table class=\""
                  "operators\"><thead><tr><th>Operator</th><th>Node</th>%s</tr></thead><tbody>",
                  title, columns);
}

static void close_largest(struct buffer *out)
{
    buffer_add_text(out, "</tbody></table></div></section>\n");
}

/* Equal changes keep their order. */
static int by_size_of_change(const void *left, const void *right)
{
    const struct operator_change *a = *(const void *const *)left, *b = *(const void *const *)right;
    int order = ORDER_OF(fabs(b->new_ns - b->old_ns), fabs(a->new_ns - a->old_ns));
    return order ? order : ORDER_OF(a, b);
}

static void add_changes(struct buffer *out, const operator_change_list *changes, size_t most)
{
    const void **sorted = xcalloc(changes->count, sizeof *sorted);
    for (size_t i = 0; i < changes->count; i++)
        sorted[i] = &changes->items[i];
    qsort(sorted, changes->count, sizeof *sorted, by_size_of_change);
    open_largest(out, "Operators that changed most", "<th>Old</th><th>New</th><th>Change</th>");
    for (size_t i = 0; i < MIN(changes->count, most); i++) {
        const struct operator_change *entry = sorted[i];
        open_row(out, entry->name, entry->label);
        html_number_cell(out, entry->node, format_whole);
        html_number_cell(out, optional_of(entry->state == OPERATOR_ADDED ? NAN : entry->old_ns),
                         format_duration);
        html_number_cell(out, optional_of(entry->state == OPERATOR_REMOVED ? NAN : entry->new_ns),
                         format_duration);
        html_number_cell(out, optional_of(entry->new_ns - entry->old_ns), format_signed_duration);
        buffer_add_text(out, "</tr>");
    }
    close_largest(out);
    free(sorted);
}

static void add_slowest(struct buffer *out, const slow_operator_list *slowest, size_t most)
{
    open_largest(out, "Slowest operators", "<th>Time</th><th>Share</th>");
    for (size_t i = 0; i < MIN(slowest->count, most); i++) {
        const struct slow_operator *entry = &slowest->items[i];
        open_row(out, entry->name, entry->label);
        html_number_cell(out, entry->node, format_whole);
        html_number_cell(out, entry->time_ns, format_duration);
        html_number_cell(out, entry->time_share, format_share);
        buffer_add_text(out, "</tr>");
    }
    close_largest(out);
}

void html_add_operators(struct buffer *out, const struct case_result *judged)
{
    size_t most = judged->verdict == VERDICT_PASS ? LISTED_IN_A_PASS : LISTED_IN_TROUBLE;
    add_fallbacks(out, finding_of(judged, "delegate_fallback")->fallback);
    if (judged->operator_changes.count > 0)
        add_changes(out, &judged->operator_changes, most);
    else if (judged->side.slowest_operators.count > 0)
        add_slowest(out, &judged->side.slowest_operators, most);
}
