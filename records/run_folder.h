/* Where each file of a run lies. docs/reference/files.md describes them. */
#ifndef PERFGATE_RECORDS_RUN_FOLDER_H
#define PERFGATE_RECORDS_RUN_FOLDER_H

#include "records/samples.h"

#define MANIFEST_FILE "run.json"
#define RESULT_FILE "result.json"
#define VIEWS_FILE "views.json"
#define CASES_FOLDER "cases"
/* The baseline as the run saw it. Not at the top, where a user may keep the real one. */
#define BASELINE_COPY_FILE CASES_FOLDER "/baseline.json"

/* In a case's folder. */
#define CASE_FILE "case.json"
#define SAMPLES_FILE "samples.json"

/* Each side has its own of these, such as new.pftrace. */
enum side_file {
    FILE_LOG,
    FILE_TRACED_LOG,
    FILE_TRACE,
    FILE_PLACEMENT_TRACE, /* with the second delegate off */
    FILE_PLACEMENT_LOG,
    FILE_TIMED_TRACE, /* of an app that is timed by its marks; removed once it is read */
    FILE_ETDUMP,      /* these three are a runtime's own profile */
    FILE_PROFILE,
    FILE_PROFILE_LOG,
    FILE_TURN_PROFILE,   /* of one more launch; removed once it is in the next file */
    FILE_OPERATORS,      /* see operator_launches.h */
    FILE_PROMPT_PROFILE, /* of a language model's prompts, where prefill changed */
    FILE_PROMPT_OPERATORS,
    FILE_OUTPUTS, /* only in what perfgate 1 stored */
    FILE_GRAPH,
};

/* The caller frees it. */
char *side_file_path(const char *case_folder, enum side side, enum side_file file);

/* For those that hold a model's graph or its outputs. NULL if it cannot be read. */
json_t *side_file_read(const char *case_folder, enum side side, enum side_file file);
bool side_file_write(const char *case_folder, enum side side, enum side_file file,
                     const json_t *document, struct error *error);

/* Release the samples even on failure. */
bool samples_read(const char *case_folder, struct case_samples *samples, struct error *error);
bool samples_write(const char *case_folder, const struct case_samples *samples,
                   struct error *error);

/* Whether a file of that name in a case's folder is evidence. Any other but CASE_FILE is the
 * user's. */
bool case_folder_is_evidence(const char *name);

#endif
