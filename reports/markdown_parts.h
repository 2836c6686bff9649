/* What summary.md and a merge request's comment share. Each part ends where another may begin. */
#ifndef PERFGATE_REPORTS_MARKDOWN_PARTS_H
#define PERFGATE_REPORTS_MARKDOWN_PARTS_H

#include "records/result.h"
#include "reports/leading.h"

#define MARKDOWN_CASES_HEADER "| Verdict | Case | In short |\n|---|---|---|\n"

struct markdown {
    struct buffer *out;
    const struct result *result;
    case_order cases;                                       /* worst first */
    const char *heading;                                    /* the marks before a case's title */
    size_t longest_line, longest_block, longest_conclusion; /* in bytes */
    size_t most_rows;                                       /* of a list or a table */
};

/* Before the cases: language models, common causes, and what was not compared. */
void markdown_add_overview(const struct markdown *page);

/* A heading, and below it the case as the terminal shows it. */
void markdown_add_case(const struct markdown *page, const struct case_result *judged);

/* A row for the table that MARKDOWN_CASES_HEADER opens and an empty line closes. */
void markdown_add_case_row(const struct markdown *page, const struct case_result *judged);

/* Each of these adds nothing where it has nothing to say. */
void markdown_add_versions(const struct markdown *page);
void markdown_add_waivers(const struct markdown *page);
void markdown_add_advice(const struct markdown *page);

#endif
