#include "runner/shards/split.h"

#include "base/file.h"
#include "base/sha256.h"
#include "runner/config/farm.h"
#include "runner/sampling/sampling.h"

#include <stdlib.h>

/* Whole milliseconds, so that no host rounds a sum differently. */
#define NS_PER_TICK 1e6
#define LONGEST_CASE_NS 1e15

struct share {
    size_t position, shard; /* the shard is 0 until it is dealt */
    int64_t cost;
};

/* A case that is new, or that broke off, is taken to be like the others. */
static void set_costs(struct share *shares, const struct plan *plan, const json_t *past)
{
    json_t *durations = json_object(), *earlier;
    size_t i, known = 0;
    json_array_foreach (json_object_get(past, "cases"), i, earlier) {
        if (!json_text_is(earlier, "verdict", "error"))
            json_object_set_nocheck(durations, json_text(earlier, "id"),
                                    json_object_get(earlier, "duration_ns"));
    }
    int64_t total = 0;
    for (i = 0; i < plan->cases.count; i++) {
        double ns = json_number(durations, plan->cases.items[i].id);
        shares[i].cost = ns > 0 ? 1 + (int64_t)(MIN(ns, LONGEST_CASE_NS) / NS_PER_TICK) : 0;
        total += shares[i].cost;
        known += ns > 0;
    }
    for (i = 0; i < plan->cases.count; i++) {
        double estimate_ns = (double)sampling_estimate(&plan->cases.items[i]).usual_ns;
        if (shares[i].cost == 0)
            shares[i].cost =
                known ? total / (int64_t)known : 1 + (int64_t)(estimate_ns / NS_PER_TICK);
    }
    json_decref(durations);
}

/* A shard's phones work at once, so only the busiest counts, on top of the host's own cases. */
static int64_t *pinned_loads(const struct share *shares, const struct plan *plan)
{
    int64_t *loads = xcalloc(plan->shard.count + 1, sizeof *loads),
            *busiest = xcalloc(plan->shard.count + 1, sizeof *busiest);
    json_t *phones = json_object();
    for (size_t i = 0; i < plan->cases.count; i++) {
        const char *serial = plan->cases.items[i].device->serial;
        size_t shard = shares[i].shard;
        int64_t growth = shares[i].cost;
        if (*serial) {
            int64_t busy = json_integer_value(json_object_get(phones, serial)) + shares[i].cost;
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
    return ORDER_OF(((const struct share *)left)->position,
                    ((const struct share *)right)->position);
}

static int longest_first(const void *left, const void *right)
{
    int order = ORDER_OF(((const struct share *)right)->cost, ((const struct share *)left)->cost);
    return order ? order : by_position(left, right);
}

/* Each in turn goes to the shard with least to do, which ends within a third of the best split. */
static void deal(struct share *shares, const struct plan *plan)
{
    int64_t *loads = pinned_loads(shares, plan);
    sort_items(shares, plan->cases.count, sizeof *shares, longest_first);
    for (struct share *share = shares; share < shares + plan->cases.count; share++) {
        if (share->shard)
            continue;
        share->shard = 1;
        for (size_t shard = 2; shard <= plan->shard.count; shard++)
            share->shard = loads[shard] < loads[share->shard] ? shard : share->shard;
        loads[share->shard] += share->cost;
    }
    sort_items(shares, plan->cases.count, sizeof *shares, by_position);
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

static void add_digests(json_t *split, const struct share *shares, const struct plan *plan)
{
    struct buffer cases = {0}, dealt = {0};
    /* Of the targets, only what shows in the cases counts: each host may have its own CPUs and adb.
     */
    json_t *settings = json_copy(plan->config->root);
    json_object_del(settings, "targets");
    add_portable(&cases, settings);
    json_decref(settings);
    for (size_t i = 0; i < plan->cases.count; i++) {
        const struct plan_case *planned = &plan->cases.items[i];
        buffer_printf(&cases, "%s\n%s\n", planned->id, planned->device->serial);
        buffer_printf(&dealt, "%zu ", shares[i].shard);
    }
    json_set_format(split, "plan", "%.16s", sha256_of(span_of(buffer_text(&cases))).hex);
    json_set_format(split, "deal", "%.16s", sha256_of(span_of(buffer_text(&dealt))).hex);
    buffer_release(&cases);
    buffer_release(&dealt);
}

/* Every shard tells of all, so that any one can say what a missing one held. */
static void add_shares(json_t *split, const struct share *shares, const struct plan *plan)
{
    json_t *all = json_member_array(split, "shares"), *seen = json_object(),
           *positions = json_member_array(split, "positions");
    for (size_t shard = 1; shard <= plan->shard.count; shard++)
        json_set_whole(json_append_object(all), "cases", 0);
    for (size_t i = 0; i < plan->cases.count; i++) {
        json_t *share = json_array_get(all, shares[i].shard - 1);
        const char *serial = plan->cases.items[i].device->serial;
        json_set_whole(share, "cases", json_number(share, "cases") + 1);
        if (*serial && !json_has(seen, serial))
            json_array_append_new(json_member_array(share, "phones"),
                                  json_printable(span_of(serial)));
        json_object_set_new_nocheck(seen, serial, json_true());
        if (shares[i].shard == plan->shard.index)
            json_array_append_new(positions, json_integer((json_int_t)i));
    }
    json_decref(seen);
}

void split_plan(struct plan *plan, const json_t *past)
{
    size_t count = plan->cases.count, kept = 0;
    struct share *shares = xcalloc(count, sizeof *shares);
    for (size_t i = 0; i < count; i++)
        shares[i] =
            (struct share){.position = i, .shard = farm_shard_of(plan->cases.items[i].target)};
    set_costs(shares, plan, past);
    deal(shares, plan);

    plan->split =
        json_pack("{s:i,s:i}", "index", (int)plan->shard.index, "count", (int)plan->shard.count);
    add_digests(plan->split, shares, plan);
    add_shares(plan->split, shares, plan);
    for (size_t i = 0; i < count; i++) {
        if (shares[i].shard == plan->shard.index)
            plan->cases.items[kept++] = plan->cases.items[i];
        else
            plan_case_release(&plan->cases.items[i]);
    }
    plan->cases.count = kept;
    free(shares);
}
