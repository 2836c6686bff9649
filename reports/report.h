/* Renders a finished result. Nothing here judges. */
#ifndef PERFGATE_REPORTS_REPORT_H
#define PERFGATE_REPORTS_REPORT_H

#include "base/json.h"

struct reporter {
    const char *file_name;
    void (*render)(struct buffer *out, const json_t *result);
};

enum { VIEWS_FORMAT_VERSION = 1 };

extern const struct reporter result_reporter, views_reporter, junit_reporter, markdown_reporter,
    html_reporter;

/* Append result.json: all but each side's `views`, which go to views.json. */
void reports_add_result(struct buffer *out, const json_t *result);

/* Put the views of the folder's views.json back into its result. */
bool reports_restore_views(const char *folder, json_t *result, struct error *error);

struct terminal {
    bool colour;
    size_t width; /* 0 for lines of any length */
};

/* The summary for a terminal or a CI log, with the worst news last. */
void terminal_render(struct buffer *out, const json_t *result, struct terminal terminal);

#endif
