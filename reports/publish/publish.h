/* The places that a saved result can be sent to. None of them changes it. */
#ifndef PERFGATE_REPORTS_PUBLISH_PUBLISH_H
#define PERFGATE_REPORTS_PUBLISH_PUBLISH_H

#include "reports/publish/client.h"
#include "reports/publish/place.h"

struct publication {
    const json_t *result;
    json_t *place;           /* see place.h */
    const char *name;        /* tells several gates on one commit apart */
    const char *webhook_url; /* or NULL */
    double wait_left_ns;
    struct buffer log_commands; /* for the caller to print on standard output */
};

struct outlet {
    const char *name;
    bool calls_forge;
    /* What is missing for this outlet to be of use, or NULL. */
    const char *(*lacks)(const struct publication *publication);
    /* What was done, in a word or a few, or NULL on failure. `forge` is NULL unless it calls one.
     */
    const char *(*send)(struct publication *publication, struct client *forge, struct error *error);
};

extern const struct outlet summary_outlet, annotations_outlet, status_outlet, comment_outlet,
    webhook_outlet;

/* Ends with NULL. */
extern const struct outlet *const outlets[];

/* Call the outlet's send(), with the token from the environment where it needs one. */
const char *publish_to(const struct outlet *outlet, struct publication *publication,
                       struct error *error);

/* Append "FAIL: 2 failed, 5 passed". */
void publish_add_headline(struct buffer *out, const json_t *result);

/* What went wrong in a case, or else how it went, in one message. Borrowed from the case. */
const char *publish_case_message(const json_t *result_case);

/* Whether a case did not pass, or passed with a warning. */
bool publish_is_notable(const json_t *result_case);

/* comment_text.c: the hidden first line by which the comment is found again, and the whole. */
void comment_add_marker(struct buffer *out, const struct publication *publication);
void comment_add_text(struct buffer *out, const struct publication *publication, bool with_cases);

#endif
