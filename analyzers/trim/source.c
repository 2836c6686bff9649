/* Finding the trace in a file, and telling its size. */
#include "analyzers/trim/trim.h"

#include "analyzers/inputs/unrecognised.h"
#include "analyzers/traces/reader.h"
#include "base/file.h"

enum { LISTED_ENTRIES = 10 };

static enum certainty recognise(struct trace_source *source, struct error *error)
{
    struct input input;
    enum certainty certainty = CERTAINLY_NOT;
    if (stored_start(source->stored, source->entry, &input, error)) {
        struct span start = input_peek(&input, RECOGNITION_BYTES);
        start.length = MIN(start.length, RECOGNITION_BYTES);
        source->format = trace_format_of(start, &certainty);
        if (!source->format)
            fail_as_unrecognised(start, false, error);
    }
    return input_finish(&input, error) ? certainty : CERTAINLY_NOT;
}

static bool find_in_archive(const char *wanted, struct trace_source *source, struct error *error)
{
    struct stored *stored = source->stored;
    struct buffer names = {0};
    size_t traces = 0, fitting = 0;
    for (size_t entry = 0; entry < stored_entry_count(stored); entry++) {
        const char *name = stored_entry_name(stored, entry);
        struct trace_source candidate = {.stored = stored, .entry = entry};
        bool is_wanted = wanted && strcmp(name, wanted) == 0;
        if (!*path_name(name) ||
            recognise(&candidate, &(struct error){0}) < (is_wanted ? POSSIBLY : PROBABLY))
            continue;
        if (traces++ < LISTED_ENTRIES)
            buffer_printf(&names, "\n  %s", name);
        if (is_wanted || !wanted) {
            *source = candidate;
            fitting++;
        }
    }
    if (traces == 0)
        fail_input(error, "this zip archive holds no trace; check that it is the right one");
    else if (fitting == 0)
        fail_input(error, "the zip archive holds no trace '%s'; give --entry one of these:%s",
                   wanted, names.data);
    else if (fitting > 1 && !wanted)
        fail_input(error, "the zip archive holds %zu traces; choose one with --entry:%s", traces,
                   names.data);
    buffer_release(&names);
    return !error->kind;
}

bool trim_find_trace(struct stored *stored, const char *entry, struct trace_source *source,
                     struct error *error)
{
    *source = (struct trace_source){.stored = stored};
    if (stored_is_archive(stored))
        return find_in_archive(entry, source, error);
    if (entry)
        return fail_input(error, "the file is not a zip archive; leave out --entry");
    return recognise(source, error) != CERTAINLY_NOT;
}

bool trim_measure(struct trace_source source, uint64_t most, uint64_t *bytes, struct error *error)
{
    struct input input;
    *bytes = 0;
    if (stored_start(source.stored, source.entry, &input, error)) {
        if (source.format->unpacked_size)
            *bytes = source.format->unpacked_size(&input, most);
        uint64_t plain_bytes = input_drain(&input, most);
        *bytes = MAX(*bytes, plain_bytes);
    }
    return input_finish(&input, error);
}
