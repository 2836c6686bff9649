/* The parts of report.html, each in the file of its name. Private to this folder. */
#ifndef PERFGATE_REPORTS_HTML_PAGE_H
#define PERFGATE_REPORTS_HTML_PAGE_H

#include "reports/html/markup.h"
#include "reports/wording.h"

/* Later cases get only their verdict and their headline. */
enum { MOST_CASES_IN_FULL = 400 };

struct page_case {
    const struct case_result *judged;
    char *anchor; /* made from its id, so that a link holds from run to run */
    enum tone tone;
    const struct metric *lead;     /* see leading_metric() */
    char *row, *column, *settings; /* its place in the grid */
};

struct report_page {
    const struct result *result;
    VECTOR(struct page_case) cases; /* worst first */
    const struct metric *lead;      /* that of all cases that have one, or NULL */
    bool has_mixed_leads;
    json_t *positions; /* in `cases`, by id */
};

/* NULL if the page has no case of that id. */
const struct page_case *page_case_named(const struct report_page *page, const char *id);

/* What the check of that name found. Empty if the case has no such check. */
const struct finding *finding_of(const struct case_result *judged, const char *check);

/* frame.c: the page around a body. `title` and `origin` are text; the body is markup. */
struct frame {
    const char *title, *origin, *body;
};
void html_add_frame(struct buffer *out, const struct report_page *page, struct frame frame);

/* story.c: what a check found, how sure that is, why, and what to do. It may be NULL. */
void html_add_story(struct buffer *out, const struct check *check, size_t most_reasons);
const char *html_check_title(const struct check *check);

/* findings.c: what needs attention, grouped by cause. */
void html_add_findings(struct buffer *out, const struct report_page *page);
void html_add_failed_checks(struct buffer *out, const struct page_case *cases, size_t count);
void html_add_unused(struct buffer *out, const struct result *result);

/* grid.c: benchmarks by targets. list.c: a row for each case. */
void html_add_grid(struct buffer *out, const struct report_page *page);
void html_add_list(struct buffer *out, const struct report_page *page);

/* rates.c: the language models. sweeps.c: what each sweep advises. */
void html_add_rates(struct buffer *out, const struct report_page *page);
void html_add_sweeps(struct buffer *out, const struct report_page *page);

/* answers.c: speed against answers in each sweep, and how one case's outputs compare. */
void html_add_trades(struct buffer *out, const struct report_page *page);
void html_add_answers(struct buffer *out, const struct case_result *judged);

/* case.c: one case. operators.c and conditions.c: its tables. */
void html_add_case(struct buffer *out, const struct result *result, const struct page_case *shown,
                   bool in_full);
void html_add_operators(struct buffer *out, const struct case_result *judged);
void html_add_conditions(struct buffer *out, const struct case_result *judged);

/*
 * data.c: what the scripts draw, in about `room` bytes. Each view is stored once, however many
 * cases share it, and those of the last cases are left out if they do not fit.
 */
void html_add_data(struct buffer *out, const struct report_page *page, size_t room);

#endif
