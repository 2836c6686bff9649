#include "runner/runtimes/llama_build.h"

#include "base/file.h"
#include "base/folder_copy.h"
#include "runner/runtimes/elf_file.h"
#include "runner/runtimes/matches.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { MOST_FILES = 256 };

#define STATIC_BUILD                                                                          \
    "this is a static build, with no libllama.so to load; configure it with "                 \
    "-DBUILD_SHARED_LIBS=ON and build again, or time its llama-bench with 'command:' in the " \
    "config"

/* Where the library may lie: in a build folder, a prefix, a checkout, or an unpacked release. */
static const char *const places[] = {
    ".",     "bin",     "bin/Rel*",      "bin/Debug",           "src",       "lib",
    "lib64", "llama-*", "lib/*-linux-*", "lib/*-linux-*/llama", "build/bin", "build/src",
};

/* Where ggml may lie, from a folder of that name with the library in it. */
static const struct neighbour {
    const char *folder, *pattern;
} neighbours[] = {
    {"src", "../ggml/src"},
    {"src", "../ggml/src/ggml-*"},
    {"src", "../bin"},
    {"lib", "../lib64"},
    {"lib64", "../lib"},
    {"lib", "../bin"},
    {"lib64", "../bin"},
    {"*", "ggml"},
    {"*", "ggml/backends*"},
    {"llama", "../../*-linux-*"},
    {"llama", "../ggml/backends*"},
};

static const struct sign {
    const char *pattern, *verdict;
} signs[] = {
    {"libllama*.dylib", "it is a build for macOS; give one for Linux or Android"},
    {"*llama.dll", "it is a build for Windows; give one for Linux or Android"},
    {"llama-*.exe", "it is a build for Windows; give one for Linux or Android"},
    {"libllama.a", STATIC_BUILD},
    {"llama-bench", STATIC_BUILD},
    {"llama-cli", STATIC_BUILD},
};

/* Intel's MKL chooses its kernels and its threading as it runs. */
static const char *const opened_by_mkl[] = {"libmkl_*.so.*", "libiomp5.so"};

static bool matches(const char *pattern, const char *path)
{
    return fnmatch(pattern, path_name(path), 0) == 0;
}

bool llama_build_is_sign(const char *name)
{
    bool is_sign = false;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        is_sign |= matches(signs[i].pattern, name);
    return is_sign;
}

static bool has_same(const string_list *paths, const char *path)
{
    bool has = false;
    for (size_t i = 0; i < paths->count; i++)
        has |= folder_is_same(paths->items[i], path);
    return has;
}

static void list_in_places(const char *top, const char *name, string_list *distinct)
{
    string_list found = {0};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *pattern = path_join(places[i], name);
        matches_list(top, pattern, &found);
        free(pattern);
    }
    for (size_t i = 0; i < found.count; i++) {
        if (!has_same(distinct, found.items[i]))
            strings_add(distinct, found.items[i]);
    }
    strings_release(&found);
}

static void explain_absence(const char *top, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        string_list found = {0};
        list_in_places(top, signs[i].pattern, &found);
        if (found.count > 0)
            fail_input(error, "%s", signs[i].verdict);
        strings_release(&found);
    }
    fail_input(error, "there is no libllama.so in it; give the folder in which CMake has built "
                      "llama.cpp, the prefix that it was installed in, or the library itself");
}

/* Then any shared library in it is left over from before. */
static bool is_configured_static(const char *top)
{
    char *path = path_join(top, "CMakeCache.txt");
    struct span cache;
    bool is_static = file_map(path, &cache, &(struct error){0}) &&
                     span_contains(cache, "\nBUILD_SHARED_LIBS:BOOL=OFF");
    file_unmap(&cache);
    free(path);
    return is_static;
}

static char *find_in_folder(const char *top, struct error *error)
{
    /* Each build leaves the last one's numbered file behind, and moves the links. */
    static const char *const names[] = {"libllama.so", "libllama.so.[0-9]", "libllama.so.*"};
    string_list found = {0};
    for (size_t i = 0; i < COUNT_OF(names) && found.count == 0; i++)
        list_in_places(top, names[i], &found);
    char *library = NULL;
    if (is_configured_static(top))
        fail_input(error, STATIC_BUILD);
    else if (found.count == 0)
        explain_absence(top, error);
    else if (found.count > 1)
        fail_input(error,
                   "the folder holds both %s and %s; give the path of the library that you mean",
                   path_within(top, found.items[0]), path_within(top, found.items[1]));
    else
        library = xstrdup(found.items[0]);
    strings_release(&found);
    return library;
}

