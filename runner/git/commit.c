#include "runner/git/commit.h"

#include "base/file.h"
#include "base/progress.h"

#include <stdlib.h>

/* Otherwise other people's changes would lie between the two sides. */
static char *find_parting(const struct checkout *checkout, const char *revision, const char *tip)
{
    char *reference = git_ask(
        checkout->top,
        GIT_WORDS("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision),
        NULL);
    struct span name = span_of(reference ? reference : "");
    bool is_branch =
        span_starts_with(name, "refs/heads/") || span_starts_with(name, "refs/remotes/");
    char *base =
             is_branch ? git_ask(checkout->top, GIT_WORDS("merge-base", "HEAD", tip), NULL) : NULL,
         *head = base ? git_commit_of(checkout->top, "HEAD", &(struct error){0}) : NULL,
         *parting =
             head && strcmp(base, tip) != 0 && strcmp(base, head) != 0 ? xstrdup(base) : NULL;
    if (parting)
        progress_note("%s has newer commits that this branch lacks; comparing with %.12s, the "
                      "commit that this branch started from",
                      revision, parting);
    free(head);
    free(base);
    free(reference);
    return parting;
}

char *commit_named(const char *folder, const char *revision, struct error *error)
{
    struct error cause = {0};
    char *tip = git_commit_of(folder, revision, &cause);
    if (tip)
        return tip;
    char *clone = git_ask(folder, GIT_WORDS("rev-parse", "--git-dir"), NULL);
    if (cause.kind == ERROR_SYSTEM)
        fail_system(error, "%s", cause.message);
    else if (!clone)
        fail_input(error, "%s; commits can be compared only inside a git repository",
                   cause.message);
    else
        fail_input(error,
                   "this clone has no commit '%s'; check the name with 'git branch -a', or fetch "
                   "it: a CI's clone often has only one commit (on GitHub, set fetch-depth: 0)",
                   revision);
    free(clone);
    return NULL;
}

char *commit_find(const struct checkout *checkout, const char *revision, bool is_base,
                  struct error *error)
{
    char *tip = commit_named(checkout->top, revision, error),
         *parting = tip && is_base ? find_parting(checkout, revision, tip) : NULL;
    if (!parting)
        return tip;
    free(tip);
    return parting;
}

static void add_differences(json_t *differences, json_t *listing, const json_t *other)
{
    const char *name;
    json_t *entry;
    json_object_foreach (listing, name, entry) {
        if (!json_equal(entry, json_object_get(other, name)))
            json_object_set_new_nocheck(differences, name, json_true());
    }
}

bool commit_open(struct commit *commit, const struct checkout *checkout, const char *id,
                 struct error *error)
{
    *commit = (struct commit){.checkout = checkout,
                              .id = xstrdup(id),
                              .files = json_object(),
                              .differences = json_copy(checkout->edited)};
    string_list records = {0};
    git_list(checkout->top, GIT_WORDS("ls-tree", "-z", "-r", id), &records, error);
    for (size_t i = 0; i < records.count; i++) {
        struct span rest = span_of(records.items[i]), mode, kind, object;
        if (span_take_word(&rest, &mode) && span_take_word(&rest, &kind) &&
            span_take_word(&rest, &object) && span_take(&rest, "\t"))
            json_object_set_new_nocheck(
                commit->files, rest.data,
                json_sprintf("%.*s %.*s", SPAN_ARGS(mode), SPAN_ARGS(object)));
    }
    add_differences(commit->differences, commit->files, checkout->tracked);
    add_differences(commit->differences, checkout->tracked, commit->files);
    strings_release(&records);
    return !error->kind;
}

void commit_release(struct commit *commit)
{
    free(commit->id);
    json_decref(commit->files);
    json_decref(commit->differences);
    json_decref(commit->renames);
    *commit = (struct commit){0};
}

bool commit_has_same(const struct commit *commit, const char *name)
{
    const struct checkout *checkout = commit->checkout;
    const char *target = checkout_name_of(
        checkout, checkout_keep(checkout, path_resolved(checkout_path_of(checkout, name))));
    bool is_same =
        target && json_has(commit->files, target) && !json_has(commit->differences, target);
    /* Any link that has changed could be one on the way. */
    const char *other;
    json_t *value;
    bool is_linked = is_same && strcmp(target, name) != 0;
    json_object_foreach (is_linked ? commit->differences : NULL, other, value)
        is_same &= strcmp(other, name) != 0 &&
                   !span_starts_with(span_of(json_text(commit->files, other)), GIT_LINK_MODE) &&
                   path_within(other, name) == name;
    return is_same;
}

bool commit_lost(const struct commit *commit, const char *name)
{
    return json_has(commit->files, name) &&
           path_is_vacant(checkout_path_of(commit->checkout, name));
}

static void ask_for_renames(struct commit *commit)
{
    string_list records = {0};
    commit->renames = json_object();
    git_list(
        commit->checkout->top,
        GIT_WORDS("diff-index", "-z", "--name-status", "-M", "--diff-filter=R", commit->id, "--"),
        &records, &(struct error){0});
    for (size_t i = 0; i + 2 < records.count; i += 3)
        json_object_set_new_nocheck(commit->renames, records.items[i + 2],
                                    json_string_nocheck(records.items[i + 1]));
    strings_release(&records);
}

static bool are_akin(const char *one, const char *other)
{
    const char *suffix = strrchr(path_name(one), '.'), *others = strrchr(path_name(other), '.');
    size_t folder_length = (size_t)(path_name(one) - one);
    if (suffix || others)
        return suffix && others && strcmp(suffix, others) == 0;
    return path_name(other) == other + folder_length && strncmp(one, other, folder_length) == 0;
}

/* A model that is exported again shares no bytes with the old one, so git sees no rename. */
static const char *only_one_replaced(const struct commit *commit, const char *name)
{
    const char *other, *lost = NULL;
    size_t lost_count = 0, added_count = 0;
    json_t *value;
    json_object_foreach (commit->differences, other, value) {
        if (!are_akin(name, other))
            continue;
        added_count += !json_has(commit->files, other);
        if (commit_lost(commit, other)) {
            lost = other;
            lost_count++;
        }
    }
    return lost_count == 1 && added_count == 1 ? lost : name;
}

const char *commit_name_for(struct commit *commit, const char *name)
{
    if (json_has(commit->files, name) || !json_has(commit->differences, name))
        return name;
    if (!commit->renames)
        ask_for_renames(commit);
    return json_has(commit->renames, name) ? json_text(commit->renames, name)
                                           : only_one_replaced(commit, name);
}
