#include "runner/runtimes/release_archive.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/new_file.h"
#include "runner/runtimes/llama_build.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zip.h>
#include <zlib.h>

#define ZIP_MAGIC "PK\3\4"
#define GZIP_MAGIC "\x1f\x8b"

enum { MOST_MEMBERS = 20000, MOST_GIB = 8, TAR_BLOCK = 512, LONGEST_TAR_EXTENSION = 65536 };

struct unpacking {
    const char *folder;
    gzFile tar;         /* the bytes come from this, */
    zip_file_t *member; /* or else from this */
    size_t members;
    uint64_t room;
    struct error *error;
};

static bool fail_as_damaged(struct unpacking *unpacking)
{
    return fail_input(unpacking->error, "the archive is damaged or cut short; download it again");
}

static int64_t read_some(struct unpacking *unpacking, char *bytes, size_t count)
{
    return unpacking->tar ? gzread(unpacking->tar, bytes, (unsigned)count)
                          : zip_fread(unpacking->member, bytes, count);
}

static bool read_all(struct unpacking *unpacking, char *bytes, size_t count)
{
    if (interrupted())
        return fail_system(unpacking->error, "interrupted");
    return read_some(unpacking, bytes, count) == (int64_t)count || fail_as_damaged(unpacking);
}

/* To the file, or with NULL to nowhere. */
static bool pass_on(struct unpacking *unpacking, uint64_t size, const struct new_file *file)
{
    char part[64 * KIB];
    for (size_t count; (count = (size_t)MIN(size, sizeof part)) > 0; size -= count) {
        if (!read_all(unpacking, part, count))
            return false;
        if (file && !file_write_all(file->descriptor, (struct span){part, count}))
            return fail_to_write(file->path, errno, unpacking->error);
    }
    return true;
}

static bool admit(struct unpacking *unpacking, uint64_t size)
{
    if (++unpacking->members > MOST_MEMBERS || size > unpacking->room)
        return fail_input(
            unpacking->error,
            "the archive is over the limit of %d files or %d GiB; unpack it, and give the folder",
            MOST_MEMBERS, MOST_GIB);
    unpacking->room -= size;
    return true;
}

static bool is_library(const char *name)
{
    return fnmatch("lib*.so", path_name(name), 0) == 0 ||
           fnmatch("lib*.so.[0-9]*", path_name(name), 0) == 0;
}

/* The new file's path, which the caller frees, or NULL. */
static char *claim(struct unpacking *unpacking, const char *name)
{
    char *path = path_join(unpacking->folder, path_name(name));
    struct stat status;
    if (lstat(path, &status) != 0)
        return path;
    fail_input(unpacking->error,
               "the archive holds %s twice; unpack it, and give one build's folder",
               path_name(name));
    free(path);
    return NULL;
}

static void take_file(struct unpacking *unpacking, const char *name, uint64_t size)
{
    struct new_file file = {0};
    char *path = claim(unpacking, name);
    if (path && new_file_open(&file, path, unpacking->error) && pass_on(unpacking, size, &file))
        new_file_keep(&file, unpacking->error);
    new_file_release(&file);
    free(path);
}

static void take_link(struct unpacking *unpacking, const char *name, const char *end)
{
    bool is_useful = is_library(end) && strcmp(path_name(name), path_name(end)) != 0;
    char *path = is_useful ? claim(unpacking, name) : NULL;
    if (path && symlink(path_name(end), path) != 0)
        fail_to_write(path, errno, unpacking->error);
    free(path);
}

static void note_sign(struct unpacking *unpacking, const char *name)
{
    char *path = path_join(unpacking->folder, path_name(name));
    if (!is_library(name) && llama_build_is_sign(name))
        file_write(path, span_of(""), unpacking->error);
    free(path);
}

static void take_from_zip(struct unpacking *unpacking, zip_t *zip, const zip_stat_t *stated)
{
    zip_uint8_t system = 0;
    zip_uint32_t attributes = 0;
    zip_file_get_external_attributes(zip, stated->index, 0, &system, &attributes);
    char end[PATH_MAX] = "";
    unpacking->member = zip_fopen_index(zip, stated->index, 0);
    if (!unpacking->member) {
        fail_as_damaged(unpacking);
        return;
    }
    if (system != ZIP_OPSYS_UNIX || !S_ISLNK(attributes >> 16))
        take_file(unpacking, stated->name, stated->size);
    else if (read_all(unpacking, end, (size_t)MIN(stated->size, sizeof end - 1)))
        take_link(unpacking, stated->name, end);
    /* Only a read past the end checks the sum. */
    if (read_some(unpacking, end, 1) != 0)
        fail_as_damaged(unpacking);
    zip_fclose(unpacking->member);
}

