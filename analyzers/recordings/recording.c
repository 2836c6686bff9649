#include "analyzers/recordings/recording.h"

#include "analyzers/inputs/unrecognised.h"
#include "analyzers/inputs/wrapper.h"
#include "analyzers/profiles/profile.h"
#include "analyzers/timeline/summarise.h"
#include "analyzers/traces/reader.h"
#include "base/buffer.h"
#include "base/file.h"

#include <stdlib.h>

struct recording *recordings_add(recording_list *list)
{
    struct recording *recording = vector_push(list);
    recording->delegation = json_object();
    recording->details = json_object();
    return recording;
}

void recording_release(struct recording *recording)
{
    free(recording->source);
    free(recording->failure);
    free(recording->doubt);
    free(recording->test);
    json_decref(recording->environment);
    trace_summary_release(&recording->trace);
    record_release(&side_result_record, &recording->stated);
    json_decref(recording->delegation);
    json_decref(recording->details);
    *recording = (struct recording){0};
}

void recording_note(struct recording *recording, const char *format, ...)
{
    struct buffer note = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&note, format, arguments);
    va_end(arguments);
    json_array_append_new(json_member_array(recording->details, "notes"),
                          json_printable(buffer_span(&note)));
    buffer_release(&note);
}

void recording_doubt(struct recording *recording, const char *format, ...)
{
    if (recording->doubt)
        return;
    struct buffer reason = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&reason, format, arguments);
    va_end(arguments);
    recording->doubt = buffer_detach(&reason);
}

static void drop_from(recording_list *list, size_t first)
{
    while (list->count > first)
        recording_release(&list->items[--list->count]);
}

void recordings_release(recording_list *list)
{
    drop_from(list, 0);
    free(list->items);
    *list = (recording_list){0};
}

bool recording_states_metrics(const struct recording *recording)
{
    return recording->stated.metrics.count > 0 || recording->stated.inferences > 0;
}

bool recording_has_timeline(const struct recording *recording)
{
    return recording->trace.contents.facts != NULL;
}

/* Gives the profile's format if it read one; a trace is left for the caller, in `trace`. */
static const struct profile_format *read_unless_trace(struct input *input,
                                                      const struct profile_format *known,
                                                      struct trace_source *trace,
                                                      recording_list *list, struct error *error)
{
    struct span ahead = input_peek(input, RECOGNITION_BYTES);
    struct buffer kept = {0};
    buffer_add(&kept, ahead.data, MIN(ahead.length, RECOGNITION_BYTES));
    struct span start = buffer_span(&kept);

    enum certainty as_trace, as_profile;
    const struct trace_format *trace_format = trace_format_of(start, &as_trace);
    const struct profile_format *profile = profile_format_of(start, &as_profile);
    profile = known ? known : profile;
    size_t before = list->count;
    if (trace_format && as_trace >= as_profile && !known)
        trace->format = trace_format;
    else if (profile)
        profile->read(input, list, error);
    /* A checksum comes last, after all that the reader wanted. */
    if (list->count > before && !error->kind)
        input_drain(input, UINT64_MAX);
    for (size_t i = before; i < list->count && input->source->cut_off; i++)
        recording_doubt(&list->items[i], "the compressed data is cut off or damaged");
    if (input->error.kind)
        *error = input->error;
    if (start.length == 0 && input->source->cut_off)
        fail_input(
            error,
            "the compressed data is damaged from the start; copy the file again, in binary mode");
    if (!trace->format && list->count == before)
        fail_as_unrecognised(start, true, error);
    buffer_release(&kept);
    return profile;
}

static void check_inferences(struct recording *recording)
{
    const struct trace_summary *trace = &recording->trace;
    size_t timeless = 0;
    for (size_t i = 0; i < trace->inferences.count; i++)
        timeless += trace->inferences.items[i].duration_ns <= 0;
    /* A target with no cycle counter writes only zeros, and claims no time. */
    bool has_no_clock =
        timeless == trace->inferences.count && trace->operators.naming == NODES_BY_INSTRUCTION;
    if (timeless > 0 && !has_no_clock && !trace->spans_whole_trace)
        recording_doubt(recording,
                        "%zu of the inferences have a time that is zero or cannot be read",
                        timeless);
    if (trace->inference_count > trace->inferences.count)
        recording_doubt(recording,
                        "the latency covers only the first %zu inferences, which is the most that "
                        "perfgate reads",
                        trace->inferences.count);
}

/* Where some process does run inferences, the user is shown those instead. */
static void note_absent_process(struct recording *recording, const struct trace_options *options)
{
    const struct trace_contents *contents = &recording->trace.contents;
    if (options->process && !options->patterns.inferences && contents->busiest_processes &&
        recording->trace.fitting_processes == 0 && json_array_size(contents->candidates) == 0)
        recording->failure = xprintf("no process '%s' ran in this trace; the busiest processes are "
                                     "%s; check --process, and that the app was started",
                                     options->process, contents->busiest_processes);
}

