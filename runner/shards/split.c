#include "runner/shards/split.h"

#include "base/file.h"
#include "base/git.h"
#include "base/sha256.h"
#include "runner/config/farm.h"
#include "runner/sampling/sampling.h"
#include "runner/shards/parallel_job.h"

#include <stdlib.h>

/* Whole milliseconds, so that no host rounds a sum differently. */
#define NS_PER_TICK 1e6
#define LONGEST_CASE_NS 1e15

struct dealt_case {
    size_t position, shard; /* the shard is 0 until it is dealt */
    int64_t cost;
};

/* A case that is new, or that broke off, is taken to be like the others. */
static void set_costs(struct dealt_case *dealt, const struct plan *plan, const struct result *past)
{
    json_t *durations = json_object();
    for (size_t i = 0; past && i < past->cases.count; i++) {
        const struct case_result *earlier = &past->cases.items[i];
        if (earlier->verdict != VERDICT_ERROR)
            json_set_real(durations, earlier->entry.id, earlier->duration_ns);
    }
    size_t known = 0;
    int64_t total = 0;
    for (size_t i = 0; i < plan->cases.count; i++) {
        double ns = json_number(durations, plan->cases.items[i].id);
        dealt[i].cost = ns > 0 ? 1 + (int64_t)(MIN(ns, LONGEST_CASE_NS) / NS_PER_TICK) : 0;
        total += dealt[i].cost;
        known += ns > 0;
    }
    for (size_t i = 0; i < plan->cases.count; i++) {
        double estimate_ns = (double)sampling_estimate(&plan->cases.items[i]).usual_ns;
        if (dealt[i].cost == 0)
            dealt[i].cost =
                known ? total / (int64_t)known : 1 + (int64_t)(estimate_ns / NS_PER_TICK);
    }
    json_decref(durations);
}

/* A shard's phones work at once, so only the busiest counts, on top of the host's own cases. */
static int64_t *pinned_loads(const struct dealt_case *dealt, const struct plan *plan)
{
    int64_t *loads = xcalloc(plan->shard.count + 1, sizeof *loads),
            *busiest = xcalloc(plan->shard.count + 1, sizeof *busiest);
    json_t *phones = json_object();
    for (size_t i = 0; i < plan->cases.count; i++) {
        const char *serial = plan->cases.items[i].device->serial;
        size_t shard = dealt[i].shard;
        int64_t growth = dealt[i].cost;
        if (*serial) {
            int64_t busy = json_integer_value(json_object_get(phones, serial)) + dealt[i].cost;
            json_object_set_new_nocheck(phones, serial, json_integer(busy));
            growth = MAX(busy - busiest[shard], 0);
            busiest[shard] += growth;
        }
        loads[shard] += growth;
    }
    json_decref(phones);
    free(busiest);
    return loads;
}

static int by_position(const void *left, const void *right)
{
    return ORDER_OF(((const struct dealt_case *)left)->position,
                    ((const struct dealt_case *)right)->position);
}

static int longest_first(const void *left, const void *right)
{
    int order =
        ORDER_OF(((const struct dealt_case *)right)->cost, ((const struct dealt_case *)left)->cost);
    return order ? order : by_position(left, right);
}

/* Each in turn goes to the shard with least to do, which ends within a third of the best split. */
static void deal(struct dealt_case *dealt, const struct plan *plan)
{
    int64_t *loads = pinned_loads(dealt, plan);
    sort_items(dealt, plan->cases.count, sizeof *dealt, longest_first);
    for (struct dealt_case *each = dealt; each < dealt + plan->cases.count; each++) {
        if (each->shard)
            continue;
        each->shard = 1;
        for (size_t shard = 2; shard <= plan->shard.count; shard++)
            each->shard = loads[shard] < loads[each->shard] ? shard : each->shard;
        loads[each->shard] += each->cost;
    }
    sort_items(dealt, plan->cases.count, sizeof *dealt, by_position);
    free(loads);
}

