#include "analyzers/merge/shards.h"
#include "base/sha256.h"
#include "base/text.h"
#include "records/run_folder.h"

#include <stdlib.h>

struct placed_case {
    double position;
    struct case_entry *entry;
    struct case_result *judged;
};

static int by_position(const void *left, const void *right)
{
    return ORDER_OF(((const struct placed_case *)left)->position,
                    ((const struct placed_case *)right)->position);
}

static void move_cases(struct shard_run *runs, size_t count, struct manifest *manifest,
                       struct result *result)
{
    VECTOR(struct placed_case) all = {0};
    for (struct shard_run *run = runs; run < runs + count; run++) {
        for (size_t i = 0; i < run->cases.count; i++)
            *vector_push(&all) =
                (struct placed_case){run->manifest.shard->positions.items[i],
                                     &run->manifest.cases.items[i], &run->cases.items[i]};
        run->cases.count = run->manifest.cases.count = 0;
    }
    vector_sort(&all, by_position);
    for (size_t i = 0; i < all.count; i++) {
        *vector_push(&manifest->cases) = *all.items[i].entry;
        *vector_push(&result->cases) = *all.items[i].judged;
    }
    free(all.items);
}

/* It is in the manifest too, so that the merged folder can never be judged a pass. */
static void add_missing(const struct shard_share *share, size_t count, struct manifest *manifest,
                        struct result *result)
{
    struct case_entry *entry = vector_push(&manifest->cases);
    set_format(&entry->id, "shard %zu of %zu", share->index, count);
    set_text(&entry->title, entry->id);
    set_text(&entry->benchmark, "missing shards");
    set_format(&entry->folder, CASES_FOLDER "/missing-shard-%zu", share->index);
    entry->shard = share->index;

    struct buffer message = {0};
    buffer_printf(&message, "shard %zu/%zu is missing, with its %zu case%s", share->index, count,
                  share->cases, plural(share->cases));
    for (size_t i = 0; i < share->phones.count; i++)
        buffer_printf(&message, "%s%s", i == 0 ? " on " : ", ", share->phones.items[i]);
    buffer_add_text(
        &message, "; look in that job's log for the reason, run the shard again, then merge again");
    struct case_result *judged = vector_push(&result->cases);
    record_copy(&case_entry_record, entry, &judged->entry);
    case_set_error(judged, message.data);
    buffer_release(&message);
}

/* The split, with each share's `index`, and its `run_id` and `started` only if it is there. */
static struct shard_split *describe_shards(const struct shard_run *runs, size_t count)
{
    struct shard_split *split = record_duplicate(&shard_split_record, runs->manifest.shard);
    for (size_t i = 0; i < split->shares.count; i++) {
        split->shares.items[i].index = i + 1;
        set_text(&split->shares.items[i].run_id, NULL);
    }
    for (const struct shard_run *run = runs; run < runs + count; run++) {
        struct shard_share *share = &split->shares.items[run->manifest.shard->index - 1];
        set_text(&share->run_id, or_empty(run->manifest.run.run_id));
        set_text(&share->started, or_empty(run->manifest.run.started));
    }
    return split;
}

static bool started_before(const struct manifest *one, const struct manifest *other)
{
    int order = strcmp(or_empty(one->run.started), or_empty(other->run.started));
    return order ? order < 0 : one->shard->index < other->shard->index;
}

static void join_origins(const struct shard_run *runs, size_t count, struct run_origin *origin)
{
    record_copy(&run_origin_record, &runs->manifest.run, origin);
    const struct manifest *first = &runs->manifest;
    for (const struct shard_run *run = runs; run < runs + count; run++) {
        first = started_before(&run->manifest, first) ? &run->manifest : first;
        /* The whole is a commit's only as far as every shard is. */
        if (run->manifest.run.uncommitted_changes == STATED_TRUE)
            origin->uncommitted_changes = STATED_TRUE;
        if (!run->manifest.run.commit) {
            set_text(&origin->commit, NULL);
            strings_release(&origin->commit_parents);
        }
    }
    /* Named after the first to start, so that a history knows a mended night as the same. */
    set_text(&origin->started, or_empty(first->run.started));
    set_format(&origin->run_id, "%s-%.6s", origin->started,
               sha256_of(span_of(or_empty(first->run.run_id))).hex);
}

/* Each host lists the cases of the phones that it sees. */
static void join_config_cases(const struct shard_run *runs, size_t count, string_list *ids)
{
    json_t *seen = json_object();
    for (const struct shard_run *run = runs; run < runs + count; run++) {
        string_list own = manifest_config_ids(&run->manifest);
        for (size_t i = 0; i < own.count; i++) {
            if (!json_has(seen, own.items[i]))
                strings_add(ids, own.items[i]);
            json_set_flag(seen, own.items[i], true);
        }
        strings_release(&own);
    }
    json_decref(seen);
}

void shards_join(struct shard_run *runs, size_t count, struct manifest *manifest,
                 struct result *result)
{
    join_origins(runs, count, &manifest->run);
    join_config_cases(runs, count, &manifest->config_cases);
    *result = manifest_start_result(manifest);
    move_cases(runs, count, manifest, result);
    struct shard_split *split = describe_shards(runs, count);
    result->shards = json_array();
    for (size_t i = 0; i < split->shares.count; i++) {
        const struct shard_share *share = &split->shares.items[i];
        json_array_append_new(result->shards, record_to_json(&shard_share_record, share));
        if (!share->run_id)
            add_missing(share, split->count, manifest, result);
    }
    record_free(&shard_split_record, split);
}
