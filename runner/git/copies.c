#include "runner/git/copies.h"

#include "base/file.h"
#include "base/git.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "base/sha256.h"
#include "runner/home.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_POINTER = 1024 };

/* "" for anything but a pointer of Git LFS. */
static struct sha256 pointed_hash(const char *text)
{
    struct sha256 hash = {""};
    struct span rest = span_of(text);
    if (span_take(&rest, "version https://git-lfs") && span_take_through(&rest, "\noid sha256:") &&
        strspn(rest.data, "0123456789abcdef") == SHA256_DIGITS)
        memcpy(hash.hex, rest.data, SHA256_DIGITS);
    return hash;
}

static bool has_hash(const char *path, struct sha256 expected)
{
    struct sha256 found;
    return sha256_of_file(path, &found, &(struct error){0}) && strcmp(found.hex, expected.hex) == 0;
}

static bool write_output(struct git_call call, const char *path, struct error *error)
{
    struct new_file file = {0};
    char *folder = path_parent(path), *answer = NULL;
    if (folder_create(folder, error) && new_file_open(&file, path, error)) {
        call.descriptor = file.descriptor;
        answer = git_run(call, error);
    }
    bool written = answer && new_file_keep(&file, error);
    new_file_release(&file);
    free(answer);
    free(folder);
    return written;
}

/* It comes from the clone's own store, or else from the remote, with the user's credentials. */
static bool write_from_lfs(const char *folder, const char *pointer, const char *path,
                           struct error *error)
{
    progress_note("taking %s from Git LFS", path_name(path));
    const struct git_call call = {.folder = folder,
                                  .arguments = GIT_WORDS("-c", "lfs.fetchinclude=", "-c",
                                                         "lfs.fetchexclude=", "lfs", "smudge", "--",
                                                         path_name(path)),
                                  .input = span_of(pointer)};
    struct error cause = {0};
    if (write_output(call, path, &cause) && has_hash(path, pointed_hash(pointer)))
        return true;
    unlink(path);
    return fail_system(error,
                       "'%s' is in Git LFS, which did not deliver it (%s); install git-lfs, and "
                       "try 'git lfs fetch' on that revision",
                       path_name(path), cause.kind ? cause.message : "its hash differs");
}

static bool holds_blob(const char *folder, const char *path, const char *blob)
{
    char *found = file_exists(path)
                      ? git_ask(folder, GIT_WORDS("hash-object", "--no-filters", "--", path), NULL)
                      : NULL;
    bool holds = found && strcmp(found, blob) == 0;
    free(found);
    return holds;
}

static char *copy_blob(const char *folder, const char *blob, int64_t size, const char *name,
                       struct error *error)
{
    const struct git_call print = {.folder = folder,
                                   .arguments = GIT_WORDS("cat-file", "blob", blob)};
    char *pointer = size < LARGEST_POINTER ? git_run(print, error) : NULL;
    struct sha256 hash = pointed_hash(pointer ? pointer : "");
    char *cache = home_cache_folder(), *place = xprintf("%s/git/%s/%s", cache, blob, name),
         *path = path_absolute(place);
    bool is_there =
        *hash.hex && pointer
            ? has_hash(path, hash) || write_from_lfs(folder, pointer, path, error)
            : !error->kind && (holds_blob(folder, path, blob) || write_output(print, path, error));
    if (!is_there)
        free(path);
    free(place);
    free(cache);
    free(pointer);
    return is_there ? path : NULL;
}

const char *copies_fetch(const struct commit *commit, const char *name, struct error *error)
{
    const char *top = commit->checkout->top;
    if (strpbrk(name, "\r\n")) {
        fail_input(error, "git cannot be asked for a path with a line break; rename the file");
        return NULL;
    }
    char *request = xprintf("%s:%s\n", commit->id, name), *copy = NULL;
    char *answer = git_run(
        (struct git_call){.folder = top,
                          .arguments = GIT_WORDS("cat-file", "--batch-check", "--follow-symlinks"),
                          .input = span_of(request)},
        error);
    struct span rest = span_of(answer ? answer : ""), word;
    int64_t size;
    if (span_take(&rest, "symlink ") && span_take_through(&rest, "\n")) {
        copy = path_join(top, rest.data);
    } else if (!span_ends_with(rest, " missing") && span_take_word(&rest, &word) &&
               span_take(&rest, " blob") && span_take_integer(&rest, &size)) {
        char *blob = span_copy(word);
        copy = copy_blob(top, blob, size, path_name(name), error);
        free(blob);
    }
    free(answer);
    free(request);
    return checkout_keep(commit->checkout, copy);
}

/* "" for any other file. */
static struct sha256 hash_pointed_by(const char *path, struct buffer *text)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size < LARGEST_POINTER)
        file_read(path, LARGEST_POINTER, text, &(struct error){0});
    return pointed_hash(buffer_text(text));
}

bool lfs_is_pointer(const char *path)
{
    struct buffer text = {0};
    bool is_pointer = *hash_pointed_by(path, &text).hex;
    buffer_release(&text);
    return is_pointer;
}

bool lfs_replace_pointer(const char *folder, const char *path, struct error *error)
{
    struct buffer text = {0};
    bool replaced = !*hash_pointed_by(path, &text).hex ||
                    write_from_lfs(folder, buffer_text(&text), path, error);
    buffer_release(&text);
    return replaced;
}

/* ONNX Runtime refuses weights that are links, hard or soft. */
static void copy_if_different(const char *from, const char *to, struct error *error)
{
    struct span wanted = {0}, found = {0};
    if (file_map(from, &wanted, error) &&
        !(file_map(to, &found, &(struct error){0}) && span_equals(found, wanted)))
        file_write(to, wanted, error);
    file_unmap(&found);
    file_unmap(&wanted);
}

char *copies_gather(json_t *copies, struct error *error)
{
    struct buffer all = {0};
    const char *name;
    json_t *copy;
    json_object_foreach (copies, name, copy)
        buffer_printf(&all, "%s\n%s\n", name, json_string_value(copy));
    char *cache = home_cache_folder(),
         *place = xprintf("%s/git/sets/%.16s", cache, sha256_of(buffer_span(&all)).hex);
    json_object_foreach (copies, name, copy) {
        char *path = path_join(place, name), *folder = path_parent(path);
        if (!error->kind && folder_create(folder, error))
            copy_if_different(json_string_value(copy), path, error);
        free(folder);
        free(path);
    }
    char *gathered = error->kind ? NULL : path_absolute(place);
    free(place);
    free(cache);
    buffer_release(&all);
    return gathered;
}
