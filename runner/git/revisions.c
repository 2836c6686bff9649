#include "runner/git/revisions.h"

#include "base/file.h"
#include "base/progress.h"
#include "runner/config/metrics.h"
#include "runner/config/sides.h"
#include "runner/git/build_cache.h"
#include "runner/git/commit_model.h"
#include "runner/git/edits.h"
#include "runner/git/entries.h"
#include "runner/git/placing.h"
#include "runner/runtimes/runtime.h"
#include "runner/runtimes/weights.h"
#include "runner/sources/sameness.h"
#include "runner/sources/side_files.h"

#include <fnmatch.h>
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
    json_t *hashes, *builds;
    json_t *edits;        /* of the checkout; NULL until a build needs them */
    bool skips_unchanged; /* later, so that equal sides need no care here */
    VECTOR(struct revision *) revisions;
    struct error *error;
};

static void free_revision(struct revision *revision)
{
    tree_release(&revision->tree);
    entries_release(&revision->entries);
    commit_release(&revision->commit);
    free(revision);
}

static struct revision *open_commit(struct resolver *resolver, const char *id)
{
    for (size_t i = 0; i < resolver->revisions.count; i++) {
        if (strcmp(resolver->revisions.items[i]->commit.id, id) == 0)
            return resolver->revisions.items[i];
    }
    struct revision *revision = xcalloc(1, sizeof *revision);
    if (commit_open(&revision->commit, &resolver->checkout, id, resolver->error) &&
        entries_open(&revision->entries, &revision->commit, resolver->error))
        return *vector_push(&resolver->revisions) = revision;
    free_revision(revision);
    return NULL;
}

static struct revision *open_revision(struct resolver *resolver, const char *name, bool is_base)
{
    json_t *known = resolver->commits[is_base ? SIDE_OLD : SIDE_NEW];
    if (!resolver->checkout.top &&
        !checkout_open(&resolver->checkout, resolver->plan->config, resolver->error)) {
        checkout_release(&resolver->checkout);
        return NULL;
    }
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
                   "in that commit the benchmark uses the runtime %s, which does not support "
                   "today's settings or target; add today's benchmark under a new name, and remove "
                   "the old one in a later pull request",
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
                   "that commit's settings for this benchmark cannot be used (%s); override them "
                   "under against",
                   cause.message);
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
        return fail_input(
            placing->error,
            "that commit has no config to name its model, so the model must be a path in the "
            "repository and not a url; give a path, or commit the config");
    return checkout_name_of(placing->commit->checkout, json_text(model, "path")) ||
           fail_input(placing->error,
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
    const char *name = checkout_name_of(placing->commit->checkout, path);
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
    bool is_same = weights_complete_case(planned, known, &(struct error){0}) &&
                   sameness_is_proven(planned, resolver->hashes);
    json_decref(known);
    return is_same;
}

static bool check_usable(const struct placing *placing, struct error *error)
{
    if (placing->is_built && placing->mismatch.kind)
        return fail_system(error, "%s", placing->mismatch.message);
    return (placing->side && !placing->mismatch.kind && !placing->lacks_file) ||
           fail_input(error, "commit %.12s cannot be measured: %s", placing->commit->id,
                      placing->mismatch.kind
                          ? placing->mismatch.message
                          : "that commit lacks this benchmark's files; choose another revision");
}

static void take_side(struct resolver *resolver, struct plan_case *planned, enum side which,
                      struct placing *placing)
{
    /* A side that does not build is an error, whichever it is. */
    bool is_needed = which == SIDE_NEW || placing->is_built,
         is_placed = check_usable(placing, is_needed ? resolver->error : &(struct error){0});
    if (is_placed) {
        /* The phones of a target share their sides. */
        json_decref(planned->sides[which]);
        planned->sides[which] = json_incref(placing->side);
        json_set_text(placing->side, "git", placing->commit->id);
    }
    if (!is_needed &&
        (!is_placed || (placing->is_todays && !resolver->skips_unchanged &&
                        !json_has(placing->side, "build") && is_first_run(resolver, planned))))
        run_alone(planned, placing);
}

