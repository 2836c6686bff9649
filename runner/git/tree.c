#include "runner/git/tree.h"

#include "base/file.h"
#include "base/folder_copy.h"
#include "base/interrupt.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "base/sha256.h"
#include "runner/git/copies.h"
#include "runner/home.h"
#include "runner/runtimes/matches.h"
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
    const char *slot; /* keeps the index; NULL for a repository, which has its own */
    json_t *left_out;
};

struct sha256 tree_owner(const char *clone)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    char *owner = xprintf("%s:%s", host, clone);
    struct sha256 digest = sha256_of(span_of(owner));
    free(owner);
    return digest;
}

static char *claim_slot(const char *clone, struct lock *lock, struct error *error)
{
    char *cache = home_cache_folder(), *real = NULL;
    for (size_t number = 1; !lock->is_held && !error->kind; number++) {
        struct error busy = {0};
        char *slot = xprintf("%s/git/trees/%.12s-%zu", cache, tree_owner(clone).hex, number);
        if (folder_create(slot, error) && lock_folder(lock, slot, &busy) &&
            !(real = path_resolved(slot)))
            fail_to_write(slot, errno, error);
        if (busy.kind == ERROR_SYSTEM)
            fail_system(error, "%s", busy.message);
        free(slot);
    }
    free(cache);
    return real;
}

/* Takes over the text, which may be NULL after a failure. */
static void write_in_repository(const struct part *part, const char *name, char *text,
                                struct error *error)
{
    char *path = xprintf("%s/.git/%s", part->folder, name), *folder = path_parent(path),
         *line = text && *text ? xprintf("%s\n", text) : NULL;
    if (folder_create(folder, error) && line)
        file_write(path, span_of(line), error);
    free(line);
    free(folder);
    free(path);
    free(text);
}

static char *path_in_clone(const struct part *part, const char *name, struct error *error)
{
    char *relative = git_ask(part->clone, GIT_WORDS("rev-parse", "--git-path", name), error),
         *path = path_join(part->clone, relative ? relative : name);
    free(relative);
    return path;
}

/* `git worktree` would write in the user's clone, and `git init` would bring their hooks. */
static bool create_repository(const struct part *part, struct error *error)
{
    const char *const *tags =
        GIT_WORDS("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags");
    bool is_sha256 = strlen(part->commit) == SHA256_DIGITS;
    char *shallow = path_in_clone(part, "shallow", error);
    struct buffer cut = {0};
    file_read(shallow, 64 * MIB, &cut, &(struct error){0});
    write_in_repository(part, "shallow", span_copy(span_trim(buffer_span(&cut))), error);
    write_in_repository(part, "config",
                        xprintf("[core]\nrepositoryformatversion = %d\nhooksPath = /dev/null\n"
                                "fsmonitor = false\n[gc]\nauto = 0%s",
                                is_sha256,
                                is_sha256 ? "\n[extensions]\nobjectformat = sha256" : ""),
                        error);
    write_in_repository(part, "objects/info/alternates", path_in_clone(part, "objects", error),
                        error);
    write_in_repository(part, "refs/tags/", NULL, error);
    write_in_repository(part, "packed-refs", git_ask(part->clone, tags, error), error);
    write_in_repository(part, "HEAD", xstrdup(part->commit), error);
    buffer_release(&cut);
    free(shallow);
    return !error->kind;
}

/* The clone lends its objects. With an index of our own, nothing in it is written. */
static bool write_files(const struct part *part, struct error *error)
{
    char *store = git_ask(part->clone, GIT_WORDS("rev-parse", "--absolute-git-dir"), error);
    char *index = part->slot
                      ? xprintf("%s/%.12s.index", part->slot, sha256_of(span_of(part->folder)).hex)
                      : xprintf("%s/.git/index", part->folder),
         *stale_lock = xprintf("%s.lock", index);
    unlink(stale_lock);
#define IN_TREE(...)                                                                               \
    (struct git_call)                                                                              \
    {                                                                                              \
        .folder = part->folder, .index = index,                                                    \
        .arguments = GIT_WORDS(                                                                    \
            "--git-dir", store, "--work-tree", part->folder, "-c", "core.fsmonitor=false", "-c",   \
            "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c",                      \
            "core.ignoreStat=false", "-c", "core.checkStat=default", "-c", "core.trustctime=true", \
            "-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c",                         \
            "filter.lfs.clean=", "-c", "filter.lfs.required=false", __VA_ARGS__)                   \
    }
    const struct git_call fill = IN_TREE("read-tree", "--reset", "-u", "--no-recurse-submodules",
                                         part->commit),
                          clean = IN_TREE("clean", "-ffdxq");
    if (store && (part->slot ? folder_create(part->folder, error) : create_repository(part, error)))
        free(git_run(fill, error));
    if (!error->kind && part->slot)
        free(git_run(clean, error));
    free(stale_lock);
    free(index);
    free(store);
    return !error->kind;
}

static bool fill_part(const struct part *part, struct error *error);

bool tree_leaves_out(const char *path)
{
    return strcmp(path_name(path), ".git") == 0 ? path_is_vacant(path) : lfs_is_pointer(path);
}

static bool leave_out(const struct part *part, const char *path)
{
    return tree_leaves_out(path) &&
           json_array_append_new(part->left_out, json_string_nocheck(path)) == 0;
}

/* Git keeps the repository of a moved or removed submodule, under its first name. Or NULL. */
static char *find_moved(const struct part *parent, const char *name, const char *commit)
{
    char *inner = path_join("modules", name),
         *store = path_in_clone(parent, inner, &(struct error){0}),
         *found = git_commit_of(store, commit, &(struct error){0});
    if (!found)
        free(store);
    bool is_there = found != NULL;
    free(found);
    free(inner);
    return is_there ? store : NULL;
}