/* With its folder resolved. A link with no ggml beside it stands for the build that it leads to. */
static char *settle(const char *library)
{
    char *parent = path_parent(library), *folder = path_resolved(parent);
    string_list beside = {0};
    matches_list(parent, "libggml*", &beside);
    char *settled =
        folder && beside.count > 0 ? path_join(folder, path_name(library)) : path_resolved(library);
    strings_release(&beside);
    free(folder);
    free(parent);
    return settled ? settled : xstrdup(library);
}

static bool is_archive(const char *path)
{
    return matches("*.zip", path) || matches("*.tar.gz", path) || matches("*.tgz", path);
}

static char *find_library(const char *path, struct error *error)
{
    char *top = folder_exists(path) ? path_resolved(path) : NULL, *library = NULL;
    if (top)
        library = find_in_folder(top, error);
    else if (!file_exists(path))
        fail_input(error, "there is no such file or folder; check the path");
    else if (matches("*.a", path))
        fail_input(error, STATIC_BUILD);
    else if (is_archive(path))
        fail_input(error, "it is an archive; unpack it, or add it with 'perfgate runtimes add "
                          "llama.cpp ARCHIVE' and set runtime_version");
    else
        library = xstrdup(path);
    char *settled = library ? settle(library) : NULL;
    free(library);
    free(top);
    return settled;
}

struct search {
    struct llama_build *build;
    string_list folders; /* resolved, and the library's own first */
    string_list sought;  /* names */
    struct error *error;
};

static void add_folder(string_list *folders, const char *path)
{
    char *real = folder_exists(path) && !has_same(folders, path) ? path_resolved(path) : NULL;
    if (real)
        strings_take(folders, real);
}

static void start_search(struct search *search, const char *library)
{
    char *folder = path_parent(library);
    string_list found = {0};
    strings_add(&search->folders, folder);
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        if (matches(neighbours[i].folder, folder))
            matches_list(folder, neighbours[i].pattern, &found);
    }
    for (size_t i = 0; i < found.count; i++)
        add_folder(&search->folders, found.items[i]);
    bool is_inner = matches("bin", folder) || matches("src", folder) || matches("lib", folder) ||
                    matches("lib64", folder);
    search->build->top = is_inner ? path_parent(folder) : xstrdup(folder);
    strings_release(&found);
    free(folder);
}

static void add_search_path(const struct search *search, const char *user, const char *search_path,
                            string_list *folders)
{
    char *origin = path_parent(user);
    for (struct span rest = span_of(search_path), entry; span_take_field(&rest, ':', &entry);) {
        bool is_relative = span_take(&entry, "$ORIGIN") || span_take(&entry, "${ORIGIN}");
        char *written = xprintf("%s%.*s", is_relative ? origin : "", SPAN_ARGS(entry)),
             *real = *written == '/' ? path_resolved(written) : NULL;
        if (real && path_within(search->build->top, real) != real)
            add_folder(folders, real);
        free(real);
        free(written);
    }
    free(origin);
}

static bool is_the_machines(const char *path)
{
    bool is_shared =
        span_starts_with(span_of(path), "/usr/lib") || span_starts_with(span_of(path), "/lib/") ||
        span_starts_with(span_of(path), "/lib64/") || elf_is_c_library(path_name(path));
    return is_shared && !matches("libggml*", path);
}

/* NULL if the build lacks it. */
static char *find_need(const struct search *search, const char *user, const struct elf_file *elf,
                       const char *name)
{
    string_list folders = {0};
    for (size_t i = 0; i < search->folders.count; i++)
        strings_add(&folders, search->folders.items[i]);
    add_search_path(search, user, elf->search_path ? elf->search_path : "", &folders);
    char *found = NULL;
    for (size_t i = 0; i < folders.count && !found && !strchr(name, '/'); i++) {
        char *path = path_join(folders.items[i], name);
        found = file_exists(path) && !is_the_machines(path) ? xstrdup(path) : NULL;
        free(path);
    }
    strings_release(&folders);
    return found;
}

static void add_needs(struct search *search, const char *user)
{
    struct elf_file elf;
    /* A coprocessor's library has a loader of its own. */
    bool is_ours =
        elf_file_read(&elf, user, search->error) && elf.machine == search->build->machine;
    for (size_t i = 0; is_ours && i < elf.needs.count && !search->error->kind; i++) {
        const char *name = elf.needs.items[i];
        if (matches_have_name(&search->sought, name))
            continue;
        strings_add(&search->sought, name);
        char *path = find_need(search, user, &elf, name);
        if (search->sought.count > MOST_FILES)
            fail_input(search->error,
                       "the library needs over %d other libraries; give a build of llama.cpp",
                       MOST_FILES);
        else if (!path && matches("libggml*", name))
            fail_input(search->error,
                       "%s needs %s, which is not in its build; give the whole build folder or "
                       "prefix, or copy that build's libggml files beside the library",
                       path_name(user), name);
        if (path && !search->error->kind) {
            add_needs(search, path);
            strings_add(&search->build->files, path);
        }
        free(path);
    }
    elf_file_release(&elf);
}