static const struct profile_format *read_as(const struct profile_format *known,
                                            struct trace_source *source, recording_list *list,
                                            struct error *error)
{
    struct input input;
    bool started =
        stored_start_as(source->stored, source->entry, known && known->is_table, &input, error);
    const struct profile_format *format =
        started ? read_unless_trace(&input, known, source, list, error) : NULL;
    input_release(&input);
    return format;
}

static bool is_unrecognised(const struct error *error)
{
    return span_starts_with(span_of(error->message), NOT_A_TRACE);
}

/* In a long log, the first sign of its format may come late. */
static const struct profile_format *find_late_format(struct trace_source source)
{
    struct input input;
    const struct profile_format *found =
        stored_start(source.stored, source.entry, &input, &(struct error){0})
            ? profile_find_late(&input, false)
            : NULL;
    input_release(&input);
    return found;
}

static bool read_entry(struct trace_source source, const char *name,
                       const struct trace_options *options, recording_list *list,
                       struct error *error)
{
    size_t first = list->count;
    const struct profile_format *profile = read_as(NULL, &source, list, error);
    /* Only now is it known to be a table, which the prose after a fence may have spoilt. */
    if (profile && profile->is_table && !source.format &&
        (error->kind == ERROR_INPUT || (list->count > first && list->items[first].doubt))) {
        *error = (struct error){0};
        drop_from(list, first);
        read_as(profile, &source, list, error);
    }
    const struct profile_format *late =
        profile && is_unrecognised(error) ? find_late_format(source) : NULL;
    if (late) {
        *error = (struct error){0};
        profile = read_as(late, &source, list, error);
    }
    const char *format = profile ? profile->name : NULL;
    if (!error->kind && source.format) {
        format = source.format->name;
        trace_summarise(source, options, &recordings_add(list)->trace, error);
    }
    if (error->kind)
        drop_from(list, first);
    for (size_t i = first; i < list->count; i++) {
        list->items[i].source = xstrdup(name);
        list->items[i].format = format;
        check_inferences(&list->items[i]);
        note_absent_process(&list->items[i], options);
    }
    return !error->kind;
}

/* An archive may hold anything beside its traces, so it fails only if nothing in it can be read. */
static void read_archive(struct stored *stored, const struct trace_options *options,
                         recording_list *list, struct error *error)
{
    size_t first = list->count;
    struct error first_failure = {0};
    for (size_t entry = 0; entry < stored_entry_count(stored) && !error->kind; entry++) {
        const char *name = stored_entry_name(stored, entry);
        struct error failure = {0};
        if (!*path_name(name) ||
            read_entry((struct trace_source){stored, entry, NULL}, name, options, list, &failure))
            continue;
        bool is_no_trace = is_unrecognised(&failure);
        error_add_place(&failure, "%s", name);
        if (!is_no_trace)
            *error = failure;
        else if (!first_failure.kind)
            first_failure = failure;
    }
    if (list->count == first)
        fail_input(error, "this zip archive holds no trace%s%s", first_failure.kind ? ": " : "",
                   first_failure.message);
}

bool recordings_read(const char *path, const struct trace_options *options, recording_list *list,
                     struct error *error)
{
    bool is_pipe = strcmp(path, "-") == 0;
    struct stored *stored = stored_open(path, error);
    if (stored && stored_is_archive(stored))
        read_archive(stored, options, list, error);
    else if (stored)
        read_entry((struct trace_source){.stored = stored}, is_pipe ? "stdin" : path_name(path),
                   options, list, error);
    stored_close(stored);
    return !error->kind || error_add_place(error, "%s", is_pipe ? "standard input" : path);
}

bool recordings_read_tests(const char *path, struct span bytes, recording_list *list,
                           struct error *error)
{
    struct input searched, input;
    input_init(&searched, source_of_memory(bytes));
    input_init(&input, source_of_memory(bytes));
    const struct profile_format *format = input_unwrap(&searched, false, &(struct error){0})
                                              ? profile_find_late(&searched, true)
                                              : NULL;
    size_t first = list->count;
    if (format && input_unwrap(&input, false, error))
        format->read(&input, list, error);
    if (format && (input.error.kind || input.source->cut_off))
        fail_input(error, "the compressed data is cut off or damaged; copy it again");
    for (size_t i = first; format && i < list->count; i++) {
        list->items[i].source = xstrdup(path_name(path));
        list->items[i].format = format->name;
    }
    input_release(&searched);
    input_release(&input);
    return !error->kind || error_add_place(error, "%s", path);
}

bool recording_read_trace(const char *path, const struct trace_options *options,
                          struct trace_summary *summary, struct error *error)
{
    recording_list list = {0};
    *summary = (struct trace_summary){0};
    if (recordings_read(path, options, &list, error) && list.count > 0) {
        *summary = list.items[0].trace;
        list.items[0].trace = (struct trace_summary){0};
    }
    recordings_release(&list);
    return !error->kind;
}
