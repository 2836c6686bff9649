/* bisect.json: which commits or releases brought a change. docs/reference/bisect.md describes it.
 */
#ifndef PERFGATE_RECORDS_BISECTION_H
#define PERFGATE_RECORDS_BISECTION_H

#include "records/case.h"
#include "records/document.h"

#define BISECTION_FILE "bisect.json"

/* Of the value itself, as in a comparison. None is set for a check that only passes or fails. */
struct measured_change {
    struct as_stored stored;
    struct optional change, change_low, change_high;
};

struct bisected_version {
    struct as_stored stored;
    char *name;                      /* a commit's full hash, or a runtime's version */
    char *subject;                   /* of a commit */
    char *skipped;                   /* why it could not be measured, or NULL */
    char *same_as;                   /* a version from which it does not differ, or NULL */
    struct optional level;           /* in the bisection's unit */
    struct measured_change measured; /* against the good end */
    enum tristate fails;             /* for a check that only passes or fails */
};

enum blame_kind {
    BLAME_STEP,       /* the bad version brought it, and the good one is its neighbour */
    BLAME_SKIPPED,    /* none between the two could be measured */
    BLAME_GRADUAL,    /* it is spread over the versions between them */
    BLAME_UNRESOLVED, /* it is sure, but noise hid its place */
};

/* A change that was confirmed between two versions. */
struct blame {
    struct as_stored stored;
    enum blame_kind kind;
    char *good, *bad;
    struct measured_change measured;
    char *message;
    string_list because;
    cause_list causes;
    char *run_folder; /* of the confirmation, within the bisection's */

    struct case_result *judged; /* that run's case; never stored */
};

enum bisection_outcome {
    BISECTION_UNDECIDED,
    BISECTION_UNCHANGED,
    BISECTION_IMPROVED,
    BISECTION_FOUND,
};

typedef VECTOR(struct blame) blame_list;
typedef VECTOR(struct bisected_version) version_list;

struct bisection {
    struct as_stored stored;
    char *perfgate_version, *command;
    enum bisection_outcome outcome;
    char *runtime; /* whose versions these are; NULL for commits */
    char *good, *bad;

    /* What was sought. With no change between the ends, it is what came nearest, or is empty. */
    char *case_id, *case_title, *check, *check_title, *unit;
    const struct metric *metric; /* NULL for a check that only passes or fails; never stored */
    struct measured_change measured;
    char *message;
    struct workload_description workload; /* at the bad end */
    json_t *environment;

    blame_list culprits, ranges; /* the steps, and all other kinds; oldest first */
    version_list versions;       /* from good to bad */
    string_list notes;
    size_t comparisons;
};

extern const struct record_type bisected_version_record, bisection_record;
extern const struct document_type bisection_document;

/* The position of that version, which must be among them. */
size_t bisection_place_of(const struct bisection *bisection, const char *name);

/* A version as people write it: "1.21.0", or the first digits of a hash. */
struct formatted bisection_short_name(const struct bisection *bisection, const char *name);

#endif
