/* Joins the run folders of one plan's shards. docs/guides/nightly-farm.md has the rules. */
#ifndef PERFGATE_ANALYZERS_MERGE_SHARDS_H
#define PERFGATE_ANALYZERS_MERGE_SHARDS_H

#include "records/baseline.h"
#include "records/manifest.h"

struct shard_run {
    const char *folder;
    struct manifest manifest; /* {0} if the shard never started */
    case_list cases;          /* judged, one for each of the manifest's */
};

/* shards.c: read the manifest, and check that it is a shard's. Release the run even on failure. */
bool shard_run_open(struct shard_run *run, struct error *error);

/* Take the cases from its result, or judge them where it did not get to write one. */
void shard_run_load(struct shard_run *run, const struct baseline *baseline);
void shard_run_release(struct shard_run *run);

/* compatibility.c: fails for a shard that is repeated or foreign. All must have started. */
bool shards_check_compatible(const struct shard_run *runs, size_t count, struct error *error);

/*
 * shard_join.c: fill both as one run would have, but for the result's overview. The runs must be
 * compatible and loaded, and give up their cases. A missing shard becomes a case in error.
 */
void shards_join(struct shard_run *runs, size_t count, struct manifest *manifest,
                 struct result *result);

#endif
