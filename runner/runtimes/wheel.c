#include "runner/runtimes/wheel.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/new_file.h"

#include <ctype.h>
#include <errno.h>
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

/* False with no error if the member is missing, damaged, or longer than it says. */
static bool copy(zip_file_t *member, zip_uint64_t size, const struct new_file *file,
                 struct error *error)
{
    char part[64 * KIB];
    zip_int64_t count = -1;
    while (member && (count = zip_fread(member, part, sizeof part)) > 0 &&
           (zip_uint64_t)count <= size) {
        size -= (zip_uint64_t)count;
        if (!file_write_all(file->descriptor, (struct span){part, (size_t)count}))
            return fail_to_write(file->path, errno, error);
    }
    return count == 0;
}

bool wheel_extract_as(struct wheel *wheel, const char *name, const char *path, struct error *error)
{
    zip_stat_t stated = {0};
    zip_stat(wheel->archive, name, lookup_for(name), &stated);
    if (stated.size > LARGEST_MEMBER)
        return fail_input(error, "its %s is over the limit of 1 GiB; give the maker's own file",
                          name);
    struct new_file file;
    zip_file_t *member = zip_fopen(wheel->archive, name, lookup_for(name));
    bool extracted = new_file_open(&file, path, error) && copy(member, stated.size, &file, error);
    if (extracted)
        new_file_keep(&file, error);
    else
        fail_input(error, "its %s is damaged; download it again", name);
    new_file_release(&file);
    if (member)
        zip_fclose(member);
    return !error->kind;
}

bool wheel_extract(struct wheel *wheel, const char *name, const char *folder, struct error *error)
{
    char *path = path_join(folder, path_name(name));
    bool extracted = wheel_extract_as(wheel, name, path, error);
    free(path);
    return extracted;
}
