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

/* Write result.json and every reporter's file into the folder. One that fails stops no other. */
bool reports_write(const char *folder, const json_t *result, struct error *error);

/* Append result.json: all but each side's `views`, which go to views.json. */
void reports_add_result(struct buffer *out, const json_t *result);

/* Put the views that reports_write() left in the folder back into its result. */
bool reports_restore_views(const char *folder, json_t *result, struct error *error);

/* Remove those files, so that an earlier run's cannot be taken for this one's. */
void reports_remove(const char *folder);

struct terminal {
    bool colour;
    size_t width; /* 0 for lines of any length */
};

/* The summary for a terminal or a CI log, with the worst news last. */
void terminal_render(struct buffer *out, const json_t *result, struct terminal terminal);

#endif