static void unpack_zip(struct unpacking *unpacking, const char *path)
{
    zip_t *zip = zip_open(path, ZIP_RDONLY, NULL);
    if (!zip) {
        fail_as_damaged(unpacking);
        return;
    }
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip, 0) && !unpacking->error->kind; i++) {
        zip_stat_t stated;
        if (zip_stat_index(zip, (zip_uint64_t)i, 0, &stated) != 0)
            fail_as_damaged(unpacking);
        else if (admit(unpacking, stated.size) && is_library(stated.name))
            take_from_zip(unpacking, zip, &stated);
        else
            note_sign(unpacking, stated.name);
    }
    zip_discard(zip);
}

struct tar_header {
    char name[100], mode_and_owner[24], size[12], time[12], sum[8], kind, link[100], rest[255];
};

/* What earlier members have said of the next one, whose header has too little room. */
struct long_names {
    char name[PATH_MAX], link[PATH_MAX];
};

static void set_name(char *name, const char *text, size_t length)
{
    snprintf(name, PATH_MAX, "%.*s", (int)length, text);
}

static void read_extension(struct unpacking *unpacking, char kind, uint64_t size,
                           struct long_names *names)
{
    char text[LONGEST_TAR_EXTENSION];
    if (!(size <= sizeof text ? read_all(unpacking, text, (size_t)size)
                              : fail_as_damaged(unpacking)))
        return;
    if (kind != 'x')
        set_name(kind == 'L' ? names->name : names->link, text, (size_t)size);
    int64_t length;
    for (struct span rest = {text, (size_t)size}, line;
         kind == 'x' && span_take_line(&rest, &line) && span_take_integer(&line, &length);) {
        if (span_take(&line, " path="))
            set_name(names->name, line.data, line.length);
        else if (span_take(&line, " linkpath="))
            set_name(names->link, line.data, line.length);
    }
}

static void take_from_tar(struct unpacking *unpacking, const struct tar_header *header,
                          uint64_t size, struct long_names *names)
{
    if (!*names->name)
        set_name(names->name, header->name, sizeof header->name);
    if (!*names->link)
        set_name(names->link, header->link, sizeof header->link);
    bool is_file = header->kind == '0' || header->kind == '\0';
    if (is_file && is_library(names->name))
        take_file(unpacking, names->name, size);
    else if (pass_on(unpacking, size, NULL))
        note_sign(unpacking, names->name);
    if ((header->kind == '1' || header->kind == '2') && is_library(names->name))
        take_link(unpacking, names->name, names->link);
    *names->name = *names->link = '\0';
}

static void unpack_tar(struct unpacking *unpacking)
{
    struct long_names names = {0};
    struct tar_header header = {0};
    while (!unpacking->error->kind && read_all(unpacking, (char *)&header, TAR_BLOCK) &&
           *header.name) {
        char digits[sizeof header.size + 1] = "", *end;
        memcpy(digits, header.size, sizeof header.size);
        uint64_t size = strtoull(digits, &end, 8);
        if (end == digits)
            fail_input(unpacking->error,
                       "the file is not a tar archive, or is damaged; download it again");
        if (end == digits || !admit(unpacking, size))
            return;
        if (header.kind && strchr("LKx", header.kind))
            read_extension(unpacking, header.kind, size, &names);
        else
            take_from_tar(unpacking, &header, size, &names);
        pass_on(unpacking, -size % TAR_BLOCK, NULL);
    }
    /* gzip's sum comes last. */
    int code = Z_OK;
    while (!unpacking->error->kind && read_some(unpacking, (char *)&header, TAR_BLOCK) > 0)
        admit(unpacking, TAR_BLOCK);
    gzerror(unpacking->tar, &code);
    if (code != Z_OK)
        fail_as_damaged(unpacking);
}

static bool starts_with(const char *path, const char *magic)
{
    struct span content;
    bool does = file_map(path, &content, &(struct error){0}) && span_starts_with(content, magic);
    file_unmap(&content);
    return does;
}

bool release_archive_is_one(const char *path)
{
    return starts_with(path, ZIP_MAGIC) || starts_with(path, GZIP_MAGIC);
}

bool release_archive_unpack(const char *path, const char *folder, struct error *error)
{
    struct unpacking unpacking = {
        .folder = folder, .room = (uint64_t)MOST_GIB * 1024 * MIB, .error = error};
    if (starts_with(path, ZIP_MAGIC)) {
        unpack_zip(&unpacking, path);
    } else if ((unpacking.tar = gzopen(path, "rbe"))) {
        unpack_tar(&unpacking);
        gzclose(unpacking.tar);
    } else {
        fail_as_damaged(&unpacking);
    }
    return !error->kind;
}
