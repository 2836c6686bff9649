/* case.json: how a case was measured. It is written last, so it marks a finished case. */
#ifndef PERFGATE_RECORDS_CASE_RECORD_H
#define PERFGATE_RECORDS_CASE_RECORD_H

#include "records/case.h"

struct case_record {
    struct as_stored stored;
    struct case_entry entry;
    json_t *gates, *slices; /* those parts of the config, or NULL */
    metric_list declared;   /* the benchmark's own metrics */
    waiver_list waivers;
    double started_s;    /* the day by which the waivers are judged */
    double false_alarms; /* its share of the run's */
    char *digest;        /* see runner/case_digest.h */
    json_t *environment;
    struct workload_description *workloads[SIDE_COUNT]; /* NULL for a side that it lacks */
    double duration_ns;
    json_t *files; /* the SHA-256 of each, by name */
};

extern const struct record_type case_record_record;

/* Write it, with checksums of itself and, the first time, of the folder's evidence. */
bool case_record_seal(const char *folder, struct case_record *record, struct error *error);

/*
 * Fails if it, or any file that it lists, is gone or changed; one without checksums is taken as it
 * is. Release the record even on failure.
 */
bool case_record_open(const char *folder, struct case_record *record, struct error *error);

/* The same without those checks, to look at what a damaged case still has. */
bool case_record_read(const char *folder, const char *id, struct case_record *record,
                      struct error *error);

void case_record_release(struct case_record *record);

#endif
