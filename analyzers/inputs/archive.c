#include "analyzers/inputs/archive.h"

#include "analyzers/inputs/layer.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zip.h>

struct archive {
    zip_t *zip;
    archive_progress *progress;
    void *context;
};

struct entry {
    struct source source;
    struct archive *archive;
    zip_file_t *file;
    zip_stat_t sizes;
    uint64_t given_bytes;
};

struct archive *archive_open(int descriptor, archive_progress *progress, void *context,
                             struct error *error)
{
    int own = fcntl(descriptor, F_DUPFD_CLOEXEC, 0), code = 0;
    lseek(own, 0, SEEK_SET);
    errno = 0;
    zip_t *zip = zip_fdopen(own, 0, &code);
    stop_if_memory_ran_out();
    if (!zip) {
        zip_error_t cause;
        zip_error_init_with_code(&cause, code);
        fail_input(error, "this zip archive cannot be read, and may be cut off: %s; copy it again",
                   zip_error_strerror(&cause));
        zip_error_fini(&cause);
        close(own);
        return NULL;
    }
    if (zip_get_num_entries(zip, 0) > MOST_ZIP_ENTRIES) {
        fail_input(error, "this zip archive has over %d files; extract the trace from it",
                   MOST_ZIP_ENTRIES);
        zip_discard(zip);
        return NULL;
    }
    struct archive *archive = xmalloc(sizeof *archive);
    *archive = (struct archive){zip, progress, context};
    return archive;
}

void archive_close(struct archive *archive)
{
    if (archive)
        zip_discard(archive->zip);
    free(archive);
}

size_t archive_entry_count(const struct archive *archive)
{
    return (size_t)zip_get_num_entries(archive->zip, 0);
}

const char *archive_entry_name(const struct archive *archive, size_t entry)
{
    const char *name = zip_get_name(archive->zip, entry, 0);
    return name ? name : "";
}

static ssize_t read_entry(struct source *source, char *bytes, size_t room, struct error *error)
{
    struct entry *entry = (struct entry *)source;
    errno = 0;
    zip_int64_t count = zip_fread(entry->file, bytes, room);
    stop_if_memory_ran_out();
    source->cut_off |= count < 0;
    entry->given_bytes += (uint64_t)MAX(count, 0);
    entry->archive->progress(entry->archive->context, entry->given_bytes, entry->sizes.size);
    return check_expansion(source, entry->given_bytes, error) ? (ssize_t)MAX(count, 0) : -1;
}

static void free_entry(struct source *source)
{
    zip_fclose(((struct entry *)source)->file);
    free(source);
}

struct source *archive_open_entry(struct archive *archive, size_t index, struct error *error)
{
    zip_stat_t sizes;
    errno = 0;
    zip_file_t *file = zip_stat_index(archive->zip, index, 0, &sizes) == 0
                           ? zip_fopen_index(archive->zip, index, 0)
                           : NULL;
    stop_if_memory_ran_out();
    if (!file) {
        fail_input(error,
                   "cannot unpack this file from the zip archive: %s; extract it with another "
                   "tool, such as unzip",
                   zip_strerror(archive->zip));
        return NULL;
    }
    struct entry *entry = xmalloc(sizeof *entry);
    *entry = (struct entry){
        .source = {.read = read_entry, .free = free_entry, .stored_bytes = sizes.comp_size},
        .archive = archive,
        .file = file,
        .sizes = sizes};
    return &entry->source;
}
