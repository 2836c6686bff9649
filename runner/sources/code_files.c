#include "runner/sources/code_files.h"

#include "base/file.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_ENTRIES = 20000 };

bool code_has_suffix(const char *path)
{
    static const char *const suffixes[] = {
        ".sh",  ".bash", ".py", ".pyz", ".js", ".mjs",   ".cjs", ".ts",   ".rb",     ".pl", ".lua",
        ".jl",  ".R",    ".c",  ".cc",  ".h",  ".cpp",   ".cu",  ".rs",   ".go",     ".kt", ".java",
        ".jar", ".dex",  ".so", ".dll", ".mk", ".class", ".apk", ".wasm", "Makefile"};
    struct span name = span_of(path_name(path));
    bool has_suffix = span_contains(name, ".so.");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        has_suffix |= span_ends_with(name, suffixes[i]);
    return has_suffix;
}

bool code_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           ((status.st_mode & S_IXUSR) || code_has_suffix(path));
}

static bool holds(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    bool is_there = file_exists(path) || folder_exists(path);
    free(path);
    return is_there;
}

bool code_is_environment(const char *folder)
{
    return strcmp(path_name(folder), "node_modules") == 0 || holds(folder, "pyvenv.cfg") ||
           holds(folder, "conda-meta");
}

static bool is_left_out(const char *folder)
{
    return *path_name(folder) == '.' || code_is_environment(folder) ||
           (holds(folder, "run.json") && holds(folder, "cases"));
}

static void list(const char *folder, bool (*is_wanted)(const char *), string_list *paths,
                 size_t *seen)
{
    DIR *listing = folder_open(folder);
    string_list entries = {0};
    for (const struct dirent *entry; listing && *seen <= MOST_ENTRIES && (entry = readdir(listing));
         ++*seen)
        strings_take(&entries, path_join(folder, entry->d_name));
    if (listing)
        closedir(listing);
    strings_sort(&entries);
    for (size_t i = 0; i < entries.count; i++) {
        struct stat status;
        const char *path = entries.items[i];
        bool is_folder = lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
        if (is_folder && !is_left_out(path))
            list(path, is_wanted, paths, seen);
        else if (!is_folder && is_wanted(path))
            strings_add(paths, path);
    }
    strings_release(&entries);
}

bool code_list(const char *folder, string_list *paths)
{
    size_t seen = 0;
    list(folder, code_is_file, paths, &seen);
    return seen <= MOST_ENTRIES;
}

bool code_list_with_data(const char *folder, string_list *paths)
{
    size_t seen = 0;
    list(folder, file_exists, paths, &seen);
    return seen <= MOST_ENTRIES;
}

bool code_is_in(const char *path)
{
    string_list code = {0};
    code_list(path, &code);
    bool is_there = code.count > 0 || code_is_file(path);
    strings_release(&code);
    return is_there;
}
