/* For a terminal, with the answer last; and for a bug report, with the answer first. */
#include "base/markdown.h"
#include "reports/bisect/report.h"

#include <stdlib.h>

enum { LONGEST_LINE = 500, LONGEST_BLOCK = 8000, MOST_ROWS = 100 };

static void add_plain(struct buffer *out, const char *before, char *text, const char *after)
{
    buffer_printf(out, "%s%s%s", before, text, after);
    free(text);
}

void bisect_render_text(struct buffer *out, const struct bisection *bisection)
{
    const struct blame *blame;
    for (size_t i = 0; (blame = bisect_blame_at(bisection, i)); i++) {
        buffer_add_text(out, blame_label(bisection, blame));
        add_plain(out, ": ", blame_title(bisection, blame), "\n");
        add_plain(out, "", blame_sentence(bisection, blame), "\n");
        add_plain(out, "", blame_explanation(blame), "\n");
    }
    add_plain(out, "", bisect_of_ends(bisection), "\n");
    for (size_t i = 0; i < bisection->notes.count; i++)
        buffer_printf(out, "%s\n", bisection->notes.items[i]);
    add_plain(out, "\n", bisect_headline(bisection), ".\n");
}

static void add_escaped(struct buffer *out, const char *before, const char *text, const char *after)
{
    buffer_add_text(out, before);
    markdown_add_text(out, or_empty(text), LONGEST_LINE);
    buffer_add_text(out, after);
}

static void add_paragraph(struct buffer *out, const char *before, char *text)
{
    add_escaped(out, before, text, "\n\n");
    free(text);
}

static void add_versions(struct buffer *out, const struct bisection *bisection)
{
    version_rows rows = bisect_rows(bisection);
    add_escaped(out, "### Versions\n\n| Version | ", bisection->check_title,
                " | Against the first | |\n|---|--:|--:|---|\n");
    for (size_t i = 0; i < MIN(rows.count, MOST_ROWS); i++) {
        const struct version_row *row = &rows.items[i];
        add_escaped(out, row->is_culprit ? "| **" : "| ", row->name, row->is_culprit ? "**" : "");
        add_escaped(out, " | ", row->level, " | ");
        buffer_add_text(out, or_empty(row->change));
        add_escaped(out, " | ", row->note, " |\n");
    }
    buffer_add_text(out, rows.count > MOST_ROWS ? "\nThe rest are in " BISECT_PAGE ".\n\n" : "\n");
    version_rows_release(&rows);
}

void bisect_render_markdown(struct buffer *out, const struct bisection *bisection)
{
    add_paragraph(out, "## perfgate bisect: ", bisect_headline(bisection));
    add_paragraph(out, "", bisect_of_ends(bisection));
    const struct blame *blame;
    for (size_t i = 0; (blame = bisect_blame_at(bisection, i)); i++) {
        buffer_printf(out, "### %s", blame_label(bisection, blame));
        add_paragraph(out, ": ", blame_title(bisection, blame));
        add_paragraph(out, "", blame_sentence(bisection, blame));
        char *explanation = blame_explanation(blame);
        markdown_add_block(out, explanation, LONGEST_BLOCK);
        free(explanation);
    }
    for (size_t i = 0; i < MIN(bisection->notes.count, MOST_ROWS); i++)
        add_escaped(out, "", bisection->notes.items[i], "\n\n");
    if (bisection->check)
        add_versions(out, bisection);
    buffer_add_text(out, "### How it was measured\n\n");
    string_list facts = bisect_setting(bisection);
    for (size_t i = 0; i < facts.count; i += 2) {
        buffer_printf(out, "- %s: ", facts.items[i]);
        add_escaped(out, "", facts.items[i + 1], "\n");
    }
    strings_release(&facts);
    buffer_add_char(out, '\n');
    markdown_add_block(out, bisection->command, LONGEST_BLOCK);
}
