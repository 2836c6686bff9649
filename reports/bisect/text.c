/* For a terminal, with the answer last; and for a bug report, with the answer first. */
#include "base/markdown.h"
#include "reports/bisect/report.h"
#include "reports/escaping.h"

#include <stdlib.h>

enum { LONGEST_LINE = 500, LONGEST_BLOCK = 8000, MOST_ROWS = 100 };

void bisect_render_text(struct buffer *out, const struct bisection *bisection)
{
    const struct blame *blame;
    for (size_t i = 0; (blame = bisect_blame_at(bisection, i)); i++) {
        struct blame_words words = blame_words(bisection, blame);
        buffer_printf(out, "%s: %s\n%s\n", words.label, words.title, words.sentence);
        for (size_t j = 0; j < words.findings.count; j++)
            buffer_printf(out, "  - %s\n", words.findings.items[j]);
        buffer_add_char(out, '\n');
        blame_words_release(&words);
    }
    char *ends = bisect_of_ends(bisection), *headline = bisect_headline(bisection);
    buffer_printf(out, "%s\n", ends);
    for (size_t i = 0; i < bisection->notes.count; i++)
        buffer_printf(out, "%s\n", bisection->notes.items[i]);
    buffer_printf(out, "\n%s.\n", headline);
    free(ends);
    free(headline);
}

static void add_versions(struct buffer *out, const struct bisection *bisection)
{
    version_rows rows = bisect_rows(bisection);
    markdown_printf(
        out, LONGEST_LINE,
        "### Versions\n\n| Version | %s | Change since the first | |\n|---|--:|--:|---|\n",
        bisection->check_title);
    for (size_t i = 0; i < MIN(rows.count, MOST_ROWS); i++) {
        const struct version_row *row = &rows.items[i];
        markdown_printf(out, LONGEST_LINE,
                        row->is_culprit ? "| **%s** | %s | %s | %s |\n" : "| %s | %s | %s | %s |\n",
                        row->name.text, row->level.text, row->change.text, row->note);
    }
    buffer_add_text(out, rows.count > MOST_ROWS ? "\nThe rest are in " BISECT_PAGE ".\n\n" : "\n");
    version_rows_release(&rows);
}

void bisect_render_markdown(struct buffer *out, const struct bisection *bisection)
{
    char *ends = bisect_of_ends(bisection), *headline = bisect_headline(bisection);
    markdown_printf(out, LONGEST_LINE, "## perfgate bisect: %s\n\n%s\n\n", headline, ends);
    free(ends);
    free(headline);
    const struct blame *blame;
    for (size_t i = 0; (blame = bisect_blame_at(bisection, i)); i++) {
        struct blame_words words = blame_words(bisection, blame);
        markdown_printf(out, LONGEST_LINE, "### %s: %s\n\n%s\n\n", words.label, words.title,
                        words.sentence);
        for (size_t j = 0; j < words.findings.count; j++)
            markdown_printf(out, LONGEST_LINE, "- %s\n", words.findings.items[j]);
        buffer_add_char(out, '\n');
        blame_words_release(&words);
    }
    for (size_t i = 0; i < MIN(bisection->notes.count, MOST_ROWS); i++)
        markdown_printf(out, LONGEST_LINE, "%s\n\n", bisection->notes.items[i]);
    if (bisection->check)
        add_versions(out, bisection);
    buffer_add_text(out, "### How it was measured\n\n");
    string_list facts = bisect_setting(bisection);
    for (size_t i = 0; i < facts.count; i += 2)
        markdown_printf(out, LONGEST_LINE, "- %s: %s\n", facts.items[i], facts.items[i + 1]);
    strings_release(&facts);
    buffer_add_char(out, '\n');
    markdown_add_block(out, bisection->command, LONGEST_BLOCK);
}