static void place_in(struct placing *placing, struct revision *revision)
{
    placing->commit = &revision->commit;
    placing->tree = &revision->tree;
    placing->lock = &revision->lock;
}

static struct placing start_placing(struct resolver *resolver, struct revision *revision,
                                    const struct plan_case *planned, json_t *against)
{
    struct placing placing = {.config_name = revision->entries.name,
                              .plan = resolver->plan,
                              .builds = resolver->builds,
                              .planned = planned,
                              .folder = planned->folder,
                              .against = against,
                              .given = given_keys(resolver->plan->config, planned, NULL, against),
                              .error = resolver->error};
    place_in(&placing, revision);
    return placing;
}

static void end_placing(struct placing *placing)
{
    json_decref(placing->side);
    json_decref((json_t *)placing->given);
}

/* An entry from before `build` was written needs it all the same, unless git holds its files. */
static void borrow_build(struct placing *placing)
{
    const json_t *todays = placing->planned->chosen;
    if (!placing->side || json_has(placing->side, "build") || !json_has(todays, "build"))
        return;
    json_t *paths = side_files(placing->side, NULL);
    bool needs_it =
        json_equal(json_object_get(placing->side, "command"), json_object_get(todays, "command"));
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *name = checkout_name_of(placing->commit->checkout, json_text_at(paths, i));
        needs_it |= name && !json_has(placing->commit->files, name) &&
                    !listing_has_submodule_above(placing->commit->files, name);
    }
    if (needs_it)
        json_object_set_new(placing->side, "build", json_deep_copy(json_at(todays, "build")));
    json_decref(paths);
}

static void choose_side(struct resolver *resolver, struct revision *revision,
                        struct placing *placing, enum side which, metric_list *new_metrics)
{
    placing->side = own_side(resolver->plan->config, &revision->entries, placing, new_metrics);
    if (!placing->side && !placing->mismatch.kind)
        placing->side = todays_side(placing, which);
    borrow_build(placing);
}

static void place(struct placing *placing, json_t *edits)
{
    if (!placing->side || placing->mismatch.kind || placing->error->kind)
        return;
    if (!json_has(placing->side, "build"))
        placing_move_side(placing);
    else if (!placing->plan->is_dry)
        placing_build_side(placing, edits);
}

static void resolve_side(struct resolver *resolver, struct plan_case *planned, enum side which)
{
    json_t *against = which == SIDE_OLD ? json_object_get(planned->benchmark, "against") : NULL;
    struct revision *revision =
        open_revision(resolver, json_text(planned->sides[which], "git"), json_has(against, "git"));
    if (!revision)
        return;
    planned->commits = planned->commits ? planned->commits : json_object();
    struct placing placing = start_placing(resolver, revision, planned, against);
    choose_side(resolver, revision, &placing, which,
                which == SIDE_OLD ? &planned->new_metrics : NULL);
    if (which == SIDE_OLD)
        json_object_set(planned->commits, "old_waivers",
                        json_object_get(revision->entries.config.root, "waivers"));

    /* An entry that names a revision itself was measured with that one's files. */
    const char *pinned = placing.is_todays ? "" : json_text(placing.side, "git");
    if (*pinned && json_has(against, "git") && (revision = open_revision(resolver, pinned, false)))
        place_in(&placing, revision);
    json_set_text(planned->commits, side_name(which), placing.commit->id);
    place(&placing, NULL);
    if (!resolver->error->kind)
        take_side(resolver, planned, which, &placing);
    end_placing(&placing);
}

/* The checkout too is built in a clean copy, so that nothing stale in it can be measured. */
static void build_checkout(struct resolver *resolver, struct plan_case *planned, enum side which)
{
    struct revision *head = open_revision(resolver, "HEAD", false);
    if (!head)
        return;
    if (!resolver->edits)
        resolver->edits = edits_list(&head->commit, resolver->error);
    struct placing placing = start_placing(
        resolver, head, planned, which == SIDE_OLD ? json_at(planned->benchmark, "against") : NULL);
    json_object_clear((json_t *)placing.given);
    placing.side = json_deep_copy(planned->sides[which]);
    place(&placing, resolver->edits);
    if (placing.is_built && check_usable(&placing, resolver->error)) {
        json_decref(planned->sides[which]);
        planned->sides[which] = json_incref(placing.side);
    }
    end_placing(&placing);
}

