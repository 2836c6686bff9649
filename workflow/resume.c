#include "cli/resume.h"

#include "base/file.h"
#include "cli/earlier_cases.h"
#include "cli/planning.h"
#include "runner/case_digest.h"
#include "runner/runner.h"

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
static char *kind_of(const json_t *entry)
{
    return xprintf("%s\n%s\n%s", json_text(entry, "benchmark"), json_text(entry, "target"),
                   json_text(entry, "settings"));
}

/* A phone's id changes with the phones beside it, so its serial tells. */
static char *identity_of(const json_t *entry)
{
    if (!json_has(entry, "serial"))
        return xstrdup(json_text(entry, "id"));
    return xprintf("%s\n%s\n%s\n%s", json_text(entry, "benchmark"), json_text(entry, "target"),
                   json_text(entry, "serial"), json_text(entry, "settings"));
}

/* The rest of an entry says how the case is measured now. */
static void keep_names(json_t *entry, const json_t *earlier)
{
    static const char *const names[] = {"id", "title", "device", "folder", "repeat"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_copy_member(entry, earlier, names[i]);
}

/* A shard's share is the same or refused, so it has no case outside its filter. */
static void whole_plan_init(struct whole_plan *whole, const struct plan *plan,
                            const struct arguments *arguments)
{
    *whole = (struct whole_plan){.plan = plan, .positions = json_object()};
    if (arguments_flag(arguments, "filter") && !plan->split) {
        struct arguments unfiltered = {.command = arguments->command, .words = arguments->words};
        for (size_t i = 0; i < arguments->flags.count; i++) {
            if (strcmp(arguments->flags.items[i].name, "filter") != 0)
                *vector_push(&unfiltered.flags) = arguments->flags.items[i];
        }
        planning_load(&unfiltered, &whole->own_config, &whole->own_plan, &whole->error);
        whole->plan = &whole->own_plan;
        free(unfiltered.flags.items);
    }
    for (size_t i = 0; !whole->error.kind && i < whole->plan->cases.count; i++) {
        json_t *entry = runner_describe_case(&whole->plan->cases.items[i]);
        char *names[] = {identity_of(entry), kind_of(entry)};
        for (size_t j = 0; j < COUNT_OF(names); j++) {
            json_set_whole(whole->positions, names[j], (double)i);
            free(names[j]);
        }
        json_decref(entry);
    }
}

static void whole_plan_release(struct whole_plan *whole)
{
    plan_release(&whole->own_plan);
    config_release(&whole->own_config);
    json_decref(whole->positions);
}

/* For a phone that is away, the same case on another phone. NULL if the config has none. */
static const struct plan_case *planned_today(const struct whole_plan *whole, const json_t *entry)
{
    char *identity = identity_of(entry), *kind = kind_of(entry);
    const json_t *position =
        json_object_get(whole->positions, json_has(whole->positions, identity) ? identity : kind);
    free(identity);
    free(kind);
    return position ? &whole->plan->cases.items[json_integer_value(position)] : NULL;
}

/* One that never finished is an error already, in words of its own. */
static bool is_outdated(const struct plan_case *planned, const char *folder, const json_t *entry)
{
    char *case_folder = path_join(folder, json_text(entry, "folder")),
         *path = path_join(case_folder, "case.json");
    json_t *record = json_read_file(path, &(struct error){0});
    bool is_outdated = record && !json_has(record, "error") && !case_is_done(planned, case_folder);
    json_decref(record);
    free(path);
    free(case_folder);
    return is_outdated;
}

static void carry_over(json_t *cases, const json_t *earlier, const struct whole_plan *whole,
                       const char *folder)
{
    const struct plan_case *planned = planned_today(whole, earlier);
    if (!planned && !whole->error.kind)
        return;
    json_t *entry = json_deep_copy(earlier);
    json_object_del(entry, "error");
    if (whole->error.kind)
        json_set_format(entry, "error", "not kept, since it cannot be checked: %s",
                        whole->error.message);
    else if (is_outdated(planned, folder, entry))
        json_set_format(entry, "error",
                        "not kept: its settings or files changed after it was measured; run "
                        "--resume again%s with no --filter",
                        json_has(entry, "serial") ? " with its phone attached and" : "");
    json_array_append_new(cases, entry);
}

static void take_up_cases(json_t *cases, const json_t *earlier_cases,
                          const struct whole_plan *whole, const char *folder)
{
    json_t *positions = json_object(), *has_phones = json_object(), *entry;
    size_t i;
    json_array_foreach (cases, i, entry) {
        char *identity = identity_of(entry);
        json_set_whole(positions, identity, (double)i);
        json_set_flag(has_phones, json_text(entry, "target"), json_has(entry, "serial"));
        free(identity);
    }
    json_array_foreach (earlier_cases, i, entry) {
        char *identity = identity_of(entry);
        bool stood_for_no_phone =
            !json_has(entry, "serial") && json_flag(has_phones, json_text(entry, "target"));
        bool was_nameless = json_text_is(entry, "device", json_text(entry, "serial"));
        if (!json_has(positions, identity) && !stood_for_no_phone)
            carry_over(cases, entry, whole, folder);
        else if (json_has(positions, identity) && !was_nameless)
            keep_names(json_array_get(cases, (size_t)json_number(positions, identity)), entry);
        free(identity);
    }
    json_decref(positions);
    json_decref(has_phones);
}

static bool covers(const json_t *cases, const struct whole_plan *whole)
{
    json_t *taken = json_object();
    for (size_t i = 0; i < json_array_size(cases); i++) {
        char *identity = identity_of(json_array_get(cases, i));
        if (json_has(whole->positions, identity))
            json_set_flag(taken, identity, true);
        free(identity);
    }
    bool has_all = !whole->error.kind && json_object_size(taken) == whole->plan->cases.count;
    json_decref(taken);
    return has_all;
}

/* Cases of another share would be taken up too, and be merged twice. */
static bool check_same_share(const char *folder, const json_t *manifest, const json_t *earlier,
                             struct error *error)
{
    static const char *const paths[] = {"shard.index", "shard.count", "shard.plan", "shard.deal"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const json_t *now = json_at(manifest, paths[i]), *then = json_at(earlier, paths[i]);
        if (now != then && !json_equal(now, then))
            return fail_input(error,
                              "'%s' holds another shard or another plan; resume with the same "
                              "config and flags, or leave out --resume",
                              folder);
    }
    return true;
}

bool resume_take_up(json_t *manifest, const json_t *earlier, const struct plan *plan,
                    const struct out_folder *out, struct error *error)
{
    if (!check_same_share(out->path, manifest, earlier, error))
        return false;
    struct whole_plan whole;
    whole_plan_init(&whole, plan, out->arguments);
    json_t *cases = json_object_get(manifest, "cases");
    /* What a shard's folder holds beside its share belongs to no shard. */
    json_t *list =
        plan->split ? json_incref(json_object_get(earlier, "cases")) : earlier_cases_list(earlier);
    take_up_cases(cases, list, &whole, out->path);
    json_decref(list);
    if (!plan->split && covers(cases, &whole))
        json_object_del(manifest, "filter");
    whole_plan_release(&whole);
    if (!json_at(manifest, "shard.batch"))
        json_copy_member(json_object_get(manifest, "shard"), json_object_get(earlier, "shard"),
                         "batch");
    json_copy_member(manifest, earlier, "run_id");
    json_copy_member(manifest, earlier, "started");
    return true;
}