/* One that the user has not checked out is of no use to the workload. */
static void fill_submodule(const struct part *parent, struct span commit, const char *name,
                           struct error *error)
{
    char *clone = path_join(parent->clone, name), *mark = path_join(clone, ".git"),
         *folder = path_join(parent->folder, name), *id = span_copy(commit);
    struct error cause = {0};
    char *moved = path_is_vacant(clone) ? find_moved(parent, name, id) : NULL;
    bool is_left_out = !moved && leave_out(parent, mark);
    if (is_left_out && parent->slot)
        folder_remove(folder);
    else if (!is_left_out && !fill_part(&(struct part){moved ? moved : clone, id, folder,
                                                       parent->slot, parent->left_out},
                                        &cause))
        fail_system(error, "cannot copy the submodule '%s' at %.12s (%s); run 'git fetch' in it",
                    name, id, cause.message);
    free(moved);
    free(id);
    free(folder);
    free(mark);
    free(clone);
}

/* A file that the user left as a pointer may be large, and is of no use either. */
static void fill_from_lfs(const struct part *part, const char *name, struct error *error)
{
    char *path = path_join(part->folder, name), *todays = path_join(part->clone, name);
    if (lfs_is_pointer(path) && !leave_out(part, todays))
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

void tree_init(struct tree *tree, const struct commit *commit, const char *slot)
{
    *tree = (struct tree){commit, path_join(slot, "files"), json_object(), json_array()};
}

static struct part top_part(const struct tree *tree, const char *slot)
{
    return (struct part){tree->commit->checkout->top, tree->commit->id, tree->top, slot,
                         tree->left_out};
}

static bool fill(struct tree *tree, const char *slot, struct error *error)
{
    const struct part top = top_part(tree, slot);
    struct error cause = {0};
    progress_status("copying the files of commit %.12s", top.commit);
    if (fill_part(&top, &cause))
        return true;
    if (interrupted())
        return fail_system(error, "the copying of commit %.12s was interrupted", top.commit);
    return fail_system(error, "cannot copy commit %.12s to '%s': %s", top.commit, tree->top,
                       cause.message);
}

bool tree_open(struct tree *tree, const struct commit *commit, struct lock *lock,
               struct error *error)
{
    char *slot = claim_slot(commit->checkout->top, lock, error);
    if (slot)
        tree_init(tree, commit, slot);
    bool is_open = slot && fill(tree, slot, error);
    if (!is_open) {
        tree_release(tree);
        lock_release(lock);
    }
    free(slot);
    return is_open;
}

bool tree_fill_repository(struct tree *tree, struct error *error)
{
    return fill(tree, NULL, error);
}

/* With its parent's index, or a build's `git submodule update` would move it back. */
bool tree_move_submodule(struct tree *tree, const char *name, const char *commit,
                         struct error *error)
{
    const struct part top = top_part(tree, NULL);
    char *path = path_join(tree->top, name), *above = path_parent(path);
    fill_submodule(&top, span_of(commit), name, error);
    if (!error->kind)
        free(git_ask(above, GIT_WORDS("update-index", "--add", "--replace", "--", path_name(path)),
                     error));
    free(above);
    free(path);
    return !error->kind;
}

void tree_release(struct tree *tree)
{
    free(tree->top);
    json_decref(tree->shared);
    json_decref(tree->left_out);
    *tree = (struct tree){0};
}

bool tree_shares(const struct tree *tree, const char *name)
{
    const char *shared;
    json_t *value;
    json_object_foreach (tree->shared, shared, value) {
        if (strcmp(shared, name) == 0 || path_within(shared, name) != name)
            return true;
    }
    return false;
}

bool tree_holds(const struct tree *tree, const char *name)
{
    char *path = path_join(tree->top, name);
    bool holds = !tree_shares(tree, name) && (file_exists(path) || folder_exists(path));
    free(path);
    return holds;
}

static bool is_data(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && !code_is_file(path);
}

static bool share(struct tree *tree, const char *name, bool may_copy, struct error *error)
{
    char *original = path_join(tree->commit->checkout->top, name),
         *path = path_join(tree->top, name), *folder = path_parent(path);
    struct span content = {0};
    struct stat status;
    if (lstat(path, &status) != 0 && folder_create(folder, error)) {
        json_object_set_new_nocheck(tree->shared, name, json_true());
        if (may_copy && is_data(original) && file_map(original, &content, error))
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

bool tree_share(struct tree *tree, const char *name, struct error *error)
{
    return share(tree, name, true, error);
}

bool tree_link(struct tree *tree, const char *name, struct error *error)
{
    char *original = path_join(tree->commit->checkout->top, name),
         *path = path_join(tree->top, name);
    if (folder_is_same(original, path))
        json_object_set_new_nocheck(tree->shared, name, json_true());
    else if (!path_is_vacant(original))
        share(tree, name, false, error);
    /* A folder that git holds in part, as one of data with a README, gets the rest. */
    string_list rest = {0};
    if (tree_holds(tree, name))
        matches_list(original, "*", &rest);
    for (size_t i = 0; i < rest.count && !error->kind; i++) {
        char *inner = path_join(name, path_name(rest.items[i]));
        if (!checkout_tracks(tree->commit->checkout, inner))
            tree_link(tree, inner, error);
        free(inner);
    }
    strings_release(&rest);
    free(path);
    free(original);
    return !error->kind;
}
