/* One question about a case, such as "did its latency rise?", and the answer. */
#ifndef PERFGATE_RECORDS_CHECK_H
#define PERFGATE_RECORDS_CHECK_H

#include "records/finding.h"

/* No zero of a status or a verdict is green. */
enum status {
    STATUS_NOT_CHECKED,
    STATUS_NOT_COMPARABLE,
    STATUS_INCONCLUSIVE,
    STATUS_FAIL,
    STATUS_WARN,
    STATUS_PASS,
};

/* As in files. Ends with NULL. */
extern const char *const status_names[];

/* A failure that the config accepts. A check keeps the last three, and a baseline two. */
struct waiver {
    struct as_stored stored;
    char *case_pattern, *check, *reason, *expires;
    struct optional up_to;
};

typedef VECTOR(struct waiver) waiver_list;

struct check {
    struct as_stored stored;
    char *name, *title, *short_title;
    enum status status;
    bool set_in_config;
    enum tristate owed; /* ask check_is_owed() */
    char *message;
    string_list because;
    char *next;            /* or NULL */
    struct waiver *waiver; /* that turned its failure into a warning, or NULL */
    struct finding evidence;
};

extern const struct record_type waiver_record, check_record;

/* Append those of a config's `waivers`, which may be NULL. */
void waivers_from_config(const json_t *written, waiver_list *waivers);

/* Whether its case cannot pass without it. */
bool check_is_owed(const struct check *check);

/* Its comparison, or an empty one. The check may be NULL. */
const struct comparison *check_comparison(const struct check *check);

#endif
