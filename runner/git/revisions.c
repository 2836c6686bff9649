#include "runner/git/revisions.h"

#include "base/file.h"
#include "runner/config/metrics.h"
#include "runner/config/sides.h"
#include "runner/git/commit_model.h"
#include "runner/git/entries.h"
#include "runner/git/placing.h"
#include "runner/runtimes/runtime.h"
#include "runner/runtimes/weights.h"
#include "runner/sources/sameness.h"

#include <stdlib.h>

struct revision {
    struct commit commit;
    struct entries entries;
    struct tree tree;
    struct lock lock;
};

/* Sweeps and phones repeat each question, and a branch must not move between two cases. */
struct resolver {
    struct plan *plan;
    struct checkout checkout;
    json_t *commits[SIDE_COUNT]; /* by revision */
    json_t *hashes;
    bool skips_unchanged; /* later, so that equal sides need no care here */
    VECTOR(struct revision *) revisions;
    struct error *error;
};

static struct revision *open_commit(struct resolver *resolver, const char *id)
{
    for (size_t i = 0; i < resolver->revisions.count; i++) {
        if (strcmp(resolver->revisions.items[i]->commit.id, id) == 0)
            return resolver->revisions.items[i];
    }
    struct revision *revision = xcalloc(1, sizeof *revision);
    *vector_push(&resolver->revisions) = revision;
    return commit_open(&revision->commit, &resolver->checkout, id, resolver->error) &&
                   entries_open(&revision->entries, &revision->commit, resolver->error)
               ? revision
               : NULL;
}

static struct revision *open_revision(struct resolver *resolver, const char *name, bool is_base)
{
    json_t *known = resolver->commits[is_base ? SIDE_OLD : SIDE_NEW];
    if (!resolver->checkout.top &&
        !checkout_open(&resolver->checkout, resolver->plan->config, resolver->error))
        return NULL;
    if (!json_has(known, name)) {
        char *id = commit_find(&resolver->checkout, name, is_base, resolver->error);
        json_object_set_new_nocheck(known, name, json_string(id));
        free(id);
    }
    return resolver->error->kind ? NULL : open_commit(resolver, json_text(known, name));
}

/* The keys that hold whatever the revision says: those from --set, and then those under against. */
static json_t *given_keys(const struct config *config, const struct plan_case *planned,
                          const json_t *entry, json_t *against)
{
    json_t *given = json_object(), *value;
    const char *key;
    json_object_foreach (planned->chosen, key, value)
        json_object_set_new(given, key,
                            config_repeat_overrides(config, value, json_object_get(entry, key)));
    json_object_update(given, against);
    json_object_del(given, "git");
    return given;
}

static void check_fits(const struct plan_case *planned, const json_t *side, struct error *mismatch)
{
    const struct runtime *then = runtime_of(side);
    bool is_app = json_has(side, "apk") || json_has(side, "package");
    if (then->runs_nothing != runtime_of(planned->benchmark)->runs_nothing ||
        (json_has(planned->benchmark, "rate") && !runtime_takes(then, "rate")) ||
        !side_gives_metrics(side, planned->benchmark) ||
        (is_app && !target_of(planned->target)->runs_apps))
        fail_input(mismatch,
                   "its runtime, %s, cannot be measured as this case is; add today's entry under a "
                   "new name, and remove the old one in a later change",
                   then->name);
}

/* A revision keeps its own size of a unit, as a voice has its own sample rate, but not its own
 * unit. */
static void count_output_as_today(const struct plan_case *planned, json_t *side)
{
    const json_t *todays = planned->sides[SIDE_NEW];
    if (sides_count_output_alike(todays, side))
        return;
    json_object_del(side, "per_output");
    json_copy_member(side, todays, "per_output");
}

/*
 * The side as the commit's config has it. NULL if it is new, or with a mismatch. `new_metrics` may
 * be NULL.
 */
