#include "runner/runtimes/wheel.h"

#include "base/file.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <zip.h>

#define LARGEST_MEMBER (1024 * MIB)

struct wheel {
    zip_t *archive;
};

struct wheel *wheel_open(const char *path, struct error *error)
{
    int code = 0;
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    if (!archive) {
        zip_error_t cause;
        zip_error_init_with_code(&cause, code);
        fail_input(error,
                   "cannot open it as a wheel or an AAR: %s; check the path, or download it again",
                   zip_error_strerror(&cause));
        zip_error_fini(&cause);
        return NULL;
    }
    struct wheel *wheel = xmalloc(sizeof *wheel);
    wheel->archive = archive;
    return wheel;
}

void wheel_close(struct wheel *wheel)
{
    if (wheel)
        zip_discard(wheel->archive);
    free(wheel);
}

bool wheel_is_version(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr(".+_", *at))
            return false;
    }
    return is_digit(*text);
}

char *wheel_version(struct wheel *wheel, bool with_build, struct error *error)
{
    for (zip_int64_t i = 0; i < zip_get_num_entries(wheel->archive, 0); i++) {
        const char *name = zip_get_name(wheel->archive, (zip_uint64_t)i, 0);
        const char *end = name ? strstr(name, ".dist-info/") : NULL;
        const char *dash = end ? memrchr(name, '-', (size_t)(end - name)) : NULL;
        const char *build = dash && with_build ? memchr(name, '_', (size_t)(dash - name)) : NULL;
        if (build)
            return xprintf("%.*s+%.*s", (int)(end - dash - 1), dash + 1, (int)(dash - build - 1),
                           build + 1);
        if (dash)
            return xstrndup(dash + 1, (size_t)(end - dash - 1));
    }
    fail_input(error, "it has no .dist-info folder, so it is no wheel; give the .whl file");
    return NULL;
}

void wheel_list(struct wheel *wheel, const char *prefix, string_list *paths)
{
    for (zip_int64_t i = 0; i < zip_get_num_entries(wheel->archive, 0); i++) {
        const char *name = zip_get_name(wheel->archive, (zip_uint64_t)i, 0);
        if (name && span_starts_with(span_of(name), prefix))
            strings_add(paths, name);
    }
}

static zip_flags_t lookup_for(const char *name)
{
    return strchr(name, '/') ? 0 : ZIP_FL_NODIR;
}

bool wheel_has(struct wheel *wheel, const char *name)
{
    return zip_name_locate(wheel->archive, name, lookup_for(name)) >= 0;
}

bool wheel_extract_as(struct wheel *wheel, const char *name, const char *path, struct error *error)
{
    struct buffer content = {0};
    zip_file_t *member = zip_fopen(wheel->archive, name, lookup_for(name));
    zip_int64_t count = -1;
    while (member && content.length <= LARGEST_MEMBER &&
           (count = zip_fread(member, buffer_reserve(&content, MIB), MIB)) > 0)
        buffer_set_length(&content, content.length + (size_t)count);
    if (member)
        zip_fclose(member);

    bool extracted =
        count == 0 ? file_write(path, (struct span){content.data, content.length}, error)
                   : fail_input(error, "its %s is damaged or over 1 GiB; download it again", name);
    buffer_release(&content);
    return extracted;
}

bool wheel_extract(struct wheel *wheel, const char *name, const char *folder, struct error *error)
{
    char *path = path_join(folder, path_name(name));
    bool extracted = wheel_extract_as(wheel, name, path, error);
    free(path);
    return extracted;
}
