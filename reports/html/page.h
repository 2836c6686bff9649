/* The parts of report.html, each in the file of its name. Private to this folder. */
#ifndef PERFGATE_REPORTS_HTML_PAGE_H
#define PERFGATE_REPORTS_HTML_PAGE_H

#include "base/memory.h"
#include "reports/html/markup.h"

/* Later cases get only their verdict and their headline. */
enum { MOST_CASES_IN_FULL = 400 };

struct page_case {
    const json_t *json;
    char *anchor;                  /* made from its id, so that a link holds from run to run */
    const char *tone;              /* see wording_tone() */
    char *row, *column, *settings; /* its place in the grid */
};

struct report_page {
    const json_t *result;
    VECTOR(struct page_case) cases; /* worst first */
    json_t *positions;              /* in `cases`, by id */
};

/* NULL if the page has no case of that id. */
const struct page_case *page_case_named(const struct report_page *page, const char *id);

static inline json_t *check_named(const json_t *result_case, const char *name)
{
    return json_find(json_object_get(result_case, "checks"), "name", name);
}

static inline json_t *evidence_of(const json_t *result_case, const char *name)
{
    return json_object_get(check_named(result_case, name), "evidence");
}

/* frame.c: the page around a body. `title` and `origin` are text; the others are markup. */
struct frame {
    const char *title, *origin, *body, *data;
};
void html_add_frame(struct buffer *out, struct frame frame);

/* story.c: what a check found, how sure that is, why, and what to do. */
void html_add_story(struct buffer *out, const json_t *check, size_t most_reasons);
const char *html_check_title(const json_t *check);

/* findings.c: what needs attention, grouped by cause. */
void html_add_findings(struct buffer *out, const struct report_page *page);
void html_add_unused(struct buffer *out, const json_t *result);

/* grid.c: benchmarks by targets, and a row for each case. */
void html_add_grid(struct buffer *out, const struct report_page *page);
void html_add_list(struct buffer *out, const struct report_page *page);

/* sweeps.c */
void html_add_sweeps(struct buffer *out, const struct report_page *page);

/* case.c: one case. operators.c and conditions.c: its tables. */
void html_add_case(struct buffer *out, const struct page_case *shown, bool in_full);
void html_add_operators(struct buffer *out, const json_t *result_case);
void html_add_conditions(struct buffer *out, const json_t *result_case);

/*
 * data.c: what the scripts draw, in about `room` bytes. Each view is stored once, however many
 * cases share it, and those of the last cases are left out if they do not fit.
 */
void html_add_data(struct buffer *out, const struct report_page *page, size_t room);

#endif
