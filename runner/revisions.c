#include "runner/revisions.h"

#include "base/git.h"
#include "base/progress.h"
#include "base/sha256.h"
#include "runner/git_files.h"
#include "runner/runtimes/runtime.h"

#include <stdlib.h>

/* Sweeps and phones repeat each question, and a branch must not move between two cases. */
struct resolver {
    const struct config *config;
    json_t *commits; /* by revision */
    json_t *copies;  /* by commit and path; "" for a file that came later */
};

static const char *find_commit(const struct resolver *resolver, const char *revision,
                               struct error *error)
{
    if (json_has(resolver->commits, revision))
        return json_text(resolver->commits, revision);
    const char *folder = resolver->config->folder, *const check[] = {"rev-parse", "--git-dir",
                                                                     NULL};
    struct error cause = {0};
    char *repository = git_run((struct git_call){.folder = folder, .arguments = check}, &cause),
         *commit = repository ? git_commit_of(folder, revision, &cause) : NULL;
    if (commit)
        json_object_set_new_nocheck(resolver->commits, revision, json_string_nocheck(commit));
    else if (cause.kind == ERROR_SYSTEM)
        *error = cause;
    else if (!repository)
        fail_input(error, "%s; keep the config in a clone that git will read", cause.message);
    else
        fail_input(
            error,
            "this clone has no commit '%s'; fetch it, since a CI's clone often has only its own",
            revision);
    free(repository);
    free(commit);
    return error->kind ? NULL : json_text(resolver->commits, revision);
}

static const char *find_copy(const struct resolver *resolver, const char *commit, const char *path,
                             struct error *error)
{
    json_t *of_commit = json_member_object(resolver->copies, commit);
    if (!json_has(of_commit, path)) {
        char *copy = git_file_fetch(resolver->config->folder, commit, path, error);
        if (!copy && !error->kind)
            progress_note("%s is newer than the commit %.12s", path, commit);
        json_object_set_new_nocheck(of_commit, path, json_string_nocheck(copy ? copy : ""));
        free(copy);
    }
    return error->kind ? NULL : json_text(of_commit, path);
}

