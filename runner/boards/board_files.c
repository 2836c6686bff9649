#include "runner/boards/board_files.h"

#include "base/file.h"

#include <fnmatch.h>
#include <stdlib.h>

json_t *board_files_parse(struct span output)
{
    json_t *files = json_object();
    for (struct span line, path; span_take_line(&output, &line);) {
        if (span_take(&line, "hardware-") && span_take_field(&line, '=', &path) &&
            is_plain_ascii(path))
            json_object_setn_new(files, path.data, path.length, json_printable(line));
    }
    return files;
}

const char *board_file_beside(const json_t *files, const char *path, const char *name)
{
    char *beside = xprintf("%.*s%s", (int)(path_name(path) - path), path, name);
    const char *text = json_text(files, beside);
    free(beside);
    return text;
}

bool board_file_matches(const char *path, const char *pattern)
{
    return fnmatch(pattern, path, FNM_PATHNAME) == 0;
}
