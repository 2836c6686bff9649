/* What summary.md and a merge request's comment share. Each part ends where another may begin. */
#ifndef PERFGATE_REPORTS_MARKDOWN_PARTS_H
#define PERFGATE_REPORTS_MARKDOWN_PARTS_H

#include "records/result.h"

#define MARKDOWN_CASES_HEADER "| Verdict | Case | In short |\n|---|---|---|\n"

enum { MARKDOWN_COMMIT_DIGITS = 12 };

struct markdown_layout {
    const char *heading; /* the marks before a case's title */
    size_t longest_line, longest_block;
};

/* What `add`, one of wording.h, says of the result, as a block of code. Nothing if it is empty. */
void markdown_add_lines(struct buffer *out,
                        void (*add)(struct buffer *out, const struct result *result),
                        const struct result *result, size_t room);

/* The first digits of a hash. */
void markdown_add_commit(struct buffer *out, const char *commit);

/* A table of the waivers that let a check pass, with reason and expiry. Nothing if there is none.
 */
void markdown_add_waivers(struct buffer *out, const struct result *result,
                          struct markdown_layout layout);

/* Which cases were compared with nothing and why, and which of the baseline's went unused. */
void markdown_add_uncompared(struct buffer *out, const struct result *result, size_t room);

/* A list of at most so many cases, each with its trade_line(), whatever its verdict. */
void markdown_add_trade_lines(struct buffer *out, const struct result *result, size_t most,
                              struct markdown_layout layout);

/* A table of the worst `most` language models, with their rates first. Nothing if there is none. */
void markdown_add_language_models(struct buffer *out, const struct result *result, size_t most,
                                  struct markdown_layout layout);

/* A heading, and below it the case as the terminal shows it. */
void markdown_add_case(struct buffer *out, const struct case_result *judged,
                       struct markdown_layout layout);

/* A row for the table that MARKDOWN_CASES_HEADER opens and an empty line closes. */
void markdown_add_case_row(struct buffer *out, const struct case_result *judged,
                           struct markdown_layout layout);

#endif