/* Each string in a model that is a local path: its own file, and those that go with it. */
static void list_paths(json_t *value, json_t *paths)
{
    const char *key;
    json_t *member;
    if (json_is_string(value) && *json_string_value(value) == '/')
        json_array_append(paths, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        list_paths(json_array_get(value, i), paths);
    json_object_foreach (value, key, member)
        list_paths(member, paths);
}

/* The same with the commit's copies for paths, and without the files that came later. Or NULL. */
static json_t *as_committed(const struct resolver *resolver, const char *commit, json_t *value,
                            struct error *error)
{
    if (json_is_string(value) && *json_string_value(value) == '/') {
        const char *copy = find_copy(resolver, commit, json_string_value(value), error);
        return copy && *copy ? json_string_nocheck(copy) : NULL;
    }
    json_t *committed = json_is_array(value)    ? json_array()
                        : json_is_object(value) ? json_object()
                                                : json_incref(value),
           *member;
    const char *key;
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(committed,
                              as_committed(resolver, commit, json_array_get(value, i), error));
    json_object_foreach (value, key, member)
        json_object_set_new(committed, key, as_committed(resolver, commit, member, error));
    return committed;
}

static void run_alone(struct plan_case *planned)
{
    planned->side_count = 1;
    /* A gate that is set and has nothing to compare with is inconclusive. */
    if (!json_has(planned->gates, "latency"))
        json_member_object(planned->gates, "latency");
}

static bool replace_model(struct plan_case *planned, enum side side, json_t *model,
                          struct error *error)
{
    /* The phones of a target share their sides. */
    json_t *own = json_copy(planned->sides[side]), *paths = json_array();
    json_object_set(own, "model", model);
    json_decref(planned->sides[side]);
    planned->sides[side] = own;
    list_paths(model, paths);
    bool gathered = git_files_gather(paths, error);
    json_decref(paths);
    return gathered;
}

static bool resolve_side(const struct resolver *resolver, struct plan_case *planned, enum side side,
                         struct error *error)
{
    json_t *written = json_object_get(planned->sides[side], "model");
    if (!json_has(written, "path"))
        return fail_input(error, "git takes the model from a revision, so the model must be a "
                                 "path; give one, or remove git");
    const char *commit = find_commit(resolver, json_text(planned->sides[side], "git"), error);
    if (!commit)
        return false;
    planned->commits = planned->commits ? planned->commits : json_object();
    json_set_text(planned->commits, side_name(side), commit);

    json_t *model = as_committed(resolver, commit, written, error);
    bool is_inherited = side == SIDE_OLD && !json_at(planned->benchmark, "against.model");
    if (is_inherited)
        json_object_del(model, "sha256");
    if (!error->kind && json_has(model, "path"))
        replace_model(planned, side, model, error);
    else if (is_inherited)
        run_alone(planned);
    else
        fail_input(error, "that commit has no '%s'; choose another revision or model",
                   json_text(written, "path"));
    json_decref(model);
    return !error->kind;
}

bool revisions_resolve(struct plan *plan, struct error *error)
{
    const struct resolver resolver = {plan->config, json_object(), json_object()};
    for (size_t i = 0; i < plan->cases.count && !error->kind; i++) {
        struct plan_case *planned = &plan->cases.items[i];
        for (enum side side = 0; side < planned->side_count && !error->kind; side++) {
            const json_t *revision = json_object_get(planned->sides[side], "git");
            if (revision && !resolve_side(&resolver, planned, side, error))
                config_blame(plan->config, revision, error);
        }
    }
    json_decref(resolver.commits);
    json_decref(resolver.copies);
    return !error->kind;
}

/* The hashes of its files. `known` spares reading one twice. */
static json_t *content_of(json_t *model, json_t *known)
{
    json_t *paths = json_array(), *hashes = json_array();
    if (json_has(model, "url"))
        json_array_append(hashes, json_object_get(model, "sha256"));
    list_paths(model, paths);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_text_at(paths, i);
        struct sha256 digest;
        if (!json_has(known, path))
            json_object_set_new_nocheck(
                known, path,
                json_string_nocheck(sha256_of_file(path, &digest, &(struct error){0}) ? digest.hex
                                                                                      : path));
        json_array_append(hashes, json_object_get(known, path));
    }
    json_decref(paths);
    return hashes;
}

/* Only models go by content: two equal programs or libraries may load different neighbours. */
static bool is_unchanged(const struct plan_case *planned, json_t *known)
{
    json_t *sides[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        sides[side] = json_copy(planned->sides[side]);
        json_object_set_new(sides[side], "model",
                            content_of(json_object_get(sides[side], "model"), known));
        json_object_del(sides[side], "git");
    }
    bool is_same = json_equal(sides[SIDE_NEW], sides[SIDE_OLD]);
    json_decref(sides[SIDE_NEW]);
    json_decref(sides[SIDE_OLD]);
    return is_same;
}

static bool needs_steady_figures(const json_t *gates)
{
    static const char *const noisy[] = {"latency", "tail_latency", "first_inference", "init",
                                        "peak_memory"};
    bool has_budget = false;
    for (size_t i = 0; i < COUNT_OF(noisy); i++)
        has_budget |= json_has(json_object_get(gates, noisy[i]), "budget");
    return has_budget;
}

void revisions_skip_unchanged(struct plan *plan)
{
    /* No second launch fits in this. */
    const int64_t one_launch_ns = 1000000;
    json_t *known = json_object();
    for (size_t i = 0; i < plan->cases.count; i++) {
        struct plan_case *planned = &plan->cases.items[i];
        planned->is_unchanged = planned->side_count == SIDE_COUNT &&
                                !runtime_of(planned->sides[SIDE_NEW])->runs_nothing &&
                                is_unchanged(planned, known);
        if (!planned->is_unchanged)
            continue;
        planned->side_count = 1;
        if (!needs_steady_figures(planned->gates))
            planned->max_time_ns = one_launch_ns;
    }
    json_decref(known);
}
