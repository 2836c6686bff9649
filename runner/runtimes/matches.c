#include "runner/runtimes/matches.h"

#include "base/file.h"

#include <glob.h>

bool matches_have_name(const string_list *paths, const char *name)
{
    bool has = false;
    for (size_t i = 0; i < paths->count; i++)
        has |= strcmp(path_name(paths->items[i]), name) == 0;
    return has;
}

void matches_list(const char *folder, const char *pattern, string_list *paths)
{
    struct buffer whole = {0};
    for (const char *at = folder; *at; at++)
        buffer_printf(&whole, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    buffer_printf(&whole, "/%s", pattern);
    glob_t found = {0};
    if (glob(whole.data, 0, NULL, &found) == GLOB_NOSPACE)
        out_of_memory();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (!path_is_vacant(found.gl_pathv[i]))
            strings_add(paths, found.gl_pathv[i]);
    }
    globfree(&found);
    buffer_release(&whole);
}
