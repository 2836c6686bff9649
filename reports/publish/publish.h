/* The places that a saved result can be sent to. None of them changes it. */
#ifndef PERFGATE_REPORTS_PUBLISH_PUBLISH_H
#define PERFGATE_REPORTS_PUBLISH_PUBLISH_H

#include "records/result.h"
#include "reports/publish/client.h"
#include "reports/publish/place.h"

struct publication {
    const struct result *result;
    json_t *place;           /* see place.h */
    char *name;              /* tells several gates on one commit apart */
    bool has_own_name;       /* given, and not the one that a whole run has by default */
    bool commit_was_given;   /* by the user, and not by the CI */
    bool trusts_commit;      /* the user's word stands above the result's */
    const char *webhook_url; /* or NULL */
    double wait_left_ns;
    struct buffer log_commands; /* for the caller to print on standard output */
};

struct publish_part {
    const char *name;
    bool calls_forge;
    bool speaks_for_commit; /* it leaves the job, and is read as a commit's verdict */
    /* What is missing for this part to be of use, or NULL. */
    const char *(*lacks)(const struct publication *publication);
    /* What was done, in a few words, or NULL on failure. `forge` is NULL unless it calls one. */
    const char *(*send)(struct publication *publication, struct client *forge, struct error *error);
};

extern const struct publish_part summary_part, annotations_part, status_part, comment_part,
    webhook_part;

/* Ends with NULL. */
extern const struct publish_part *const publish_parts[];

/* What can be known to be wrong before anything is sent. */
bool publish_check(const struct publish_part *part, const struct publication *publication,
                   struct error *error);

/* Check, and call the part's send(), with the token from the environment where it needs one. */
const char *publish_to(const struct publish_part *part, struct publication *publication,
                       struct error *error);

/* claim.c: what a result may be taken to say, and of what. */

/* Set `name` and `has_own_name`. `given` may be NULL. */
bool claim_name(struct publication *publication, const char *given, struct error *error);

/* Fails unless sending this part tells the truth about the place's commit. */
bool claim_check(const struct publication *publication, const struct publish_part *part,
                 struct error *error);

/* Whether the result is of this commit, or of a trial merge of it. */
bool claim_measured(const struct result *result, const char *commit);

enum commit_state claim_state(const struct publication *publication);

/* Append "FAIL: 2 failed, 5 passed", and what limits that. */
void claim_add_headline(struct buffer *out, const struct publication *publication);

/* comment_text.c: the hidden first line by which the comment is found again, and the whole. */
void comment_add_marker(struct buffer *out, const struct publication *publication);
void comment_add_text(struct buffer *out, const struct publication *publication, bool with_cases);

/* Whether a comment's text says that it is about a commit other than this one. */
bool comment_is_for_another(const char *text, const char *commit);

#endif
