#include "cli/excerpt.h"

#include "base/file.h"
#include "base/folder_copy.h"
#include "base/interrupt.h"
#include "base/json_path.h"
#include "base/new_file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/own_output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* Made only once there is something to write, so that an earlier Ctrl-C leaves nothing behind. */
struct file_sink {
    struct byte_sink sink;
    const char *path;
    struct new_file file;
    gzFile stream;
    struct error error;
};

static bool create(struct file_sink *out)
{
    interrupt_catch_signals();
    if (!new_file_open(&out->file, out->path, &out->error))
        return false;
    /* Closing the stream closes its descriptor, and the file needs its own to get a name. */
    int copy = fcntl(out->file.descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return false;
    out->stream = gzdopen(copy, span_ends_with(span_of(out->path), ".gz") ? "wb" : "wbT");
    if (!out->stream)
        out_of_memory();
    return true;
}

static bool write_to_file(struct byte_sink *sink, struct span bytes)
{
    struct file_sink *out = (struct file_sink *)sink;
    if (interrupted())
        errno = EINTR;
    return !interrupted() && (out->stream || create(out)) &&
           gzfwrite(bytes.data, 1, bytes.length, out->stream) == bytes.length;
}

static bool finish_file(struct file_sink *out, struct error *error)
{
    int failure = out->sink.failure;
    if (out->stream && gzclose(out->stream) != Z_OK && !failure)
        failure = errno;
    if (out->error.kind)
        fail_system(error, "%s", out->error.message);
    else if (failure)
        fail_to_write(out->path, failure, error);
    else if (!error->kind)
        new_file_keep(&out->file, error);
    new_file_release(&out->file);
    return !error->kind;
}

/* Before minutes are spent on reading. */
static bool check_out(const struct arguments *arguments, const char *path, const char *trace_path,
                      struct error *error)
{
    struct stat out;
    if (strcmp(path, "-") == 0 || (stat(path, &out) == 0 && !S_ISREG(out.st_mode)))
        return fail_input(error, "--out '%s' is not a file; give a file's name", path);
    if (folder_is_same(path, trace_path))
        return fail_input(error, "--out '%s' is the trace itself; give another name", path);
    if (!own_output_check(arguments, path, OUTPUT_EXCERPT, error))
        return false;
    char *folder = path_parent(path);
    bool is_writable = folder_create(folder, error) &&
                       (access(folder, W_OK) == 0 || fail_to_write(path, errno, error));
    free(folder);
    return is_writable;
}

static void print_excerpt(json_t *excerpt, const char *path, const struct arguments *arguments)
{
    struct stat status;
    double size = stat(path, &status) == 0 ? (double)status.st_size : 0;
    json_set_path(excerpt, "path", path);
    json_set_whole(excerpt, "size_bytes", size);
    struct buffer text = {0};
    excerpt_describe(&text, excerpt);
    buffer_printf(&text, "wrote %s; view it with: perfgate open ", format_size(size).text);
    text_add_printable_shell_word(&text, path);
    buffer_add_char(&text, '\n');
    print_as_asked(arguments, json_incref(excerpt), &text);
}

static enum exit_status trim(const struct arguments *arguments, struct error *error)
{
    struct file_sink out = {.sink.write = write_to_file, .path = arguments_flag(arguments, "out")};
    if (!out.path) {
        fail_input(error, "the excerpt needs a name; give --out FILE");
        return EXIT_BAD_INPUT;
    }
    struct given_trace trace;
    if (given_trace_init(&trace, arguments, error) &&
        check_out(arguments, out.path, trace.path, error) && given_trace_summarise(&trace, error)) {
        json_t *excerpt = given_trace_cut(&trace, &out.sink, error);
        if (finish_file(&out, error))
            print_excerpt(excerpt, out.path, arguments);
        json_decref(excerpt);
    }
    given_trace_release(&trace);
    return EXIT_PASSED;
}

const struct command trim_command = {
    .name = "trim",
    .usage = "TRACE|RUN_FOLDER --out FILE [OPTIONS]",
    .summary = "Cut a large trace down to its slowest inferences, a finding or a time range.",
    .details = "The excerpt is a valid trace of its own, small enough for the Perfetto UI or a bug "
               "report. Choose what to keep with one of --slowest, --finding, or --from and --to.",
    .example = "trace.pftrace --slowest 3 --out short.pftrace",
    .needs = "a trace or a run folder",
    .flags =
        (const struct flag[]){
            {"out", "FILE",
             "Where to write the excerpt, in the trace's own format. A name that ends in .gz is "
             "compressed."},
            EXCERPT_FLAGS,
            {"json", NULL, "Print what was kept as JSON."},
            {0},
        },
    .most_words = 1,
    .run = trim,
};
