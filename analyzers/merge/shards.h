/* Joins the run folders of one plan's shards. docs/farm.md has the rules. */
#ifndef PERFGATE_ANALYZERS_MERGE_SHARDS_H
#define PERFGATE_ANALYZERS_MERGE_SHARDS_H

#include "base/json.h"
#include "base/memory.h"

struct shard_run {
    const char *folder;
    json_t *manifest; /* NULL if the shard never started */
    json_t *cases;    /* judged, one for each of the manifest's */
    struct error error;
};

/* shards.c: read the manifest, and check that it is a shard's. */
bool shard_run_open(struct shard_run *run, struct error *error);

/* Take the cases from its result, or judge them where it did not get to write one. */
void shard_run_load(struct shard_run *run, const json_t *baseline);
void shard_run_release(struct shard_run *run);

/* From 1. */
size_t shard_run_index(const struct shard_run *run);

/* shard_kinship.c: fails for a shard that is repeated or foreign. All must have started. */
bool shards_check_compatible(const struct shard_run *runs, size_t count, struct error *error);

struct joined_shards {
    json_t *manifest, *result; /* as one run would have written them, but unfinished */
};

/* shard_join.c: for runs that are kin and loaded. A missing shard becomes a case in error. */
struct joined_shards shards_join(const struct shard_run *runs, size_t count);

#endif
