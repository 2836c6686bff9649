#include "analyzers/cases/measured.h"
#include "analyzers/gate/reference.h"
#include "analyzers/gate/verdict.h"
#include "analyzers/merge/shards.h"
#include "base/sha256.h"
#include "base/text.h"

#include <stdlib.h>

struct placed_case {
    double position;
    json_t *entry, *judged;
};

static int by_position(const void *left, const void *right)
{
    return ORDER_OF(((const struct placed_case *)left)->position,
                    ((const struct placed_case *)right)->position);
}

static void add_cases(struct joined_shards joined, const struct shard_run *runs, size_t count)
{
    VECTOR(struct placed_case) all = {0};
    for (const struct shard_run *run = runs; run < runs + count; run++) {
        const json_t *positions = json_at(run->manifest, "shard.positions"),
                     *entries = json_object_get(run->manifest, "cases");
        for (size_t i = 0; i < json_array_size(entries); i++)
            *vector_push(&all) =
                (struct placed_case){json_number_value(json_array_get(positions, i)),
                                     json_array_get(entries, i), json_array_get(run->cases, i)};
    }
    vector_sort(&all, by_position);
    for (size_t i = 0; i < all.count; i++) {
        json_array_append(json_member_array(joined.manifest, "cases"), all.items[i].entry);
        json_array_append(json_member_array(joined.result, "cases"), all.items[i].judged);
    }
    free(all.items);
}

/* It is in the manifest too, so that the merged folder can never be judged a pass. */
static void add_missing(struct joined_shards joined, const json_t *shares, size_t index)
{
    const json_t *share = json_array_get(shares, index - 1),
                 *phones = json_object_get(share, "phones");
    size_t count = json_array_size(shares),
           cases = (size_t)json_integer_value(json_object_get(share, "cases"));
    json_t *entry = json_append_object(json_member_array(joined.manifest, "cases"));
    json_set_format(entry, "id", "shard %zu of %zu", index, count);
    json_set_text(entry, "title", json_text(entry, "id"));
    json_set_text(entry, "benchmark", "missing shards");
    json_set_format(entry, "folder", "cases/missing-shard-%zu", index);
    json_set_whole(entry, "shard", (double)index);

    struct buffer message = {0};
    buffer_printf(&message, "shard %zu/%zu is missing, with its %zu case%s", index, count, cases,
                  plural(cases));
    for (size_t i = 0; i < json_array_size(phones); i++)
        buffer_printf(&message, "%s%s", i == 0 ? " on " : ", ", json_text_at(phones, i));
    buffer_add_text(&message, "; see its job's log, run it again, and merge again");
    json_t *result_case = json_deep_copy(entry);
    verdict_error(result_case, message.data);
    json_array_append_new(json_member_array(joined.result, "cases"), result_case);
    buffer_release(&message);
}

/* One row for each shard, in order. */
static json_t *describe_shards(const struct shard_run *runs, size_t count)
{
    json_t *rows = json_deep_copy(json_at(runs->manifest, "shard.shares"));
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_set_whole(json_array_get(rows, i), "index", (double)i + 1);
    for (const struct shard_run *run = runs; run < runs + count; run++) {
        json_t *row = json_array_get(rows, shard_run_index(run) - 1);
        json_set_text(row, "run_id", json_text(run->manifest, "run_id"));
        json_set_text(row, "started", json_text(run->manifest, "started"));
    }
    return rows;
}

/* Named after the shard that started first, so that a history knows a mended night as the same. */
static void stamp(json_t *manifest, const json_t *rows)
{
    const json_t *first = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (json_has(row, "started") &&
            (!first || strcmp(json_text(row, "started"), json_text(first, "started")) < 0))
            first = row;
    }
    json_set_text(manifest, "started", json_text(first, "started"));
    json_set_format(manifest, "run_id", "%s-%.6s", json_text(first, "started"),
                    sha256_of(span_of(json_text(first, "run_id"))).hex);
}

/* The whole is a commit's only as far as every shard is. */
static void join_origins(json_t *manifest, const struct shard_run *runs, size_t count)
{
    for (const struct shard_run *run = runs; run < runs + count; run++) {
        if (json_flag(run->manifest, "uncommitted_changes"))
            json_set_flag(manifest, "uncommitted_changes", true);
        if (!json_has(run->manifest, "commit")) {
            json_object_del(manifest, "commit");
            json_object_del(manifest, "commit_parents");
        }
    }
}

/* Each host lists the cases of the phones that it sees. */
static void join_config_cases(json_t *manifest, const struct shard_run *runs, size_t count)
{
    json_t *seen = json_object(), *ids = json_array();
    for (const struct shard_run *run = runs; run < runs + count; run++) {
        json_t *own = reference_config_ids(run->manifest), *id;
        size_t i;
        json_array_foreach (own, i, id) {
            if (!json_has(seen, json_text_at(own, i)))
                json_array_append(ids, id);
            json_set_flag(seen, json_text_at(own, i), true);
        }
        json_decref(own);
    }
    json_object_set_new(manifest, "config_cases", ids);
    json_decref(seen);
}

struct joined_shards shards_join(const struct shard_run *runs, size_t count)
{
    json_t *manifest = json_copy(runs->manifest), *rows = describe_shards(runs, count);
    json_object_del(manifest, "shard");
    json_object_del(manifest, "cases");
    stamp(manifest, rows);
    join_origins(manifest, runs, count);
    join_config_cases(manifest, runs, count);
    struct joined_shards joined = {manifest, run_folder_start_result(manifest)};
    json_object_set_new(joined.result, "shards", rows);
    add_cases(joined, runs, count);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (!json_has(json_array_get(rows, i), "run_id"))
            add_missing(joined, rows, i + 1);
    }
    return joined;
}
