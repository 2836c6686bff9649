#include "reports/markdown_parts.h"

#include "base/markdown.h"
#include "base/memory.h"
#include "reports/wording.h"

#include <stdlib.h>

void markdown_add_lines(struct buffer *out, void (*add)(struct buffer *out, const json_t *subject),
                        const json_t *subject, size_t room)
{
    struct buffer lines = {0};
    add(&lines, subject);
    if (lines.length > 0)
        markdown_add_block(out, lines.data, room);
    buffer_release(&lines);
}

void markdown_add_case(struct buffer *out, const json_t *result_case, struct markdown_layout layout)
{
    buffer_printf(out, "%s %s: ", layout.heading, wording_verdict(result_case));
    markdown_add_text(out, json_text(result_case, "title"), layout.longest_line);
    buffer_add_text(out, "\n\n");
    markdown_add_lines(out, wording_add_case, result_case, layout.longest_block);
}

void markdown_add_case_row(struct buffer *out, const json_t *result_case,
                           struct markdown_layout layout)
{
    bool only_warns = strcmp(wording_tone(result_case), "warn") == 0;
    buffer_printf(out, "| %s | ", only_warns ? "WARN" : wording_verdict(result_case));
    markdown_add_text(out, json_text(result_case, "title"), layout.longest_line);
    buffer_add_text(out, " | ");
    char *message = json_text_is(result_case, "verdict", "error")
                        ? xstrdup(wording_case_message(result_case))
                        : xprintf("%s: %s", wording_check(wording_headline(result_case)),
                                  wording_case_message(result_case));
    markdown_add_text(out, message, layout.longest_line);
    buffer_add_text(out, " |\n");
    free(message);
}
