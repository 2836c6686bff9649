/* run.json: it lists every planned case of a run before any is measured. */
#ifndef PERFGATE_RECORDS_MANIFEST_H
#define PERFGATE_RECORDS_MANIFEST_H

#include "records/result.h"

/* What one shard of a plan holds. The last three are set in a merged result's `shards`. */
struct shard_share {
    struct as_stored stored;
    size_t cases;
    string_list phones; /* serials */
    size_t index;
    char *run_id, *started; /* NULL for a shard that is missing */
};

/* What a merge must know of a shard. */
struct shard_split {
    struct as_stored stored;
    size_t index, count;               /* the index counts from 1 */
    char *plan, *deal;                 /* digests of the cases, and of which shard got each */
    VECTOR(struct shard_share) shares; /* of all shards, so that any can tell of a missing one */
    series positions;                  /* of its own cases in the whole plan */
    char *batch, *commit, *perfgate_version, *baseline_sha256;
};

typedef VECTOR(struct case_entry) entry_list;

struct manifest {
    struct as_stored stored;
    struct run_origin run;
    char *command;             /* that wrote it, or NULL */
    char *baseline_kept;       /* the digest of the folder's copy of the baseline, or NULL */
    char *baseline_missing;    /* the path of one that was named and not there, or NULL */
    struct shard_split *shard; /* NULL for a whole run */
    string_list config_cases;  /* ids; ask manifest_config_ids() */
    entry_list cases;          /* each has a folder under cases/ */
    entry_list other_cases;    /* of an earlier run, which a filtered one left in the folder */
};

extern const struct record_type shard_share_record, shard_split_record;
extern const struct document_type manifest_document;

/* Fill {0} from a run folder. Release it even on failure. */
bool manifest_read(const char *folder, struct manifest *manifest, struct error *error);
bool manifest_write(const char *folder, const struct manifest *manifest, struct error *error);
void manifest_release(struct manifest *manifest);

/* Every case of its config, also those of other shards or outside a filter. Release the list. */
string_list manifest_config_ids(const struct manifest *manifest);

/* A result with what the manifest says of the run, and no cases yet. */
struct result manifest_start_result(const struct manifest *manifest);

/* Whether its `folder` lies directly under cases/, so that it is safe to open or remove. */
bool case_entry_has_folder(const struct case_entry *entry);

#endif