struct resolver *revisions_open(struct plan *plan)
{
    struct resolver *resolver = xmalloc(sizeof *resolver);
    *resolver = (struct resolver){.plan = plan,
                                  .commits = {json_object(), json_object()},
                                  .hashes = json_object(),
                                  .builds = json_object()};
    return resolver;
}

static void close_revisions(struct resolver *resolver, bool keeps_trees)
{
    for (size_t i = 0; i < resolver->revisions.count; i++) {
        struct revision *revision = resolver->revisions.items[i];
        if (keeps_trees)
            *vector_push(&resolver->plan->locks) = revision->lock;
        else
            lock_release(&revision->lock);
        free_revision(revision);
    }
    resolver->revisions.count = 0;
}

void revisions_close(struct resolver *resolver)
{
    close_revisions(resolver, true);
    free(resolver->revisions.items);
    checkout_release(&resolver->checkout);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        json_decref(resolver->commits[side]);
    json_decref(resolver->hashes);
    json_decref(resolver->builds);
    json_decref(resolver->edits);
    free(resolver);
}

static void resolve_case(struct resolver *resolver, struct plan_case *planned)
{
    for (enum side side = 0; side < planned->side_count && !resolver->error->kind; side++) {
        json_t *written = json_incref(planned->sides[side]), *revision = json_at(written, "git"),
               *build = json_at(written, "build");
        if (revision)
            resolve_side(resolver, planned, side);
        else if (build)
            build_checkout(resolver, planned, side);
        if (resolver->error->kind)
            config_blame(resolver->plan->config, revision ? revision : build, resolver->error);
        json_decref(written);
    }
}

bool revisions_resolve(struct plan *plan, bool skips_unchanged, struct error *error)
{
    struct resolver *resolver = revisions_open(plan);
    resolver->skips_unchanged = skips_unchanged;
    resolver->error = error;
    build_cache_sweep(error);
    for (size_t i = 0; i < plan->cases.count && !error->kind; i++) {
        if (!plan->cases.items[i].commits)
            resolve_case(resolver, &plan->cases.items[i]);
    }
    revisions_close(resolver);
    return !error->kind;
}

/*
 * Choose a commit's side as if it were the new one. `written` is a shallow copy of the case, and
 * gets the config's own side, which the caller releases.
 */
static struct placing choose_alone(struct resolver *resolver, struct revision *revision,
                                   struct plan_case *written, metric_list *new_metrics)
{
    json_t *chosen = json_copy(written->chosen);
    json_object_del(chosen, "against");
    written->side_count = 0;
    sides_build(resolver->plan->config, chosen, written, resolver->error);
    json_decref(chosen);
    struct placing placing = start_placing(resolver, revision, written, NULL);
    choose_side(resolver, revision, &placing, SIDE_NEW, new_metrics);
    if (placing.is_todays && json_at(placing.side, "model.path"))
        json_object_del(json_object_get(placing.side, "model"), "sha256");
    return placing;
}

json_t *revisions_side(struct resolver *resolver, const struct plan_case *planned,
                       const char *commit, metric_list *new_metrics, struct error *unusable,
                       struct error *error)
{
    resolver->error = error;
    struct revision *revision = open_revision(resolver, commit, false);
    if (!revision)
        return NULL;
    struct plan_case written = *planned;
    struct placing placing = choose_alone(resolver, revision, &written, new_metrics);
    place(&placing, NULL);
    json_t *side =
        !error->kind && check_usable(&placing, unusable) ? json_incref(placing.side) : NULL;
    if (side)
        json_set_text(side, "git", revision->commit.id);
    end_placing(&placing);
    json_decref(written.sides[SIDE_NEW]);
    return side;
}

static bool lists_packages(const char *name)
{
    static const char *const patterns[] = {
        "*requirements*.txt", "*requirements*.in", "*constraints*.txt", "*environment*.y*ml",
        "*pyproject.toml",    "*setup.py",         "*setup.cfg",        "*uv.lock",
        "*poetry.lock",       "*pdm.lock",         "*pixi.lock",        "*Pipfile*",
        "*conda-lock.y*ml",   "*package.json",     "*-lock.json",       "*yarn.lock",
        "*pnpm-lock.yaml",    "*Dockerfile*",      "*.python-version"};
    bool lists = false;
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        lists |= fnmatch(patterns[i], name, 0) == 0;
    return lists;
}

