#include "runner/runtimes/llama_store.h"

#include "base/file.h"
#include "base/folder_copy.h"
#include "base/interrupt.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "runner/runtimes/elf_file.h"
#include "runner/runtimes/llama_build.h"
#include "runner/runtimes/matches.h"
#include "runner/runtimes/release_archive.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *version_of(const char *prefix, struct span number, struct span variant)
{
    return xprintf("%s%.*s%s%.*s", prefix, SPAN_ARGS(number), variant.length ? "+" : "",
                   SPAN_ARGS(variant));
}

/* "llama-b7880-bin-ubuntu-vulkan-x64.tar.gz" is b7880+vulkan. */
static char *version_of_archive(const char *path)
{
    struct span rest = span_of(path_name(path)), system;
    const char *tag = span_take(&rest, "llama-") ? rest.data : NULL;
    const char *end = tag ? strstr(tag, "-bin-") : NULL;
    if (!end)
        return NULL;
    rest = span_of(end + strlen("-bin-"));
    span_take_field(&rest, '-', &system);
    const char *last = rest.length ? memrchr(rest.data, '-', rest.length) : NULL;
    return version_of("", (struct span){tag, (size_t)(end - tag)},
                      (struct span){rest.data, last ? (size_t)(last - rest.data) : 0});
}

/* "llama.cpp-7880-cpu_mkl_h0123456_0.json". The number inside conda's builds is not upstream's. */
static char *version_of_conda(const char *top)
{
    string_list records = {0};
    matches_list(top, "conda-meta/llama.cpp-[0-9]*-*.json", &records);
    struct span rest = span_of(records.count == 1 ? path_name(records.items[0]) : ""), number,
                variant;
    char *version = span_take(&rest, "llama.cpp-") && span_take_field(&rest, '-', &number) &&
                            span_take_field(&rest, '_', &variant)
                        ? version_of(span_contains(number, ".") ? "v" : "b", number,
                                     span_starts_with(variant, "cpu") ? (struct span){0} : variant)
                        : NULL;
    strings_release(&records);
    return version;
}

/*
 * The commit is the one that CMake saw, since the checkout may have moved on. It says nothing of
 * edits or options, so the hash goes with it.
 */
static char *version_of_content(const char *top, const struct sha256 *digest)
{
    string_list configs = {0};
    matches_list(top, "llama-config.cmake", &configs);
    matches_list(top, "lib*/cmake/llama/llama-config.cmake", &configs);
    struct buffer text = {0};
    if (configs.count > 0)
        file_read(configs.items[0], MIB, &text, &(struct error){0});
    struct span rest = span_of(buffer_text(&text));
    bool is_stated = span_take_through(&rest, "set(LLAMA_BUILD_COMMIT");
    span_skip_spaces(&rest);
    int digits = is_stated ? (int)MIN(strspn(rest.data, "0123456789abcdef"), 12) : 0;
    char *version = digits >= 7 ? xprintf("git-%.*s-%.8s", digits, rest.data, digest->hex)
                                : xprintf("sha-%.12s", digest->hex);
    buffer_release(&text);
    strings_release(&configs);
    return version;
}

static char *find_version(const char *path, const char *top, const struct sha256 *digest)
{
    char *version = release_archive_is_one(path) ? version_of_archive(path) : version_of_conda(top);
    if (version && store_is_build_name(version))
        return version;
    free(version);
    return version_of_content(top, digest);
}

static const char *const *platform_of(const struct llama_build *build, struct error *error)
{
    const struct architecture *built = architecture_of(build->machine);
    bool is_hosts = llama_build_check_for_host(build, &(struct error){0});
    for (const char *const *each = store_platforms + 1; built && !is_hosts && *each; each++) {
        if (build->is_for_android ? strcmp(*each, built->abi) == 0
                                  : platform_is_board(*each) &&
                                        span_is(platform_processor(*each), built->kernel_name))
            return each;
    }
    return llama_build_check_for_host(build, error) ? store_platforms : NULL;
}

static const char *name_in_store(const struct runtime *runtime, const string_list *files, size_t at)
{
    return at == 0 ? runtime->package->library : path_name(files->items[at]);
}

/* A file with two names stays one file, or a process would hold two pools of threads. */
static void copy_one(const struct runtime *runtime, const string_list *files, size_t at,
                     const char *folder, struct error *error)
{
    size_t first = 0;
    while (first < at && !folder_is_same(files->items[first], files->items[at]))
        first++;
    char *copy = path_join(folder, name_in_store(runtime, files, at));
    struct span content = {0};
    if (first < at && symlink(name_in_store(runtime, files, first), copy) != 0)
        fail_to_write(copy, errno, error);
    else if (first == at && file_map(files->items[at], &content, error))
        file_write(copy, content, error);
    file_unmap(&content);
    free(copy);
}

static bool copy_build(const struct runtime *runtime, struct llama_build *build, const char *folder,
                       struct error *error)
{
    llama_build_add_extras(build);
    folder_create(folder, error);
    for (size_t i = 0; i < build->files.count && !error->kind; i++) {
        copy_one(runtime, &build->files, i, folder, error);
        if (interrupted())
            fail_system(error, "interrupted");
    }
    return !error->kind;
}

static bool hash_folder(const char *folder, struct sha256 *digest, struct error *error)
{
    struct llama_build build;
    bool hashed =
        llama_build_open(&build, folder, error) && llama_build_hash(&build, digest, error);
    llama_build_release(&build);
    return hashed;
}

static void check_place(const char *place, const struct sha256 *digest, bool may_replace,
                        struct error *error)
{
    struct sha256 there;
    if (!hash_folder(place, &there, &(struct error){0}) || strcmp(there.hex, digest->hex) == 0)
        return;
    if (may_replace)
        progress_note("replacing the build that was added as %s", path_name(place));
    else
        fail_input(error, "another build has been added as %s; name this one with --as NAME",
                   path_name(place));
}

char *store_add_build(const struct runtime *runtime, const char *path, const char *name,
                      const char *const **platform, struct error *error)
{
    if (*name && !store_is_build_name(name)) {
        fail_input(error,
                   "a build cannot be called '%s'; use up to 100 letters, digits and . _ + -, "
                   "with a letter or a digit first",
                   name);
        return NULL;
    }
    char *work_name = xprintf(".adding-%d", (int)getpid()),
         *work = store_folder(runtime, "", work_name), *unpacked = path_join(work, "unpacked"),
         *copy = path_join(work, "copy"), *version = NULL;
    bool is_archive = release_archive_is_one(path);
    struct llama_build build = {0};
    struct sha256 digest;
    folder_remove(work);
    if ((!is_archive ||
         (folder_create(unpacked, error) && release_archive_unpack(path, unpacked, error))) &&
        llama_build_open(&build, is_archive ? unpacked : path, error) &&
        (*platform = platform_of(&build, error)) && copy_build(runtime, &build, copy, error) &&
        hash_folder(copy, &digest, error)) {
        version = *name ? xstrdup(name) : find_version(path, build.top, &digest);
        char *place = store_folder(runtime, **platform, version);
        check_place(place, &digest, *name, error);
        if (!error->kind)
            store_put_in_place(copy, place, error);
        free(place);
    }
    folder_remove(work);
    llama_build_release(&build);
    free(copy);
    free(unpacked);
    free(work);
    free(work_name);
    if (!error->kind)
        return version;
    free(version);
    error_add_place(error, "%s", path);
    return NULL;
}
