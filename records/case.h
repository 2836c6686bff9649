/* A case: one benchmark, on one device, with one value of each setting that is swept. */
#ifndef PERFGATE_RECORDS_CASE_H
#define PERFGATE_RECORDS_CASE_H

#include "records/check.h"
#include "records/side.h"

/* Worst first. */
enum verdict { VERDICT_FAIL, VERDICT_ERROR, VERDICT_INCONCLUSIVE, VERDICT_PASS, VERDICT_COUNT };

/* As in files. Ends with NULL. */
extern const char *const verdict_names[];

/* The commits that a case's sides came from. */
struct git_sides {
    struct as_stored stored;
    char *new, *old;
    char *not_comparable; /* why the old commit gave no side, or NULL */
    bool new_benchmark;   /* the old commit's config lacks it */
    waiver_list old_waivers;
    char *baseline; /* if the old side is a baseline's, the fingerprint that it had to match */
    char *baseline_not_run; /* why it is not, or NULL */
};

/* What is known of a case before it runs: its entry in run.json. */
struct case_entry {
    struct as_stored stored;
    char *id, *title, *benchmark, *target;
    char *device, *serial, *settings; /* on a device other than the host; else NULL */
    char *folder;                     /* within the run folder; NULL unless perfgate measured it */
    char *repeat;                     /* a command that measures it again */
    struct git_sides git;
    bool unchanged; /* the other side was dropped for being the same */
    size_t shard;   /* for one that stands for a missing shard */
    char *error;    /* why it has no verdict, or NULL */
};

/* Where a case's text lies in a shard's result.json; see result_read_shard(). */
struct saved_text {
    const char *folder; /* borrowed; NULL if the case must be written anew */
    size_t offset, length;
    unsigned long checksum;
};

struct case_result {
    struct as_stored stored;
    struct case_entry entry;
    enum verdict verdict;
    VECTOR(struct check) checks;
    struct side_result side;     /* the new one */
    struct side_result *against; /* or NULL */
    operator_change_list operator_changes;
    json_t *environment; /* where it ran, as its target describes that. May be NULL. */
    double duration_ns;
    char *not_compared;          /* why, or NULL */
    struct optional disturbance; /* the share of time that other work kept it waiting */
    waiver_list spent_waivers;   /* as in its baseline */
    char *note;                  /* a caveat about its source */
    string_list notes;           /* about its samples */
    conditions_list conditions;
    struct discarded discarded;

    /* For a case that was read from a file. */
    char *source, *format;
    bool is_static;
    struct optional drift; /* the deviation between two runs that its tool is known for */

    struct saved_text saved; /* never stored or copied */
};

typedef VECTOR(struct case_result) case_list;

extern const struct record_type git_sides_record, case_entry_record, case_result_record;

/* The first check of that name or status, or NULL. */
struct check *case_check(const struct case_result *judged, const char *name);
struct check *case_check_with_status(const struct case_result *judged, enum status status);

/* Its device, or else its target. */
const char *case_place_name(const struct case_result *judged);

/* Make it a case that could not be measured. */
void case_set_error(struct case_result *judged, const char *message);

#endif
