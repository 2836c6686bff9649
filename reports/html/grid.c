#include "reports/figures.h"
#include "reports/html/page.h"

#include <stdlib.h>

/* Past this, the grid would be mostly empty or too wide to read, and the list serves alone. */
enum { MOST_CELLS = 20000 };

/* {benchmark: {settings: {column: position}}} and {column: true}, in the order of the plan. */
struct grid {
    json_t *benchmarks, *columns;
    size_t rows;
};

static struct grid grid_of(const struct report_page *page)
{
    struct grid grid = {json_object(), json_object(), 0};
    for (size_t i = 0; i < page->result->cases.count; i++) {
        const struct page_case *shown =
            page_case_named(page, or_empty(page->result->cases.items[i].entry.id));
        if (!shown)
            continue;
        json_t *rows = json_member_object(grid.benchmarks, shown->row);
        grid.rows += !json_has(rows, shown->settings);
        json_set_whole(json_member_object(rows, shown->settings), shown->column,
                       (double)(shown - page->cases.items));
        json_set_flag(grid.columns, shown->column, true);
    }
    return grid;
}

static void add_cell(struct buffer *out, const struct report_page *page,
                     const struct page_case *shown)
{
    const struct case_result *judged = shown->judged;
    const struct check *headline = wording_headline(judged);
    /* An undecided metric is more news than one that passed. */
    const struct metric *metric =
        check_leads(headline) ? check_comparison(headline)->metric : shown->lead;
    const struct comparison *compared = check_comparison(metric_check(judged, metric));
    struct optional value = figure_of(judged, metric).new;
    const char *tone = tone_names[shown->tone];
    html_printf(out, "<td><a class=\"cell %s%s\" href=\"#%s\" title=\"%s: %s\">", tone,
                compared->improved ? " improved" : "", shown->anchor, tone, judged->entry.title);
    if (shown->tone == TONE_FAIL && headline && !check_leads(headline)) {
        html_printf(out, "%s", wording_check(headline));
    } else if (shown->tone == TONE_ERROR || !metric || !(compared->change.is_set || value.is_set)) {
        buffer_add_text(out, tone);
    } else {
        html_printf(out, "%s",
                    compared->change.is_set ? format_change(compared->change.value).text
                                            : metric_format(metric, value.value).text);
        if (metric != &latency_metric || metric != page->lead)
            html_element(out, "small", metric->short_title);
    }
    buffer_add_text(out, "</a></td>");
}

/* Only the settings that tell a benchmark's rows apart. */
static void add_distinction(struct buffer *out, const char *settings, json_t *rows)
{
    struct span rest = span_of(settings);
    for (struct span setting;
         json_object_size(rows) > 1 && span_take_field(&rest, ',', &setting);) {
        char *needle = xprintf(",%.*s,", SPAN_ARGS(setting));
        bool is_shared = true;
        for (void *row = json_object_iter(rows); row && is_shared;
             row = json_object_iter_next(rows, row)) {
            char *other = xprintf(",%s,", json_object_iter_key(row));
            is_shared = strstr(other, needle) != NULL;
            free(other);
        }
        needle[setting.length + 1] = '\0';
        if (!is_shared)
            html_printf(out, " <small>%s</small>", needle + 1);
        free(needle);
    }
}

static void add_rows(struct buffer *out, const struct report_page *page, struct grid grid)
{
    const char *benchmark, *settings, *column;
    json_t *rows, *cells, *ignored;
    json_object_foreach (grid.benchmarks, benchmark, rows) {
        json_object_foreach (rows, settings, cells) {
            html_printf(out, "<tr><th scope=\"row\">%s", benchmark);
            add_distinction(out, settings, rows);
            buffer_add_text(out, "</th>");
            json_object_foreach (grid.columns, column, ignored) {
                if (json_has(cells, column))
                    add_cell(out, page, &page->cases.items[(size_t)json_number(cells, column)]);
                else
                    buffer_add_text(out, "<td></td>");
            }
            buffer_add_text(out, "</tr>\n");
        }
    }
}

void html_add_grid(struct buffer *out, const struct report_page *page)
{
    struct grid grid = grid_of(page);
    if (grid.rows * json_object_size(grid.columns) <= MOST_CELLS) {
        buffer_add_text(out, "<section class=\"matrix\"><h2>Each benchmark on each target</h2><div "
                             "class=\"wide\"><table id=\"grid\"><thead><tr><td></td>");
        for (void *column = json_object_iter(grid.columns); column;
             column = json_object_iter_next(grid.columns, column))
            html_element(out, "th scope=\"col\"", json_object_iter_key(column));
        buffer_add_text(out, "</tr></thead><tbody>\n");
        add_rows(out, page, grid);
        buffer_add_text(out, "</tbody></table></div><p class=\"signs\">");
        for (size_t i = 0; i < page->cases.count; i++) {
            enum tone tone = page->cases.items[i].tone;
            if (i == 0 || tone != page->cases.items[i - 1].tone)
                html_printf(out, "<span class=\"%s\">%s</span> ", tone_names[tone],
                            tone_names[tone]);
        }
        html_printf(out,
                    "</p><p class=\"hint\">A cell shows the change in %s, or its value where "
                    "nothing was compared, or another check that failed.</p></section>\n",
                    page->lead == &latency_metric ? "latency" : "the metric that it names");
    }
    json_decref(grid.benchmarks);
    json_decref(grid.columns);
}
