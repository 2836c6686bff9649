#include "runner/runtimes/wheel.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/new_file.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <zip.h>

#define LARGEST_MEMBER (1024 * MIB)

bool wheel_open_download(struct wheel *wheel, const char *path, struct error *error)
{
    if (!folder_exists(path))
        return wheel_open(wheel, path, error);
    *wheel = (struct wheel){.folder = path};
    FTS *tree = fts_open((char *const[]){(char *)path, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_F)
            strings_add(&wheel->members, path_within(path, entry->fts_path));
    }
    if (tree)
        fts_close(tree);
    return true;
}

bool wheel_open(struct wheel *wheel, const char *path, struct error *error)
{
    int code = 0;
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    *wheel = (struct wheel){.archive = archive};
    if (!archive) {
        zip_error_t cause;
        zip_error_init_with_code(&cause, code);
        fail_input(error,
                   "cannot open it as a wheel or an AAR: %s; check the path, or download it again",
                   zip_error_strerror(&cause));
        zip_error_fini(&cause);
        return false;
    }
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        const char *name = zip_get_name(archive, (zip_uint64_t)i, 0);
        if (name)
            strings_add(&wheel->members, name);
    }
    return true;
}

void wheel_close(struct wheel *wheel)
{
    if (wheel->archive)
        zip_discard(wheel->archive);
    strings_release(&wheel->members);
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
    for (size_t i = 0; i < wheel->members.count; i++) {
        const char *name = wheel->members.items[i], *end = strstr(name, ".dist-info/");
        const char *dash = end ? memrchr(name, '-', (size_t)(end - name)) : NULL;
        const char *build = dash && with_build ? memchr(name, '_', (size_t)(dash - name)) : NULL;
        if (build)
            return xprintf("%.*s+%.*s", (int)(end - dash - 1), dash + 1, (int)(dash - build - 1),
                           build + 1);
        if (dash)
            return xstrndup(dash + 1, (size_t)(end - dash - 1));
    }
    fail_input(error,
               "the file has no .dist-info folder, so it is not a wheel; give the .whl file");
    return NULL;
}

static void read_start(struct wheel *wheel, const char *name, struct buffer *content)
{
    const size_t most = 64 * KIB;
    if (wheel->folder) {
        char *path = path_join(wheel->folder, name);
        file_read(path, most, content, &(struct error){0});
        free(path);
        return;
    }
    zip_file_t *member = zip_fopen(wheel->archive, name, 0);
    if (!member)
        return;
    zip_int64_t count = zip_fread(member, buffer_reserve(content, most), most);
    buffer_set_length(content, (size_t)MAX(count, 0));
    zip_fclose(member);
}

char *wheel_platforms(struct wheel *wheel)
{
    struct buffer facts = {0}, platforms = {0};
    for (size_t i = 0; i < wheel->members.count && facts.length == 0; i++) {
        if (fnmatch("*.dist-info/WHEEL", wheel->members.items[i], FNM_PATHNAME) == 0)
            read_start(wheel, wheel->members.items[i], &facts);
    }
    for (struct span rest = span_of(buffer_text(&facts)), line; span_take_line(&rest, &line);) {
        /* Tag: PYTHON-ABI-PLATFORM */
        if (!span_take(&line, "Tag:") || !span_take_through(&line, "-") ||
            !span_take_through(&line, "-"))
            continue;
        buffer_separate(&platforms, ".");
        buffer_printf(&platforms, "%.*s", SPAN_ARGS(span_trim(line)));
    }
    buffer_release(&facts);
    if (platforms.length == 0)
        buffer_add_text(&platforms, "any");
    return buffer_detach(&platforms);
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
        if (interrupted())
            return fail_system(error, "interrupted");
    }
    return count == 0;
}

static bool copy_unpacked(const char *folder, const char *name, const char *path,
                          struct error *error)
{
    char *source = path_join(folder, name);
    struct span content = {0};
    bool copied = file_map(source, &content, error) && file_write(path, content, error);
    file_unmap(&content);
    free(source);
    return copied;
}

bool wheel_extract_as(struct wheel *wheel, const char *name, const char *path, struct error *error)
{
    if (wheel->folder)
        return copy_unpacked(wheel->folder, name, path, error);
    zip_stat_t stated = {0};
    zip_stat(wheel->archive, name, 0, &stated);
    if (stated.size > LARGEST_MEMBER)
        return fail_input(error,
                          "%s in this archive is over the limit of 1 GiB; give the runtime's "
                          "official wheel or AAR",
                          name);
    struct new_file file;
    zip_file_t *member = zip_fopen(wheel->archive, name, 0);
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
