#include "tests/support/reading.h"

#include "analyzers/cases/recorded.h"
#include "analyzers/inspect/inspection.h"
#include "analyzers/overview/overview.h"
#include "analyzers/results/token_tests.h"
#include "analyzers/timeline/summarise.h"
#include "base/file.h"
#include "reports/inspection/inspection.h"
#include "reports/report.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void read_as(const char *path, struct forced_format format,
                    const struct trace_options *options, recording_list *recordings,
                    struct error *error)
{
    struct stored *stored = stored_open(path, error);
    struct input input = {0};
    if (stored && format.trace)
        trace_summarise((struct trace_source){stored, 0, format.trace}, options,
                        &recordings_add(recordings)->trace, error);
    else if (stored && format.profile && stored_start(stored, 0, &input, error))
        format.profile->read(&input, recordings, error);
    input_release(&input);
    stored_close(stored);
    for (size_t i = 0; i < recordings->count; i++) {
        recordings->items[i].source = xstrdup("bytes");
        recordings->items[i].format = "forced";
    }
}

bool read_bytes(struct span bytes, struct forced_format format, const struct trace_options *options,
                recording_list *recordings, struct error *error)
{
    int file = memfd_create("bytes", MFD_CLOEXEC);
    if (file < 0 || !file_write_all(file, bytes))
        abort();
    char *path = xprintf("/proc/self/fd/%d", file);
    if (format.trace || format.profile)
        read_as(path, format, options, recordings, error);
    else
        recordings_read(path, options, recordings, error);
    free(path);
    close(file);
    return !error->kind;
}

bool exercise_bytes(struct span bytes, struct forced_format format, struct error *error)
{
    recording_list recordings = {0};
    struct buffer text = {0};
    struct result result = result_new();
    if (read_bytes(bytes, format, &(struct trace_options){.window_events = 256}, &recordings,
                   error)) {
        json_t *inspection = inspection_of(&recordings);
        inspection_render(&text, inspection);
        json_decref(inspection);
        token_tests_judge(&result.cases, &recordings, NULL, NULL);
        /* One log in four is its own other side, for the pooling and matching of launches. */
        recording_list old = {0};
        if (format.profile == &benchmark_log_format && bytes.length % 4 == 0)
            read_bytes(bytes, format, &(struct trace_options){0}, &old, error);
        recorded_judge(&result, &recordings,
                       &(struct recorded_context){.old = old.count > 0 ? &old : NULL}, error);
        recordings_release(&old);
        overview_finish(&result);
        terminal_render(&text, &result, (struct terminal){.width = 40});
        html_reporter.render(&text, &result);
    }
    result_release(&result);
    buffer_release(&text);
    recordings_release(&recordings);
    return !error->kind;
}
