#include "cli/excerpt.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/units.h"
#include "cli/viewer.h"

#include <stdlib.h>
#include <unistd.h>

/* The UI has 2 GB, and its tables take a few times the size of the trace. */
#define USUAL_LARGEST_BYTES (512.0 * MIB)

struct opening {
    struct byte_sink sink; /* to `file` */
    const struct arguments *arguments;
    struct given_trace trace;
    struct viewer viewer;
    double largest_bytes;
    int file; /* what is served */
    uint64_t written_bytes;
};

static bool write_to_file(struct byte_sink *sink, struct span bytes)
{
    struct opening *opening = (struct opening *)sink;
    if (opening->file < 0)
        opening->file = file_open_temporary();
    opening->written_bytes += bytes.length;
    return opening->file >= 0 && file_write_all(opening->file, bytes);
}

static bool serve(struct opening *opening, const char *prefix, struct error *error)
{
    if (opening->sink.failure)
        return fail_system(error,
                           "cannot write a temporary file: %s; point TMPDIR at a folder with room",
                           strerror(opening->sink.failure));
    const char *path = opening->trace.path;
    char *name = xprintf("%s%s", prefix, strcmp(path, "-") ? path_name(path) : "trace");
    viewer_serve(&opening->viewer, opening->file, name, error);
    free(name);
    return !error->kind;
}

/* The UI knows fewer kinds of compression and encoding, so it gets a copy with none. */
static bool serve_whole(struct opening *opening, struct error *error)
{
    struct trace_source source = opening->trace.source;
    struct input input;
    if (stored_start(source.stored, source.entry, &input, error)) {
        opening->file = stored_share_if_plain(source.stored, &input);
        bool needs_copy = opening->file < 0;
        for (struct span ahead; needs_copy && (ahead = input_peek(&input, 1)).length > 0;
             input_skip(&input, ahead.length))
            byte_sink_add(&opening->sink, ahead);
    }
    if (input.error.kind)
        *error = input.error;
    input_release(&input);
    return error->kind ? given_trace_blame(&opening->trace, error) : serve(opening, "", error);
}

/* With no inference to go by, as much of its start as should fit. */
static bool request_start(struct opening *opening, struct error *error)
{
    struct given_trace *trace = &opening->trace;
    uint64_t bytes;
    if (!trim_measure(trace->source, UINT64_MAX, &bytes, error))
        return given_trace_blame(trace, error);
    double length_ns = json_number(trace->summary.contents.facts, "duration_ns");
    trace->request = (struct selection_request){
        .kind = SELECT_RANGE,
        .to_ns = (int64_t)(length_ns * MIN(opening->largest_bytes / (double)bytes, 1) / 2)};
    return true;
}

static bool serve_excerpt(struct opening *opening, struct error *error)
{
    struct given_trace *trace = &opening->trace;
    if (!given_trace_summarise(trace, error))
        return false;
    bool has_inferences = trace->summary.inferences.count > 0 && !trace->summary.spans_whole_trace;
    if (!trace->has_request && !has_inferences && !request_start(opening, error))
        return false;
    json_t *excerpt = given_trace_cut(trace, &opening->sink, error);
    if (!excerpt)
        return false;
    struct buffer text = {0};
    excerpt_describe(&text, excerpt);
    if ((double)opening->written_bytes > opening->largest_bytes)
        buffer_printf(&text,
                      "the excerpt still has %s; if the UI runs out of memory, keep less with "
                      "--slowest or --from and --to\n",
                      format_size((double)opening->written_bytes).text);
    print_buffer(&text);
    json_decref(excerpt);
    return serve(opening, "excerpt-of-", error);
}

/* The caller frees the result, which may be NULL. */
static char *find_processor(const struct arguments *arguments)
{
    static const char *const names[] = {"trace_processor_shell", "trace_processor"};
    const char *given = arguments_flag(arguments, "trace-processor"), *folders = env_or("PATH", "");
    if (given)
        return xstrdup(given);
    for (struct span rest = span_of(folders), folder; span_take_field(&rest, ':', &folder);) {
        for (size_t i = 0; i < COUNT_OF(names) && folder.length > 0; i++) {
            char *path = xprintf("%.*s/%s", SPAN_ARGS(folder), names[i]);
            if (file_exists(path) && access(path, X_OK) == 0)
                return path;
            free(path);
        }
    }
    return NULL;
}

static bool show_large(struct opening *opening, struct error *error)
{
    const struct given_trace *trace = &opening->trace;
    bool is_one_file = stored_is_one_file(trace->source.stored);
    char *program = is_one_file ? find_processor(opening->arguments) : NULL;
    progress_note("the trace holds over %s, too much for the Perfetto UI; %s%s",
                  format_size(opening->largest_bytes).text,
                  program       ? "starting "
                  : is_one_file ? "trimming it, as no trace_processor is on the PATH"
                                : "trimming it",
                  program ? program : "");
    if (program)
        viewer_run_processor(&opening->viewer, program, trace->path, error);
    else
        serve_excerpt(opening, error);
    free(program);
    return !error->kind;
}

static bool show(struct opening *opening, struct error *error)
{
    if (opening->trace.has_request)
        return serve_excerpt(opening, error);
    uint64_t bytes, most = (uint64_t)MIN(opening->largest_bytes, 0x1p62);
    if (!trim_measure(opening->trace.source, most, &bytes, error))
        return given_trace_blame(&opening->trace, error);
    return bytes > most ? show_large(opening, error) : serve_whole(opening, error);
}

static enum exit_status open_trace(const struct arguments *arguments, struct error *error)
{
    struct opening opening = {.arguments = arguments,
                              .viewer.listener = -1,
                              .largest_bytes = USUAL_LARGEST_BYTES,
                              .sink.write = write_to_file,
                              .file = -1};
    int64_t port = PERFETTO_PORT;
    if (arguments_quantity(arguments, "largest", QUANTITY_SIZE, &opening.largest_bytes, error) &&
        arguments_whole(arguments, "port", 0, UINT16_MAX, &port, error) &&
        given_trace_init(&opening.trace, arguments, error) &&
        viewer_init(&opening.viewer, arguments_flag_or(arguments, "ui", PERFETTO_UI),
                    (uint16_t)port, !arguments_flag(arguments, "no-browser"), error))
        show(&opening, error);
    if (opening.file >= 0)
        close(opening.file);
    viewer_release(&opening.viewer);
    given_trace_release(&opening.trace);
    return EXIT_PASSED;
}

const struct command open_command = {
    .name = "open",
    .usage = "TRACE|RUN_FOLDER [OPTIONS]",
    .summary = "Show a trace, or a part of it, in the Perfetto UI in your browser.",
    .details = "The trace is served to your browser from this machine, and is not uploaded. A "
               "trace that is too large for the UI is loaded into Perfetto's trace_processor if "
               "that is installed, and is otherwise cut down as by 'perfgate trim'.",
    .example = "perfgate-out --finding latency",
    .needs = "a trace or a run folder",
    .flags =
        (const struct flag[]){
            {"port", "N", "The local port to serve on; 0 takes any free port. Default: 9001"},
            {"no-browser", NULL, "Print the address, and do not start a browser."},
            {"largest", "SIZE", "The largest trace that the UI is given whole. Default: 512MiB"},
            {"trace-processor", "PROGRAM",
             "Perfetto's trace_processor, for a larger trace. Default: the one in PATH."},
            {"ui", "URL", "A copy of the Perfetto UI to use instead of " PERFETTO_UI "."},
            EXCERPT_FLAGS,
            {0},
        },
    .most_words = 1,
    .run = open_trace,
};
