/* result.json: the verdict on a run, and all that its reports say. */
#ifndef PERFGATE_RECORDS_RESULT_H
#define PERFGATE_RECORDS_RESULT_H

#include "records/case.h"
#include "records/document.h"
#include "records/trade.h"
#include "records/trends.h"

/* What run.json and result.json both say of a run. Paths are as base/json_path.h spells them. */
struct run_origin {
    struct as_stored stored;
    char *run_id, *started;
    char *config, *config_in_repository, *baseline, *baseline_in_config, *run_folder;
    char *commit;
    string_list commit_parents;
    enum tristate uncommitted_changes;
    char *filter;
    enum tristate fail_on_inconclusive; /* ask result_allows_inconclusive() */
};

enum group_kind { GROUP_CAUSE, GROUP_DEVICE, GROUP_BENCHMARK };

/* Cases that went wrong in the same way. */
struct group {
    struct as_stored stored;
    enum group_kind kind;
    char *message;
    size_t count;
    string_list cases; /* ids */
};

/* One case of a sweep. */
struct sweep_option {
    struct as_stored stored;
    char *id, *delegate;
    size_t threads;
    double value;              /* of the advice's metric */
    struct optional low, high; /* a 95% interval */
    double start_up_ns;
    size_t repaid_after; /* inferences, against the other delegate that starts soonest; or 0 */
};

/* What a sweep of threads and delegates recommends for one metric. */
struct advice {
    struct as_stored stored;
    const struct metric *metric;
    char *benchmark, *target, *message;
    char *best;                          /* an id */
    VECTOR(struct sweep_option) options; /* best value first */
};

struct verdict_counts {
    struct as_stored stored;
    size_t of[VERDICT_COUNT];
};

struct result {
    struct as_stored stored;
    char *perfgate_version;
    enum verdict verdict;
    struct verdict_counts counts;
    struct run_origin run;
    char *shard;    /* "2/4", or NULL */
    json_t *shards; /* of a merged run: a row for each */
    string_list unused_baseline_cases;
    VECTOR(struct group) groups;
    VECTOR(struct advice) advice;
    VECTOR(struct trade) trades;
    struct trends *trends; /* with --history; else NULL */
    case_list cases;
};

extern const struct record_type run_origin_record, group_record, advice_record, result_record;
extern const struct document_type result_document;

/* One with no cases yet. */
struct result result_new(void);
void result_release(struct result *result);

/* Set the counts and the verdict from the cases. */
void result_count(struct result *result);

/* Whether the config made an inconclusive case green. */
bool result_allows_inconclusive(const struct result *result);

#endif
