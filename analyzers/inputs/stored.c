#include "analyzers/inputs/stored.h"

#include "analyzers/inputs/archive.h"
#include "analyzers/inputs/wrapper.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_NS (500 * NS_PER_MS)

struct stored {
    char *name;
    int file;      /* seekable: the file itself, or the pipe's copy; -1 if the copy failed */
    uint64_t size; /* so far, for a pipe */
    int pipe;      /* -1 once it has ended, or if there is none */
    int copy_errno;
    bool has_path;
    zip_t *archive;
    int64_t opened_ns;
};

struct reader {
    struct source source;
    struct stored *stored;
};

static void show_progress(void *context, uint64_t done, uint64_t size)
{
    const struct stored *stored = context;
    if (clock_now_ns() - stored->opened_ns >= PATIENCE_NS)
        progress_bar(done, stored->pipe >= 0 ? 0 : size, stored->name);
}

/* Most traces need one pass, so a failed copy matters only if another is asked for. */
static ssize_t take_from_pipe(struct stored *stored, char *bytes, size_t room)
{
    ssize_t count = read(stored->pipe, bytes, room);
    if (count == 0) {
        close(stored->pipe);
        stored->pipe = -1;
    }
    if (count <= 0)
        return count;
    stored->size += (uint64_t)count;
    if (stored->file >= 0 && !file_write_all(stored->file, (struct span){bytes, (size_t)count})) {
        stored->copy_errno = errno;
        close(stored->file);
        stored->file = -1;
    }
    return count;
}

static bool fail_without_copy(const struct stored *stored, struct error *error)
{
    return fail_system(
        error,
        "this input must be read twice, but the pipe could not be copied to a temporary file: %s; "
        "point TMPDIR at a folder with enough room, or give a file instead of a pipe",
        strerror(stored->copy_errno));
}

static ssize_t read_stored(struct source *source, char *bytes, size_t room, struct error *error)
{
    struct stored *stored = ((struct reader *)source)->stored;
    bool from_pipe = stored->pipe >= 0 && source->stored_bytes == stored->size;
    if (!from_pipe && stored->file < 0)
        return source->stored_bytes == stored->size || fail_without_copy(stored, error) ? 0 : -1;
    ssize_t count;
    do
        count = from_pipe ? take_from_pipe(stored, bytes, room)
                          : pread(stored->file, bytes, room, (off_t)source->stored_bytes);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        fail_input(error, "cannot read it: %s", strerror(errno));
    source->stored_bytes += (uint64_t)MAX(count, 0);
    show_progress(stored, source->stored_bytes, stored->size);
    return count;
}

static struct source *source_of_stored(struct stored *stored)
{
    struct reader *reader = xmalloc(sizeof *reader);
    *reader = (struct reader){{.read = read_stored}, stored};
    return &reader->source;
}

/* A zip's directory is at its end, so all of a pipe is needed first. */
static bool open_if_archive(struct stored *stored, struct error *error)
{
    struct input input;
    input_init(&input, source_of_stored(stored));
    bool is_archive = span_starts_with(input_peek(&input, 4), "PK\3\4");
    if (is_archive && stored->pipe >= 0)
        input_drain(&input, UINT64_MAX);
    if (input_finish(&input, error) && stored->file < 0)
        fail_without_copy(stored, error);
    if (is_archive && !error->kind)
        stored->archive = archive_open(stored->file, error);
    return !error->kind;
}

static bool open_descriptor(struct stored *stored, const char *path, struct error *error)
{
    int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    stored->file = descriptor;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return fail_input(error, "cannot open it: %s; check the path", strerror(errno));
    if (isatty(descriptor))
        return fail_input(error, "this is a terminal; pipe a trace in, or give a file's path");
    if (S_ISDIR(status.st_mode))
        return fail_input(error, "this is a folder; give the path of one trace or log in it");
    if (S_ISREG(status.st_mode)) {
        stored->size = (uint64_t)status.st_size;
        stored->has_path = strcmp(path, "-") != 0;
        return true;
    }
    stored->pipe = descriptor;
    stored->file = file_open_temporary();
    stored->copy_errno = errno;
    return true;
}

struct stored *stored_open(const char *path, struct error *error)
{
    struct stored *stored = xmalloc(sizeof *stored);
    *stored = (struct stored){.name = xstrdup(strcmp(path, "-") ? path_name(path) : "the pipe"),
                              .pipe = -1,
                              .opened_ns = clock_now_ns()};
    if (open_descriptor(stored, path, error) && open_if_archive(stored, error))
        return stored;
    stored_close(stored);
    return NULL;
}

void stored_close(struct stored *stored)
{
    if (!stored)
        return;
    progress_clear();
    if (stored->archive)
        zip_discard(stored->archive);
    if (stored->file >= 0)
        close(stored->file);
    if (stored->pipe >= 0)
        close(stored->pipe);
    free(stored->name);
    free(stored);
}

bool stored_is_archive(const struct stored *stored)
{
    return stored->archive != NULL;
}

size_t stored_entry_count(const struct stored *stored)
{
    return (size_t)zip_get_num_entries(stored->archive, 0);
}

const char *stored_entry_name(const struct stored *stored, size_t entry)
{
    const char *name = zip_get_name(stored->archive, entry, 0);
    return name ? name : "";
}

bool stored_start_as(struct stored *stored, size_t entry, bool is_table, struct input *input,
                     struct error *error)
{
    *input = (struct input){0};
    struct source *source =
        stored->archive ? archive_open_entry(stored->archive, entry, show_progress, stored, error)
                        : source_of_stored(stored);
    if (source)
        input_init(input, source);
    return source && input_unwrap(input, is_table, error);
}

bool stored_start(struct stored *stored, size_t entry, struct input *input, struct error *error)
{
    return stored_start_as(stored, entry, false, input, error);
}

bool stored_is_one_file(const struct stored *stored)
{
    return stored->has_path && !stored->archive;
}

int stored_share_if_plain(const struct stored *stored, const struct input *input)
{
    bool is_plain = stored->has_path && input->source->read == read_stored && input->offset == 0;
    return is_plain ? fcntl(stored->file, F_DUPFD_CLOEXEC, 0) : -1;
}