static json_t *own_side(const struct config *config, struct entries *entries,
                        struct placing *placing, metric_list *new_metrics)
{
    json_t *entry = entries_choose(entries, placing->planned, placing->given, &placing->mismatch);
    if (!entry)
        return NULL;
    commit_model_find_config(placing->commit, entry);
    struct error cause = {0};
    json_t *given = given_keys(config, placing->planned, entry, (json_t *)placing->against),
           *side = sides_build_earlier(&entries->config, entry, config, given, &cause);
    if (side) {
        count_output_as_today(placing->planned, side);
        check_fits(placing->planned, side, &placing->mismatch);
    } else {
        fail_input(&placing->mismatch,
                   "its entry cannot be used (%s); set what it lacks under against", cause.message);
    }
    if (new_metrics)
        metrics_new_since(entry, &placing->planned->metrics, new_metrics);
    placing->folder = entries->config.folder;
    json_decref(given);
    json_decref(entry);
    return side;
}

static bool check_model_is_in_git(const struct placing *placing)
{
    const json_t *model = json_object_get(placing->side, "model");
    if (!model || json_has(placing->against, "model"))
        return true;
    if (!json_has(model, "path"))
        return fail_input(placing->error,
                          "that commit has no config to name its model, so the model "
                          "must be a path; give one, or commit the config");
    char *name = checkout_name_of(placing->commit->checkout, json_text(model, "path"));
    bool is_inside = name != NULL;
    free(name);
    return is_inside || fail_input(placing->error,
                                   "'%s' lies outside the config's repository; name a file in it, "
                                   "or commit the config",
                                   json_text(model, "path"));
}

static bool file_differs(const struct commit *commit, const char *name)
{
    return json_has(commit->files, name) && !commit_has_same(commit, name);
}

static bool model_differs(struct placing *placing, const json_t *side)
{
    const char *path = json_string_value(json_at(side, "model.path"));
    char *name = path ? checkout_name_of(placing->commit->checkout, path) : NULL;
    const char *then = name ? commit_name_for(placing->commit, name) : "";
    bool differs = file_differs(placing->commit, then);
    json_t *named = name && !differs ? placing->planned->list_weights(path) : NULL, *size;
    const char *location;
    json_object_foreach (named, location, size) {
        char *weights = xprintf("%.*s%s", (int)(path_name(then) - then), then, location);
        differs |= file_differs(placing->commit, weights);
        free(weights);
    }
    json_decref(named);
    free(name);
    return differs;
}

/*
 * A commit with no config can still be compared by its files. A config that is written for each
 * run, or a tag from before the config, would otherwise pass as new for ever.
 */
static json_t *todays_side(struct placing *placing, enum side which)
{
    const struct checkout *checkout = placing->commit->checkout;
    const json_t *written = placing->planned->sides[which];
    bool adds_config = checkout_tracks(checkout, checkout->config_name);
    if (which == SIDE_OLD && !json_has(placing->against, "model") &&
        (placing->config_name || (adds_config && !model_differs(placing, written))))
        return NULL;
    placing->is_todays = true;
    placing->side = json_deep_copy(written);
    if (!json_has(placing->against, "model") && which == SIDE_OLD)
        json_object_del(json_object_get(placing->side, "model"), "sha256");
    check_model_is_in_git(placing);
    return placing->side;
}

static void run_alone(struct plan_case *planned, const struct placing *placing)
{
    planned->side_count = 1;
    if (placing->mismatch.kind)
        json_set_format(planned->commits, "not_comparable", "commit %.12s cannot be compared: %s",
                        placing->commit->id, placing->mismatch.message);
    else
        json_set_flag(planned->commits, "new_benchmark", true);
}

/* With no config in the commit and nothing changed, there is only the machine's noise to compare.
 */
static bool is_first_run(struct resolver *resolver, struct plan_case *planned)
{
    json_t *known = json_object();
    struct error ignored = {0};
    bool is_same = weights_complete_case(planned, known, &ignored) &&
                   sameness_is_proven(planned, resolver->hashes);
    json_decref(known);
    return is_same;
}

