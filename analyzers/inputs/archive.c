#include "analyzers/inputs/archive.h"

#include "analyzers/inputs/layer.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MOST_ZIP_ENTRIES = 10000 };

struct entry {
    struct source source;
    archive_progress *progress;
    void *context;
    zip_file_t *file;
    zip_stat_t sizes;
    uint64_t given_bytes;
};

zip_t *archive_open(int descriptor, struct error *error)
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
    return zip;
}

static ssize_t read_entry(struct source *source, char *bytes, size_t room, struct error *error)
{
    struct entry *entry = (struct entry *)source;
    errno = 0;
    zip_int64_t count = zip_fread(entry->file, bytes, room);
    stop_if_memory_ran_out();
    source->cut_off |= count < 0;
    entry->given_bytes += (uint64_t)MAX(count, 0);
    entry->progress(entry->context, entry->given_bytes, entry->sizes.size);
    return check_expansion(source, entry->given_bytes, error) ? (ssize_t)MAX(count, 0) : -1;
}

static void close_entry(struct source *source)
{
    zip_fclose(((struct entry *)source)->file);
}

struct source *archive_open_entry(zip_t *zip, size_t index, archive_progress *progress,
                                  void *context, struct error *error)
{
    zip_stat_t sizes;
    errno = 0;
    zip_file_t *file =
        zip_stat_index(zip, index, 0, &sizes) == 0 ? zip_fopen_index(zip, index, 0) : NULL;
    stop_if_memory_ran_out();
    if (!file) {
        fail_input(error,
                   "cannot unpack this file from the zip archive: %s; extract it with another "
                   "tool, such as unzip",
                   zip_strerror(zip));
        return NULL;
    }
    struct entry *entry = xmalloc(sizeof *entry);
    *entry = (struct entry){
        .source = {.read = read_entry, .release = close_entry, .stored_bytes = sizes.comp_size},
        .progress = progress,
        .context = context,
        .file = file,
        .sizes = sizes};
    return &entry->source;
}
