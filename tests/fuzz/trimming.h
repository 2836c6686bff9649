/* Trims bytes in memory and checks the excerpt, for the fuzzers and the unit tests alike. */
#ifndef PERFGATE_TESTS_FUZZ_TRIMMING_H
#define PERFGATE_TESTS_FUZZ_TRIMMING_H

#include "analyzers/timeline/summarise.h"
#include "analyzers/traces/reader.h"
#include "analyzers/trim/trim.h"
#include "base/file.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct memory_sink {
    struct byte_sink sink;
    struct buffer *bytes;
};

static inline bool write_to_memory(struct byte_sink *sink, struct span bytes)
{
    buffer_add(((struct memory_sink *)sink)->bytes, bytes.data, bytes.length);
    return true;
}

static inline struct stored *store_bytes(struct span bytes, struct error *error)
{
    int file = memfd_create("bytes", MFD_CLOEXEC);
    if (file < 0 || !file_write_all(file, bytes))
        abort();
    char *path = xprintf("/proc/self/fd/%d", file);
    struct stored *stored = stored_open(path, error);
    free(path);
    close(file);
    return stored;
}

/* A range is in thirds of the trace. Gives the format, or NULL on failure. */
static inline const struct trace_format *trim_bytes(struct span bytes,
                                                    struct selection_request request,
                                                    size_t window_events, struct buffer *excerpt,
                                                    struct error *error)
{
    const struct trace_options options = {.window_events = window_events};
    struct memory_sink out = {{.write = write_to_memory}, excerpt};
    struct stored *stored = store_bytes(bytes, error);
    struct trace_source source = {0};
    struct trace_summary summary = {0};
    struct selection selection = {0};
    uint64_t size;
    if (stored && trim_find_trace(stored, NULL, &source, error) &&
        trim_measure(source, MIB, &size, error) &&
        trace_summarise(source, &options, &summary, error)) {
        int64_t third_ns = (summary.contents.last_ns - summary.contents.first_ns) / 3;
        request.from_ns *= third_ns;
        request.to_ns *= third_ns;
        if (selection_init(&selection, &summary, &request, error))
            trim_write(source, &options, &summary, &selection.stretches, &out.sink, error);
    }
    selection_release(&selection);
    trace_summary_release(&summary);
    stored_close(stored);
    return error->kind ? NULL : source.format;
}

static inline bool is_whole(struct span excerpt, const struct trace_format *format)
{
    struct error error = {0};
    struct trace_summary summary = {0};
    struct stored *stored = store_bytes(excerpt, &error);
    bool whole = stored &&
                 trace_summarise((struct trace_source){stored, 0, format},
                                 &(struct trace_options){.window_events = 256}, &summary, &error) &&
                 !summary.damage.cut_off;
    trace_summary_release(&summary);
    stored_close(stored);
    if (format != &chrome_json_format)
        return whole;
    json_t *parsed =
        json_loadb(excerpt.data, excerpt.length, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    json_decref(parsed);
    return whole && parsed;
}

/* However bad the bytes, they are refused as input or give an excerpt that is whole. */
static inline bool trims_soundly(struct span bytes)
{
    static const struct selection_request requests[] = {
        {.kind = SELECT_RANGE, .from_ns = 1, .to_ns = 2},
        {.kind = SELECT_SLOWEST, .count = 2},
        {.kind = SELECT_FINDING, .check = "allocation_spike"},
    };
    bool is_sound = true;
    for (size_t i = 0; i < COUNT_OF(requests) && is_sound; i++) {
        struct error error = {0};
        struct buffer excerpt = {0};
        const struct trace_format *format = trim_bytes(bytes, requests[i], 256, &excerpt, &error);
        is_sound = format ? is_whole((struct span){excerpt.data, excerpt.length}, format)
                          : error.kind == ERROR_INPUT;
        buffer_release(&excerpt);
    }
    return is_sound;
}

#endif