static void take_side(struct resolver *resolver, struct plan_case *planned, enum side which,
                      struct placing *placing)
{
    bool is_placed = placing->side && !placing->mismatch.kind && !placing->lacks_file;
    if (is_placed) {
        /* The phones of a target share their sides. */
        json_decref(planned->sides[which]);
        planned->sides[which] = json_incref(placing->side);
        json_set_text(placing->side, "git", placing->commit->id);
    }
    if (which == SIDE_NEW && !is_placed)
        fail_input(resolver->error, "commit %.12s cannot be measured: %s", placing->commit->id,
                   placing->mismatch.kind
                       ? placing->mismatch.message
                       : "it lacks this benchmark's files; choose another revision");
    else if (!is_placed || (which == SIDE_OLD && placing->is_todays && !resolver->skips_unchanged &&
                            is_first_run(resolver, planned)))
        run_alone(planned, placing);
}

static void resolve_side(struct resolver *resolver, struct plan_case *planned, enum side which)
{
    json_t *against = which == SIDE_OLD ? json_object_get(planned->benchmark, "against") : NULL;
    struct revision *revision =
        open_revision(resolver, json_text(planned->sides[which], "git"), json_has(against, "git"));
    if (!revision)
        return;
    const struct config *config = resolver->plan->config;
    json_t *given = given_keys(config, planned, NULL, against);
    struct placing placing = {.commit = &revision->commit,
                              .config_name = revision->entries.name,
                              .tree = &revision->tree,
                              .lock = &revision->lock,
                              .planned = planned,
                              .folder = planned->folder,
                              .against = against,
                              .given = given,
                              .error = resolver->error};
    placing.side = own_side(config, &revision->entries, &placing,
                            which == SIDE_OLD ? &planned->new_metrics : NULL);
    if (!placing.side && !placing.mismatch.kind)
        placing.side = todays_side(&placing, which);
    if (which == SIDE_OLD)
        json_object_set(planned->commits, "old_waivers",
                        json_object_get(revision->entries.config.root, "waivers"));

    /* An entry that names a revision itself was measured with that one's files. */
    const char *pinned = placing.is_todays ? "" : json_text(placing.side, "git");
    if (*pinned && json_has(against, "git") &&
        (revision = open_revision(resolver, pinned, false))) {
        placing.commit = &revision->commit;
        placing.tree = &revision->tree;
        placing.lock = &revision->lock;
    }
    json_set_text(planned->commits, side_name(which), placing.commit->id);
    if (placing.side && !placing.mismatch.kind && !resolver->error->kind)
        placing_move_side(&placing);
    if (!resolver->error->kind)
        take_side(resolver, planned, which, &placing);
    json_decref(placing.side);
    json_decref(given);
}

static void release(struct resolver *resolver)
{
    for (size_t i = 0; i < resolver->revisions.count; i++) {
        struct revision *revision = resolver->revisions.items[i];
        *vector_push(&resolver->plan->locks) = revision->lock;
        tree_release(&revision->tree);
        entries_release(&revision->entries);
        commit_release(&revision->commit);
        free(revision);
    }
    free(resolver->revisions.items);
    checkout_release(&resolver->checkout);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        json_decref(resolver->commits[side]);
    json_decref(resolver->hashes);
}

bool revisions_resolve(struct plan *plan, bool skips_unchanged, struct error *error)
{
    struct resolver resolver = {.plan = plan,
                                .commits = {json_object(), json_object()},
                                .hashes = json_object(),
                                .skips_unchanged = skips_unchanged,
                                .error = error};
    for (size_t i = 0; i < plan->cases.count && !error->kind; i++) {
        struct plan_case *planned = &plan->cases.items[i];
        for (enum side side = 0; side < planned->side_count && !error->kind; side++) {
            const json_t *revision = json_object_get(planned->sides[side], "git");
            if (!revision)
                continue;
            planned->commits = planned->commits ? planned->commits : json_object();
            resolve_side(&resolver, planned, side);
            if (error->kind)
                config_blame(plan->config, revision, error);
        }
    }
    release(&resolver);
    return !error->kind;
}
