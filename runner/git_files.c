#include "runner/git_files.h"

#include "base/file.h"
#include "base/git.h"
#include "base/memory.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "base/sha256.h"
#include "runner/home.h"

#include <errno.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
enum { LARGEST_POINTER = 1024 };

static char *ask(const char *folder, const char *const *arguments, struct error *error)
{
    return git_run((struct git_call){.folder = folder, .arguments = arguments}, error);
}

static bool take_folder(struct span *path, const char *folder)
{
    struct span rest = *path;
    bool is_inside = span_take(&rest, folder) && span_take(&rest, "/");
    *path = is_inside ? rest : *path;
    return is_inside;
}

/* Links stay as they are written where possible, since the commit's may lead elsewhere. */
static char *relative_name(const char *folder, const char *path, struct error *error)
{
    struct span rest = span_of(path);
    if (take_folder(&rest, folder))
        return xprintf("./%s", rest.data);
    char *top = ask(folder, WORDS("rev-parse", "--show-toplevel"), error),
         *way_up = ask(folder, WORDS("rev-parse", "--show-cdup"), error),
         *parent = path_parent(path), *real_parent = path_resolved(parent),
         *real = path_join(real_parent ? real_parent : parent, path_name(path)), *name = NULL;
    rest = span_of(real);
    if (top && way_up && take_folder(&rest, top))
        name = xprintf("./%s%s", way_up, rest.data);
    else
        fail_input(error, "'%s' lies outside the config's repository; name a file in it", path);
    free(real);
    free(real_parent);
    free(parent);
    free(way_up);
    free(top);
    return name;
}

/* A file that git does not track would be absent from every commit, and never be compared. */
static void check_was_added(const char *folder, const char *name, struct error *error)
{
    char *listed = ask(folder, WORDS("--literal-pathspecs", "ls-files", "--", name), error);
    if (listed && !*listed)
        fail_input(error,
                   "'%s' is neither in that commit nor tracked now; add it to git, or name the "
                   "other side's file under model",
                   name + strlen("./"));
    free(listed);
}

/* NULL with no error if the commit lacks it. */
static char *find_blob(const char *folder, const char *commit, const char *name, int64_t *size,
                       struct error *error)
{
    char *request = xprintf("%s:%s\n", commit, name), *blob = NULL;
    char *answer = git_run(
        (struct git_call){.folder = folder,
                          .arguments = WORDS("cat-file", "--batch-check", "--follow-symlinks"),
                          .input = span_of(request)},
        error);
    struct span rest = span_of(answer ? answer : ""), word;
    if (span_ends_with(rest, " missing"))
        check_was_added(folder, name, error);
    else if (span_take_word(&rest, &word) && span_take(&rest, " blob") &&
             span_take_integer(&rest, size))
        blob = xstrndup(word.data, word.length);
    else
        fail_input(error,
                   "in that commit, '%s' is a folder or a link to no file in it; name a file",
                   name + strlen("./"));
    free(answer);
    free(request);
    return blob;
}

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
                                  .arguments = WORDS("-c", "lfs.fetchinclude=", "-c",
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
    char *found = file_exists(path) ? ask(folder, WORDS("hash-object", "--no-filters", "--", path),
                                          &(struct error){0})
                                    : NULL;
    bool holds = found && strcmp(found, blob) == 0;
    free(found);
    return holds;
}

static char *copy_blob(const char *folder, const char *blob, int64_t size, const char *name,
                       struct error *error)
{
    const struct git_call print = {.folder = folder, .arguments = WORDS("cat-file", "blob", blob)};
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

char *git_file_fetch(const char *folder, const char *commit, const char *path, struct error *error)
{
    if (strpbrk(path, "\r\n")) {
        fail_input(error, "git cannot be asked for a path with a line break; rename the file");
        return NULL;
    }
    int64_t size = 0;
    char *name = relative_name(folder, path, error),
         *blob = name ? find_blob(folder, commit, name, &size, error) : NULL,
         *copy = blob ? copy_blob(folder, blob, size, path_name(path), error) : NULL;
    free(blob);
    free(name);
    return copy;
}

/* The copy may have been mended since, and another process may be reading the old link. */
static bool link_again(const char *copy, const char *place, struct error *error)
{
    char *beside = xprintf("%s.%d.tmp", place, (int)getpid());
    bool linked = (link(copy, beside) == 0 && rename(beside, place) == 0) ||
                  fail_to_write(place, errno, error);
    unlink(beside);
    free(beside);
    return linked;
}

bool git_files_gather(json_t *copies, struct error *error)
{
    if (json_array_size(copies) < 2)
        return true;
    struct buffer all = {0};
    for (size_t i = 0; i < json_array_size(copies); i++)
        buffer_printf(&all, "%s\n", json_text_at(copies, i));
    char *of_blob = path_parent(json_text_at(copies, 0)),
         *folder = xprintf("%s-%.16s", of_blob, sha256_of(span_of(buffer_text(&all))).hex);
    bool gathered = folder_create(folder, error);
    for (size_t i = 0; gathered && i < json_array_size(copies); i++) {
        const char *copy = json_text_at(copies, i);
        char *place = path_join(folder, path_name(copy));
        gathered = link_again(copy, place, error);
        json_string_set_nocheck(json_array_get(copies, i), place);
        free(place);
    }
    free(folder);
    free(of_blob);
    buffer_release(&all);
    return gathered;
}