/* A linked library has other names too, which an archive may have turned into copies. */
static bool is_linked(const struct search *search, const char *path)
{
    struct elf_file elf;
    bool is = has_same(&search->build->files, path) ||
              matches_have_name(&search->build->files, path_name(path));
    if (elf_file_read(&elf, path, search->error) && elf.soname)
        is |= matches_have_name(&search->build->files, elf.soname);
    elf_file_release(&elf);
    return is;
}

static void add_plug_ins(struct search *search)
{
    struct llama_build *build = search->build;
    string_list found = {0}, plug_ins = {0};
    for (size_t i = 0; i < search->folders.count; i++)
        matches_list(search->folders.items[i], "libggml-*.so", &found);
    for (size_t i = 0; i < found.count && !search->error->kind; i++) {
        const char *path = found.items[i], *name = path_name(path);
        if (is_linked(search, path) || has_same(&plug_ins, path))
            continue;
        if (matches_have_name(&plug_ins, name))
            fail_input(search->error, "two folders of this build hold %s; remove the older one",
                       name);
        strings_add(&plug_ins, path);
        strings_add(&search->sought, name);
    }
    build->first_plug_in_need = build->files.count;
    for (size_t i = 0; i < plug_ins.count; i++)
        add_needs(search, plug_ins.items[i]);
    build->first_plug_in = build->files.count;
    for (size_t i = 0; i < plug_ins.count; i++)
        strings_add(&build->files, plug_ins.items[i]);
    strings_release(&plug_ins);
    strings_release(&found);
}

bool llama_build_open(struct llama_build *build, const char *path, struct error *error)
{
    *build = (struct llama_build){0};
    struct search search = {.build = build, .error = error};
    struct elf_file elf = {0};
    char *library = find_library(path, error);
    if (library && elf_file_read(&elf, library, error)) {
        build->machine = elf.machine;
        build->is_for_android = elf.is_for_android;
        strings_add(&build->files, library);
        strings_add(&search.sought, elf.soname ? elf.soname : library);
        start_search(&search, library);
        add_needs(&search, library);
        add_plug_ins(&search);
    }
    elf_file_release(&elf);
    strings_release(&search.folders);
    strings_release(&search.sought);
    free(library);
    return !error->kind;
}

void llama_build_release(struct llama_build *build)
{
    free(build->top);
    strings_release(&build->files);
    *build = (struct llama_build){0};
}

bool llama_build_hash(const struct llama_build *build, struct sha256 *digest, struct error *error)
{
    string_list lines = {0};
    for (size_t i = 0; i < build->files.count; i++) {
        const char *path = build->files.items[i];
        if (sha256_of_file(path, digest, error))
            strings_take(&lines, xprintf("%s %s\n", digest->hex, i ? path_name(path) : ""));
    }
    strings_sort(&lines);
    char *all = strings_join(&lines, "");
    *digest = sha256_of(span_of(all));
    free(all);
    strings_release(&lines);
    return !error->kind;
}

void llama_build_add_extras(struct llama_build *build)
{
    string_list found = {0};
    for (size_t i = 0; i < build->files.count; i++) {
        char *real = path_resolved(build->files.items[i]), *folder = path_parent(real ? real : "");
        for (size_t j = 0; real && matches("libmkl_*", real) && j < COUNT_OF(opened_by_mkl); j++)
            matches_list(folder, opened_by_mkl[j], &found);
        free(folder);
        free(real);
    }
    for (size_t i = 0; i < found.count; i++) {
        if (!matches_have_name(&build->files, path_name(found.items[i])))
            strings_add(&build->files, found.items[i]);
    }
    strings_release(&found);
}

bool llama_build_check_for_host(const struct llama_build *build, struct error *error)
{
    struct elf_file self;
    bool fits = !elf_file_read(&self, "/proc/self/exe", &(struct error){0}) ||
                (self.machine == build->machine && self.is_for_android == build->is_for_android);
    elf_file_release(&self);
    const struct architecture *built = architecture_of(build->machine);
    return fits || fail_input(error,
                              "it is built for %s on %s, which this host cannot load; give a build "
                              "for this host, or, to use it on a phone or board, name it under "
                              "'library:' in that benchmark",
                              build->is_for_android ? "Android" : "Linux",
                              built ? built->kernel_name : "another processor");
}