/* Without what may rightly differ between hosts: folders, mirrors and environment variables. */
static void add_portable(struct buffer *out, const json_t *value)
{
    const char *key, *text = json_string_value(value);
    json_t *member;
    if (text)
        buffer_printf(out, "%s\n", *text == '/' ? path_name(text) : text);
    else
        buffer_printf(out, "%d %.17g\n", (int)json_typeof(value), json_number_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        add_portable(out, json_array_get(value, i));
    json_object_foreach ((json_t *)value, key, member) {
        buffer_printf(out, "%s=", key);
        if (strcmp(key, "env") != 0 && strcmp(key, "url") != 0)
            add_portable(out, member);
    }
}

static void add_digests(struct shard_split *split, const struct dealt_case *dealt,
                        const struct plan *plan)
{
    struct buffer cases = {0}, shards = {0};
    /* Of the targets, only what shows in the cases counts: each host may have its own CPUs and adb.
     */
    json_t *settings = json_copy(plan->config->root);
    json_object_del(settings, "targets");
    add_portable(&cases, settings);
    json_decref(settings);
    for (size_t i = 0; i < plan->cases.count; i++) {
        const struct plan_case *planned = &plan->cases.items[i];
        buffer_printf(&cases, "%s\n%s\n", planned->id, planned->device->serial);
        buffer_printf(&shards, "%zu ", dealt[i].shard);
    }
    set_format(&split->plan, "%.16s", sha256_of(buffer_span(&cases)).hex);
    set_format(&split->deal, "%.16s", sha256_of(buffer_span(&shards)).hex);
    buffer_release(&cases);
    buffer_release(&shards);
}

/* Every shard tells of all, so that any one can say what a missing one held. */
static void add_shares(struct shard_split *split, const struct dealt_case *dealt,
                       const struct plan *plan)
{
    json_t *seen = json_object();
    for (size_t shard = 1; shard <= plan->shard.count; shard++)
        *vector_push(&split->shares) = (struct shard_share){0};
    for (size_t i = 0; i < plan->cases.count; i++) {
        struct shard_share *share = &split->shares.items[dealt[i].shard - 1];
        const char *serial = plan->cases.items[i].device->serial;
        share->cases++;
        if (*serial && !json_has(seen, serial))
            add_line(&share->phones, "%s", serial);
        json_object_set_new_nocheck(seen, serial, json_true());
        if (dealt[i].shard == plan->shard.index)
            *vector_push(&split->positions) = (double)i;
    }
    json_decref(seen);
}

/* What lets a merge tell tonight's shards from another night's or another checkout's. */
static void add_origin(struct shard_split *split, const struct config *config, const char *batch)
{
    char *scheduled = parallel_job_batch();
    set_text(&split->batch, batch && *batch ? batch : scheduled);
    free(scheduled);
    split->commit = git_commit_of(config->folder, "HEAD", &(struct error){0});
    set_text(&split->perfgate_version, PERFGATE_VERSION);
}

void split_plan(struct plan *plan, const struct result *past, const char *batch)
{
    size_t count = plan->cases.count, kept = 0;
    struct dealt_case *dealt = xcalloc(count, sizeof *dealt);
    for (size_t i = 0; i < count; i++)
        dealt[i] =
            (struct dealt_case){.position = i, .shard = farm_shard_of(plan->cases.items[i].target)};
    set_costs(dealt, plan, past);
    deal(dealt, plan);

    plan->split = xcalloc(1, sizeof *plan->split);
    plan->split->index = plan->shard.index;
    plan->split->count = plan->shard.count;
    add_origin(plan->split, plan->config, batch);
    add_digests(plan->split, dealt, plan);
    add_shares(plan->split, dealt, plan);
    for (size_t i = 0; i < count; i++) {
        if (dealt[i].shard == plan->shard.index)
            plan->cases.items[kept++] = plan->cases.items[i];
        else
            plan_case_release(&plan->cases.items[i]);
    }
    plan->cases.count = kept;
    free(dealt);
}
