#include "workflow/resume.h"

#include "base/file.h"
#include "records/run_folder.h"
#include "runner/case_digest.h"
#include "runner/runner.h"
#include "workflow/earlier_cases.h"

#include <stdlib.h>

/* The config's cases before --filter. */
struct whole_plan {
    const struct plan *plan;
    struct config own_config;
    struct plan own_plan;
    struct error error;
    json_t *positions; /* in the plan, by identity and also by kind */
};

/* What the same case on every phone of a target has in common. */
static char *kind_of(const struct case_entry *entry)
{
    return xprintf("%s\n%s\n%s", entry->benchmark, entry->target, or_empty(entry->settings));
}

/* A phone's id changes with the phones beside it, so its serial tells. */
static char *identity_of(const struct case_entry *entry)
{
    if (!entry->serial)
        return xstrdup(entry->id);
    return xprintf("%s\n%s\n%s\n%s", entry->benchmark, entry->target, entry->serial,
                   or_empty(entry->settings));
}

static void keep_text(char **member, const char *earlier)
{
    if (earlier)
        set_text(member, earlier);
}

/* The rest of an entry says how the case is measured now. */
static void keep_names(struct case_entry *entry, const struct case_entry *earlier)
{
    keep_text(&entry->id, earlier->id);
    keep_text(&entry->title, earlier->title);
    keep_text(&entry->device, earlier->device);
    keep_text(&entry->folder, earlier->folder);
    keep_text(&entry->repeat, earlier->repeat);
}

/* A shard's share is the same or refused, so it has no case outside its filter. */
static void whole_plan_init(struct whole_plan *whole, const struct plan *plan,
                            const struct run_options *options)
{
    *whole = (struct whole_plan){.plan = plan, .positions = json_object()};
    if (options->filter && !plan->split) {
        options->unfiltered.load(options->unfiltered.context, &whole->own_config, &whole->own_plan,
                                 &whole->error);
        whole->plan = &whole->own_plan;
    }
    for (size_t i = 0; !whole->error.kind && i < whole->plan->cases.count; i++) {
        struct case_entry entry = runner_describe_case(&whole->plan->cases.items[i]);
        char *names[] = {identity_of(&entry), kind_of(&entry)};
        for (size_t j = 0; j < COUNT_OF(names); j++) {
            json_set_whole(whole->positions, names[j], (double)i);
            free(names[j]);
        }
        record_release(&case_entry_record, &entry);
    }
}

static void whole_plan_release(struct whole_plan *whole)
{
    plan_release(&whole->own_plan);
    config_release(&whole->own_config);
    json_decref(whole->positions);
}

/* For a phone that is away, the same case on another phone. NULL if the config has none. */
static const struct plan_case *planned_today(const struct whole_plan *whole,
                                             const struct case_entry *entry)
{
    char *identity = identity_of(entry), *kind = kind_of(entry);
    const json_t *position =
        json_object_get(whole->positions, json_has(whole->positions, identity) ? identity : kind);
    free(identity);
    free(kind);
    return position ? &whole->plan->cases.items[json_integer_value(position)] : NULL;
}

/* One that never finished is an error already, in words of its own. */
static bool is_outdated(const struct plan_case *planned, const char *folder,
                        const struct case_entry *entry)
{
    char *case_folder = path_join(folder, entry->folder), *path = path_join(case_folder, CASE_FILE);
    struct case_record record = {0};
    bool is_outdated = record_read_file(&case_record_record, path, &record, &(struct error){0}) &&
                       !record.entry.error && !case_is_done(planned, case_folder);
    case_record_release(&record);
    free(path);
    free(case_folder);
    return is_outdated;
}

static void carry_over(entry_list *cases, const struct case_entry *earlier,
                       const struct whole_plan *whole, const char *folder)
{
    const struct plan_case *planned = planned_today(whole, earlier);
    if (!planned && !whole->error.kind)
        return;
    struct case_entry *entry = vector_push(cases);
    record_copy(&case_entry_record, earlier, entry);
    set_text(&entry->error, NULL);
    if (whole->error.kind)
        set_format(&entry->error,
                   "the earlier measurement was not kept, since it cannot be checked against "
                   "today's config: %s",
                   whole->error.message);
    else if (is_outdated(planned, folder, entry))
        set_format(&entry->error,
                   "the earlier measurement was not kept, since the case's settings or files have "
                   "changed; run --resume again%s with no --filter",
                   entry->serial ? " with its phone attached and" : "");
}

static void take_up_cases(entry_list *cases, borrowed_entries earlier,
                          const struct whole_plan *whole, const char *folder)
{
    json_t *positions = json_object(), *has_phones = json_object();
    for (size_t i = 0; i < cases->count; i++) {
        char *identity = identity_of(&cases->items[i]);
        json_set_whole(positions, identity, (double)i);
        json_set_flag(has_phones, cases->items[i].target, cases->items[i].serial);
        free(identity);
    }
    for (size_t i = 0; i < earlier.count; i++) {
        const struct case_entry *entry = earlier.items[i];
        char *identity = identity_of(entry);
        bool stood_for_no_phone = !entry->serial && json_flag(has_phones, entry->target);
        bool was_nameless = same_text(entry->device, entry->serial);
        if (!json_has(positions, identity) && !stood_for_no_phone)
            carry_over(cases, entry, whole, folder);
        else if (json_has(positions, identity) && !was_nameless)
            keep_names(&cases->items[(size_t)json_number(positions, identity)], entry);
        free(identity);
    }
    json_decref(positions);
    json_decref(has_phones);
}

static bool covers(const entry_list *cases, const struct whole_plan *whole)
{
    json_t *taken = json_object();
    for (size_t i = 0; i < cases->count; i++) {
        char *identity = identity_of(&cases->items[i]);
        if (json_has(whole->positions, identity))
            json_set_flag(taken, identity, true);
        free(identity);
    }
    bool has_all = !whole->error.kind && json_object_size(taken) == whole->plan->cases.count;
    json_decref(taken);
    return has_all;
}

/* Either is NULL for a whole run. */
static bool is_same_share(const struct shard_split *now, const struct shard_split *then)
{
    if (!now || !then)
        return now == then;
    return now->index == then->index && now->count == then->count &&
           same_text(now->plan, then->plan) && same_text(now->deal, then->deal);
}

bool resume_take_up(struct manifest *manifest, const struct manifest *earlier,
                    const struct plan *plan, const struct run_options *options, const char *folder,
                    struct error *error)
{
    /* Cases of another share would be taken up too, and be merged twice. */
    if (!is_same_share(manifest->shard, earlier->shard))
        return fail_input(error,
                          "'%s' holds another shard, or a run of other cases; resume with the same "
                          "config and flags, or leave out --resume",
                          folder);
    struct whole_plan whole;
    whole_plan_init(&whole, plan, options);
    borrowed_entries list = earlier_cases_list(earlier);
    /* What a shard's folder holds beside its share belongs to no shard. */
    if (manifest->shard)
        list.count = earlier->cases.count;
    take_up_cases(&manifest->cases, list, &whole, folder);
    free(list.items);
    if (!manifest->shard && covers(&manifest->cases, &whole))
        set_text(&manifest->run.filter, NULL);
    whole_plan_release(&whole);
    if (manifest->shard && !manifest->shard->batch)
        keep_text(&manifest->shard->batch, earlier->shard->batch);
    keep_text(&manifest->run.run_id, earlier->run.run_id);
    keep_text(&manifest->run.started, earlier->run.started);
    return true;
}
