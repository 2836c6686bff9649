/* The baseline file: for each case, its exact facts and the medians of its accepted runs. */
#ifndef PERFGATE_RECORDS_BASELINE_H
#define PERFGATE_RECORDS_BASELINE_H

#include "records/check.h"
#include "records/document.h"
#include "records/values.h"

enum { BASELINE_MOST_RUNS = 20 };

struct stored_run {
    struct as_stored stored;
    char *run; /* its id */
    value_table values;
};

/* What is stored of a case in one environment. */
struct baseline_entry {
    struct as_stored stored;
    json_t *environment; /* may be NULL */
    json_t *facts;       /* see side.h */
    char *fingerprint;   /* of the workload that the runs measured */
    char *commit;        /* at which that was last accepted, or NULL */
    bool uncommitted_changes;
    VECTOR(struct stored_run) runs;
    string_list configs;       /* that it was accepted from; only in perfgate.baseline.json */
    waiver_list spent_waivers; /* those whose change was accepted */
    VECTOR(struct baseline_entry) other_environments;
};

struct baseline_case {
    char *id;
    struct baseline_entry entry;
};

/* {0} is an empty one. */
struct baseline {
    struct as_stored stored;
    VECTOR(struct baseline_case) cases; /* sorted by id */
    char *missing; /* the path of a file that was asked for and does not exist; never stored */
};

extern const struct record_type stored_run_record, baseline_entry_record;
extern const struct document_type baseline_document;

/* Release it even on failure. */
bool baseline_read(const char *path, struct baseline *baseline, struct error *error);

/* Keys are sorted, so that a change makes a small diff. */
bool baseline_write(const char *path, const struct baseline *baseline, struct error *error);
void baseline_release(struct baseline *baseline);

/* NULL if the baseline, which may be NULL, has no such case. */
struct baseline_entry *baseline_entry(const struct baseline *baseline, const char *id);

/* The same, or its part under `other_environments` if that was stored in this environment. */
struct baseline_entry *baseline_entry_for(const struct baseline *baseline, const char *id,
                                          const json_t *environment);

/* An empty entry in the place of any that the case has. It holds until another is added. */
struct baseline_entry *baseline_start_entry(struct baseline *baseline, const char *id);

/* The metric in each run that has it. The entry may be NULL. Free the items. */
series baseline_values(const struct baseline_entry *entry, const struct metric *metric);

#endif