static bool mentions(const json_t *words, const char *name)
{
    bool does = false;
    for (size_t i = 0; i < json_array_size(words); i++)
        does |= strstr(json_text_at(words, i), path_name(name)) != NULL;
    return does;
}

const char *revisions_changed_packages(struct resolver *resolver, const json_t *side,
                                       const struct plan_case *planned)
{
    const struct commit *commit = &open_commit(resolver, json_text(side, "git"))->commit;
    const char *name;
    json_t *value;
    json_object_foreach (json_has(side, "command") ? commit->differences : NULL, name, value) {
        if (lists_packages(name) &&
            (json_has(commit->files, name) || checkout_tracks(commit->checkout, name)) &&
            !mentions(json_at(side, "command"), name) &&
            !mentions(json_at(planned->chosen, "build.command"), name))
            return name;
    }
    return NULL;
}

bool revisions_take(struct plan *plan, struct plan_case *planned,
                    const char *const commits[SIDE_COUNT], struct error unusable[SIDE_COUNT],
                    struct error *error)
{
    struct resolver *resolver = revisions_open(plan);
    bool is_taken = build_cache_sweep(error);
    json_decref(planned->commits);
    planned->commits = json_object();
    for (enum side which = 0; which < SIDE_COUNT && is_taken; which++) {
        json_t *side = revisions_side(resolver, planned, commits[which],
                                      which == SIDE_OLD ? &planned->new_metrics : NULL,
                                      &unusable[which], error);
        if (!(is_taken = side != NULL))
            break;
        json_decref(planned->sides[which]);
        planned->sides[which] = side;
        planned->side_count = which + 1;
        json_set_text(planned->commits, side_name(which), json_text(side, "git"));
    }
    revisions_close(resolver);
    return is_taken;
}

/* Code may load any file, and a build may read any, but a manual counts only if it is named. */
static void add_listing(struct buffer *out, const struct placing *placing)
{
    char *side = xstrdup(buffer_text(out));
    const char *name;
    json_t *entry;
    json_object_foreach (placing->commit->files, name, entry) {
        bool is_page =
            span_ends_with(span_of(name), ".md") || span_ends_with(span_of(name), ".rst");
        if (!checkout_is_perfgates(placing->commit->checkout, name) &&
            (!is_page || strstr(side, path_name(name))))
            buffer_printf(out, "%s %s\n", json_string_value(entry), name);
    }
    free(side);
}

/* A copy's path tells its content, and its weights', unless it lies in a tree. */
static struct sha256 digest_of_workload(struct placing *placing)
{
    bool may_use_all = json_has(placing->side, "build") || side_brings_code(placing->side);
    struct buffer text = {0};
    if (!may_use_all)
        place(placing, NULL);
    if (check_usable(placing, &(struct error){0}))
        json_add_document(&text, placing->side);
    else
        buffer_add_text(&text, placing->commit->id);
    if (may_use_all || placing->tree->top)
        add_listing(&text, placing);
    struct sha256 digest = sha256_of(buffer_span(&text));
    buffer_release(&text);
    return digest;
}

bool revisions_tell_apart(struct plan *plan, const struct plan_case *planned, commit_range *range,
                          struct error *error)
{
    struct resolver *resolver = revisions_open(plan);
    resolver->error = error;
    for (size_t i = 0; i < range->count && !error->kind; i++) {
        progress_status("reading commit %zu of %zu", i + 1, range->count);
        struct revision *revision = open_revision(resolver, range->items[i].id, false);
        if (!revision)
            break;
        struct plan_case written = *planned;
        struct placing placing = choose_alone(resolver, revision, &written, NULL);
        range->items[i].workload = digest_of_workload(&placing);
        end_placing(&placing);
        json_decref(written.sides[SIDE_NEW]);
        close_revisions(resolver, false);
    }
    revisions_close(resolver);
    return !error->kind;
}
