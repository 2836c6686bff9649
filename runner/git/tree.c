#include "runner/git/tree.h"

#include "base/file.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "base/sha256.h"
#include "runner/git/copies.h"
#include "runner/home.h"
#include "runner/sources/code_files.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* One repository's share of the tree: the top, or a submodule. */
struct part {
    const char *clone; /* the user's checkout of it */
    const char *commit;
    const char *folder;
    const char *slot; /* keeps the index */
};

/* Hosts may share a home and not its locks, so each has folders of its own. */
static char *claim_slot(const char *clone, struct lock *lock, struct error *error)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    char *cache = home_cache_folder(), *owner = xprintf("%s:%s", host, clone), *real = NULL;
    for (size_t number = 1; !lock->is_held && !error->kind; number++) {
        struct error busy = {0};
        char *slot =
            xprintf("%s/git/trees/%.12s-%zu", cache, sha256_of(span_of(owner)).hex, number);
        if (folder_create(slot, error) && lock_folder(lock, slot, &busy) &&
            !(real = path_resolved(slot)))
            fail_to_write(slot, errno, error);
        if (busy.kind == ERROR_SYSTEM)
            fail_system(error, "%s", busy.message);
        free(slot);
    }
    free(owner);
    free(cache);
    return real;
}

/* The clone lends its objects. With an index of our own, nothing in it is written. */
static bool write_files(const struct part *part, struct error *error)
{
    char *store =
        git_run((struct git_call){.folder = part->clone,
                                  .arguments = GIT_WORDS("rev-parse", "--absolute-git-dir")},
                error);
    char *index = xprintf("%s/%.12s.index", part->slot, sha256_of(span_of(part->folder)).hex),
         *stale_lock = xprintf("%s.lock", index);
    unlink(stale_lock);
#define IN_TREE(...)                                                                             \
    (struct git_call)                                                                            \
    {                                                                                            \
        .folder = part->folder, .index = index,                                                  \
        .arguments = GIT_WORDS("--git-dir", store, "--work-tree", part->folder, "-c",            \
                               "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c",   \
                               "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", \
                               "core.ignoreStat=false", "-c", "core.checkStat=default", "-c",    \
                               "core.trustctime=true", "-c", "filter.lfs.process=", "-c",        \
                               "filter.lfs.smudge=", "-c", "filter.lfs.clean=", "-c",            \
                               "filter.lfs.required=false", __VA_ARGS__)                         \
    }
    const struct git_call fill = IN_TREE("read-tree", "--reset", "-u", "--no-recurse-submodules",
                                         part->commit),
                          clean = IN_TREE("clean", "-ffdxq");
    if (store && folder_create(part->folder, error))
        free(git_run(fill, error));
    if (!error->kind)
        free(git_run(clean, error));
    free(stale_lock);
    free(index);
    free(store);
    return !error->kind;
}

static bool fill_part(const struct part *part, struct error *error);

/* One that the user has not checked out is of no use to the workload. */
static void fill_submodule(const struct part *parent, struct span commit, const char *name,
                           struct error *error)
{
    char *clone = path_join(parent->clone, name), *mark = path_join(clone, ".git"),
         *folder = path_join(parent->folder, name), *id = xstrndup(commit.data, commit.length);
    struct error cause = {0};
    if (path_is_vacant(mark))
        folder_remove(folder);
    else if (!fill_part(&(struct part){clone, id, folder, parent->slot}, &cause))
        fail_system(error, "cannot copy the submodule '%s' at %.12s (%s); run 'git fetch' in it",
                    name, id, cause.message);
    free(id);
    free(folder);
    free(mark);
    free(clone);
}

/* A file that the user left as a pointer may be large, and is of no use either. */
static void fill_from_lfs(const struct part *part, const char *name, struct error *error)
{
    char *path = path_join(part->folder, name), *todays = path_join(part->clone, name);
    if (lfs_is_pointer(path) && !lfs_is_pointer(todays))
        lfs_replace_pointer(part->clone, path, error);
    free(todays);
    free(path);
}

static bool fill_part(const struct part *part, struct error *error)
{
    string_list records = {0};
    if (write_files(part, error))
        git_list(part->clone, GIT_WORDS("ls-tree", "-z", "-r", part->commit), &records, error);
    for (size_t i = 0; i < records.count && !error->kind; i++) {
        struct span rest = span_of(records.items[i]), mode, kind, object;
        if (!span_take_word(&rest, &mode) || !span_take_word(&rest, &kind) ||
            !span_take_word(&rest, &object) || !span_take(&rest, "\t"))
            continue;
        if (span_is(mode, GIT_SUBMODULE_MODE))
            fill_submodule(part, object, rest.data, error);
        else if (!span_is(mode, GIT_LINK_MODE))
            fill_from_lfs(part, rest.data, error);
    }
    strings_release(&records);
    return !error->kind;
}

bool tree_open(struct tree *tree, const struct commit *commit, struct lock *lock,
               struct error *error)
{
    *tree = (struct tree){.commit = commit, .shared = json_object()};
    char *slot = claim_slot(commit->checkout->top, lock, error);
    if (!slot)
        return false;
    tree->top = path_join(slot, "files");
    progress_status("copying the files of commit %.12s", commit->id);
    struct error cause = {0};
    if (!fill_part(&(struct part){commit->checkout->top, commit->id, tree->top, slot}, &cause))
        fail_system(error, "cannot copy commit %.12s to '%s': %s", commit->id, tree->top,
                    cause.message);
    free(slot);
    return !error->kind;
}

void tree_release(struct tree *tree)
{
    free(tree->top);
    json_decref(tree->shared);
    *tree = (struct tree){0};
}

bool tree_holds(const struct tree *tree, const char *name)
{
    const char *shared;
    json_t *value;
    json_object_foreach (tree->shared, shared, value) {
        if (strcmp(shared, name) == 0 || path_within(shared, name) != name)
            return false;
    }
    char *path = path_join(tree->top, name);
    bool holds = file_exists(path) || folder_exists(path);
    free(path);
    return holds;
}

static bool is_data(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && !code_is_file(path);
}

bool tree_share(struct tree *tree, const char *name, struct error *error)
{
    char *original = path_join(tree->commit->checkout->top, name),
         *path = path_join(tree->top, name), *folder = path_parent(path);
    struct span content = {0};
    struct stat status;
    if (lstat(path, &status) != 0 && folder_create(folder, error)) {
        json_object_set_new_nocheck(tree->shared, name, json_true());
        if (is_data(original) && file_map(original, &content, error))
            file_write(path, content, error);
        else if (!error->kind && symlink(original, path) != 0)
            fail_to_write(path, errno, error);
    }
    file_unmap(&content);
    free(folder);
    free(path);
    free(original);
    return !error->kind;
}
