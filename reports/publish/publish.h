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

struct publish_part {
    const char *name;
    bool calls_forge;
    /* What is missing for this part to be of use, or NULL. */
    const char *(*lacks)(const struct publication *publication);
    /* What was done, in a few words, or NULL on failure. `forge` is NULL unless it calls one. */
    const char *(*send)(struct publication *publication, struct client *forge, struct error *error);
};

extern const struct publish_part summary_part, annotations_part, status_part, comment_part,
    webhook_part;

/* Ends with NULL. */
extern const struct publish_part *const publish_parts[];

/* Call the part's send(), with the token from the environment where it needs one. */
const char *publish_to(const struct publish_part *part, struct publication *publication,
                       struct error *error);

/* Append "FAIL: 2 failed, 5 passed". */
void publish_add_headline(struct buffer *out, const json_t *result);

/* comment_text.c: the hidden first line by which the comment is found again, and the whole. */
void comment_add_marker(struct buffer *out, const struct publication *publication);
void comment_add_text(struct buffer *out, const struct publication *publication, bool with_cases);

#endif
