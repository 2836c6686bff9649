/* Renders a finished result. Nothing here judges. */
#ifndef PERFGATE_REPORTS_REPORT_H
#define PERFGATE_REPORTS_REPORT_H

#include "records/result.h"

struct reporter {
    const char *file_name;
    void (*render)(struct buffer *out, const struct result *result);
};

extern const struct reporter junit_reporter, markdown_reporter, html_reporter;

struct terminal {
    bool colour;
    size_t width; /* 0 for lines of any length */
};

/* The summary for a terminal or a CI log, with the worst news last. */
void terminal_render(struct buffer *out, const struct result *result, struct terminal terminal);

/* Append the rows of wording.h, wrapped, and an empty line if there are any. Releases them. */
void terminal_add_rows(struct buffer *out, struct buffer *rows, struct terminal terminal);

#endif
