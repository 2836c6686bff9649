#include "reports/html/page.h"
#include "reports/wording.h"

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
    const json_t *result_case;
    size_t i;
    json_array_foreach (json_object_get(page->result, "cases"), i, result_case) {
        const struct page_case *shown = page_case_named(page, json_text(result_case, "id"));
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

static void add_cell(struct buffer *out, const struct page_case *shown)
{
    const json_t *latency = evidence_of(shown->json, "latency"),
                 *median = json_at(shown->json, "metrics.latency_ns.median"),
                 *headline = wording_headline(shown->json);
    bool blames_other = json_text_is(shown->json, "verdict", "fail") && headline &&
                        !json_text_is(headline, "name", "latency");
    html_printf(out, "<td><a class=\"cell %s%s\" href=\"#%s\" title=\"%s: %s\">", shown->tone,
                json_flag(latency, "improved") ? " improved" : "", shown->anchor, shown->tone,
                json_text(shown->json, "title"));
    if (strcmp(shown->tone, "error") == 0)
        buffer_add_text(out, "error");
    else if (blames_other)
        html_printf(out, "%s", wording_check(headline));
    else if (json_has(latency, "change"))
        html_printf(out, "%s", format_change(json_number(latency, "change")).text);
    else
        html_printf(out, "%s",
                    median ? format_duration(json_number_value(median)).text : shown->tone);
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
                    add_cell(out, &page->cases.items[(size_t)json_number(cells, column)]);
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
        buffer_add_text(out, "<section class=\"matrix\"><h2>Benchmarks by targets</h2><div "
                             "class=\"wide\"><table id=\"grid\"><thead><tr><td></td>");
        for (void *column = json_object_iter(grid.columns); column;
             column = json_object_iter_next(grid.columns, column))
            html_element(out, "th scope=\"col\"", json_object_iter_key(column));
        buffer_add_text(out, "</tr></thead><tbody>\n");
        add_rows(out, page, grid);
        buffer_add_text(out, "</tbody></table></div><p class=\"signs\">");
        for (size_t i = 0; i < page->cases.count; i++) {
            const char *tone = page->cases.items[i].tone;
            if (i == 0 || strcmp(tone, page->cases.items[i - 1].tone) != 0)
                html_printf(out, "<span class=\"%s\">%s</span> ", tone, tone);
        }
        buffer_add_text(out, "</p></section>\n");
    }
    json_decref(grid.benchmarks);
    json_decref(grid.columns);
}

static void add_list_row(struct buffer *out, const struct page_case *shown, size_t rank)
{
    const json_t *headline = wording_headline(shown->json);
    html_printf(out, "<tr data-tone=\"%s\"><td data-value=\"-%zu\">", shown->tone, rank);
    html_badge(out, shown->tone);
    html_printf(out, "</td><th><a href=\"#%s\">%s</a></th>", shown->anchor,
                json_text(shown->json, "title"));
    html_number_cell(out, json_at(shown->json, "metrics.latency_ns.median"), format_duration);
    html_number_cell(out, json_object_get(evidence_of(shown->json, "latency"), "change"),
                     format_change);
    html_number_cell(out, json_at(shown->json, "metrics.peak_memory_bytes.median"), format_size);
    buffer_add_text(out, "<td>");
    struct span error = span_of(json_text(shown->json, "error")), line;
    if (strcmp(shown->tone, "error") == 0 && span_take_line(&error, &line)) {
        html_sentence(out, line);
    } else if (strcmp(shown->tone, "pass") != 0) {
        html_printf(out, "<b>%s:</b> ", html_check_title(headline));
        html_sentence(out, span_of(json_text(headline, "message")));
    }
    buffer_add_text(out, "</td></tr>\n");
}

void html_add_list(struct buffer *out, const struct report_page *page)
{
    buffer_add_text(out,
                    "<section class=\"listing\"><h2>All cases</h2><div class=\"wide\">"
                    "<table id=\"list\"><thead><tr><th>Verdict</th><th>Case</th><th>Latency</th>"
                    "<th>Change</th><th>Memory</th><th>In short</th></tr></thead><tbody>\n");
    for (size_t i = 0; i < page->cases.count; i++)
        add_list_row(out, &page->cases.items[i], i);
    buffer_add_text(out, "</tbody></table></div></section>\n");
}
