#include "runner/git/edits.h"

#include "base/file.h"
#include "base/new_file.h"
#include "base/sha256.h"
#include "runner/sources/code_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* A program or a library that git does not hold was built, perhaps from older sources. */
static bool is_source(const char *path)
{
    struct buffer text = {0};
    bool is_text = code_is_file(path) && file_read(path, 4 * MIB, &text, &(struct error){0}) &&
                   strlen(buffer_text(&text)) == text.length;
    buffer_release(&text);
    return is_text;
}

static void add_edit(json_t *edits, const char *top, const char *name, bool is_tracked,
                     struct error *error);

/* Each record is "XY NAME". */
static void add_submodule(json_t *edits, const char *top, const char *name, struct error *error)
{
    char *clone = path_join(top, name), *id = git_commit_of(clone, "HEAD", error);
    string_list records = {0};
    json_object_set_new_nocheck(edits, name, json_sprintf("commit %s", id ? id : ""));
    git_list(clone, GIT_STATUS, &records, error);
    for (size_t i = 0; i < records.count; i++) {
        char *inner = path_join(name, records.items[i] + MIN(strlen(records.items[i]), 3));
        add_edit(edits, top, inner, !strchr("?D", *records.items[i]), error);
        if (*records.items[i] == 'D' && !json_has(edits, inner))
            json_object_set_new_nocheck(edits, inner, json_string("gone"));
        free(inner);
    }
    strings_release(&records);
    free(id);
    free(clone);
}

static void add_edit(json_t *edits, const char *top, const char *name, bool is_tracked,
                     struct error *error)
{
    char *path = path_join(top, name), *mark = path_join(path, ".git"), target[PATH_MAX] = "";
    struct sha256 digest;
    char *content = NULL;
    if (!is_tracked)
        content = is_source(path) && sha256_of_file(path, &digest, error)
                      ? xprintf("untracked %s", digest.hex)
                      : NULL;
    else if (readlink(path, target, sizeof target - 1) > 0)
        content = xprintf("link %s", target);
    else if (file_exists(path) && sha256_of_file(path, &digest, error))
        content = xprintf("file %s %d", digest.hex, access(path, X_OK) == 0);
    else if (folder_exists(path) && !path_is_vacant(mark))
        add_submodule(edits, top, name, error);
    else
        content = xstrdup("gone");
    if (content)
        json_object_set_new_nocheck(edits, name, json_string_nocheck(content));
    free(content);
    free(mark);
    free(path);
}

json_t *edits_list(const struct commit *head, struct error *error)
{
    const struct checkout *checkout = head->checkout;
    json_t *edits = json_object(), *value;
    const char *name;
    json_object_foreach (head->differences, name, value) {
        if (checkout_is_perfgates(checkout, name))
            continue;
        add_edit(edits, checkout->top, name, json_has(checkout->tracked, name), error);
        if (json_has(head->files, name) && !json_has(edits, name))
            json_object_set_new_nocheck(edits, name, json_string("gone"));
    }
    return edits;
}

/* An untracked file may have been generated, so it is dated before all that it could come from. */
static void copy_file(const char *from, const char *to, bool is_untracked, struct error *error)
{
    struct span content = {0};
    struct stat status;
    if (file_map(from, &content, error) &&
        file_write_after(to, stat(from, &status) == 0 ? &status : NULL, content, error) &&
        is_untracked)
        utimensat(AT_FDCWD, to, (const struct timespec[]){{.tv_sec = 1e9}, {.tv_sec = 1e9}}, 0);
    file_unmap(&content);
}

bool edits_apply(json_t *edits, struct tree *tree, struct error *error)
{
    const char *name;
    json_t *edit;
    /* A link that became a folder must be gone before anything is written below its name. */
    for (int writes = 0; writes < 2; writes++) {
        json_object_foreach (edits, name, edit) {
            struct span content = span_of(json_string_value(edit));
            bool is_gone = span_is(content, "gone");
            if (error->kind || (writes && is_gone))
                continue;
            char *from = path_join(tree->commit->checkout->top, name),
                 *to = path_join(tree->top, name), *folder = path_parent(to),
                 *real = path_resolved(folder);
            if (real && strcmp(real, folder) == 0)
                folder_remove(to);
            if (writes && folder_create(folder, error)) {
                if (span_take(&content, "commit "))
                    tree_move_submodule(tree, name, content.data, error);
                else if (!span_take(&content, "link "))
                    copy_file(from, to, span_starts_with(content, "untracked"), error);
                else if (symlink(content.data, to) != 0)
                    fail_to_write(to, errno, error);
            }
            free(real);
            free(folder);
            free(to);
            free(from);
        }
    }
    return !error->kind;
}
