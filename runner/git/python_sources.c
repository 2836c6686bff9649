#include "runner/git/python_sources.h"

#include "base/file.h"
#include "base/units.h"
#include "runner/runtimes/matches.h"
#include "runner/sources/side_files.h"

#include <curl/curl.h>
#include <stdlib.h>

/* A .pth file has a folder on each line. A finder of setuptools maps each package to its path. */
static void read_editable(const char *path, string_list *folders)
{
    struct buffer text = {0};
    file_read(path, MIB, &text, &(struct error){0});
    for (struct span rest = buffer_span(&text), line, package; span_take_line(&rest, &line);) {
        if (span_starts_with(line, "/"))
            strings_take(folders, span_copy(line));
        bool is_mapping = span_starts_with(line, "MAPPING");
        while (is_mapping && span_take_through(&line, "': '") &&
               span_take_field(&line, '\'', &package)) {
            char *source = span_copy(package);
            strings_take(folders, path_parent(source));
            free(source);
        }
    }
    buffer_release(&text);
}

/* A copy records where it came from (PEP 610). Its packages lie there, or under src. */
static void read_origin(const char *path, string_list *folders)
{
    json_t *origin = json_read_file(path, &(struct error){0});
    struct span url = span_of(json_text(origin, "url"));
    if (!json_is_true(json_at(origin, "dir_info.editable")) && json_has(origin, "dir_info") &&
        span_take(&url, "file://")) {
        char *project = curl_easy_unescape(NULL, url.data, 0, NULL),
             *sources = xprintf("%s/src", project ? project : "");
        strings_add(folders, folder_exists(sources) || !project ? sources : project);
        free(sources);
        curl_free(project);
    }
    json_decref(origin);
}

static void search_beside(const char *folder, struct span programs, string_list *folders)
{
    static const struct {
        const char *files;
        void (*read)(const char *, string_list *);
    } installs[] = {{"*.pth", read_editable},
                    {"__editable__*.py", read_editable},
                    {"*.dist-info/direct_url.json", read_origin}};
    char *written = span_copy(programs), *path = path_join(folder, written);
    for (size_t i = 0; i < COUNT_OF(installs); i++) {
        string_list found = {0};
        matches_list(path, format_text("../lib/python*/*-packages/%s", installs[i].files).text,
                     &found);
        for (size_t j = 0; j < found.count; j++)
            installs[i].read(found.items[j], folders);
        strings_release(&found);
    }
    free(path);
    free(written);
}

/* As in .venv/bin/python, or in a script that sources .venv/bin/activate. */
static void search_word(const char *folder, const char *word, string_list *folders)
{
    for (const char *bin = word; (bin = strstr(bin, "/bin/")); bin++) {
        const char *start = bin, *end = bin + strlen("/bin");
        while (start > word && !strchr(PATH_DELIMITERS, start[-1]))
            start--;
        search_beside(folder, (struct span){start, (size_t)(end - start)}, folders);
        if (start > word)
            search_beside(folder, (struct span){word, (size_t)(end - word)}, folders);
    }
}

void python_sources_list(const json_t *side, const char *folder, string_list *folders)
{
    const json_t *command = json_object_get(side, "command");
    for (size_t i = 0; i < json_array_size(command); i++)
        search_word(folder, json_text_at(command, i), folders);
    for (struct span rest = span_of(side_variable(side, "PATH")), entry;
         span_take_field(&rest, ':', &entry);)
        search_beside(folder, entry, folders);
}
