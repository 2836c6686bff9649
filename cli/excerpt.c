#include "cli/excerpt.h"

#include "analyzers/cases/recorded.h"
#include "analyzers/timeline/summarise.h"
#include "analyzers/traces/reader.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "records/manifest.h"
#include "records/run_folder.h"
#include "runner/config/config.h"

#include <stdlib.h>

enum { MOST_DESCRIBED = 10000, MOST_LISTED = 10 };

static bool time_flag(const struct arguments *arguments, const char *name, int64_t *time_ns,
                      struct error *error)
{
    const char *given = arguments_flag(arguments, name);
    double value = 0;
    if (!given)
        return true;
    if (strcmp(given, "0") != 0 &&
        !arguments_quantity(arguments, name, QUANTITY_DURATION, &value, error))
        return false;
    *time_ns = (int64_t)MIN(value + 0.5, (double)LATEST_TIME_NS);
    return true;
}

static bool read_request(struct given_trace *trace, const struct arguments *arguments,
                         struct error *error)
{
    struct selection_request *request = &trace->request;
    *request = (struct selection_request){.check = arguments_flag(arguments, "finding"),
                                          .to_ns = INT64_MAX};
    bool has_range = arguments_flag(arguments, "from") || arguments_flag(arguments, "to");
    int ways =
        has_range + (request->check != NULL) + (arguments_flag(arguments, "slowest") != NULL);
    if (ways > 1)
        return fail_input(error, "--slowest, --finding and a time range each choose what to keep; "
                                 "give only one of them");
    trace->has_request = ways > 0;
    request->kind = has_range ? SELECT_RANGE : request->check ? SELECT_FINDING : SELECT_SLOWEST;
    int64_t count = USUAL_SLOWEST;
    if (!arguments_whole(arguments, "slowest", 1, MOST_SLOWEST, &count, error) ||
        !time_flag(arguments, "from", &request->from_ns, error) ||
        !time_flag(arguments, "to", &request->to_ns, error) ||
        (request->check && !selection_check_finding(request->check, error)))
        return false;
    request->count = (size_t)count;
    return request->from_ns < request->to_ns ||
           fail_input(error, "--to is not after --from; both count from the trace's start");
}

static const struct case_entry *find_case(const entry_list *cases, const char *id,
                                          struct error *error)
{
    struct nearest_word nearest = {.typed = or_empty(id)};
    for (size_t i = 0; i < cases->count; i++) {
        if (id ? same_text(cases->items[i].id, id) : cases->count == 1)
            return &cases->items[i];
        nearest_word_offer(&nearest, cases->items[i].id);
    }
    if (id)
        fail_input(error, "the run has no case '%s'; the nearest is '%s'", id,
                   or_empty(nearest.best));
    else
        fail_input(error, "the run has %zu cases; give --case an id from its report, such as '%s'",
                   cases->count, or_empty(nearest.best));
    return NULL;
}

static bool find_in_case(struct given_trace *trace, const char *folder,
                         const struct case_entry *entry, enum side side, struct error *error)
{
    char *case_folder = path_join(folder, entry->folder);
    trace->path = side_file_path(case_folder, side, FILE_TRACE);
    bool read = case_record_read(case_folder, entry->id, &trace->record, error);
    free(case_folder);
    if (!read)
        return false;
    const struct workload_description *workload = trace->record.workloads[side];
    if (workload && file_exists(trace->path))
        return true;
    const char *why = trace->record.entry.error ? trace->record.entry.error
                      : workload                ? workload->untraced_because
                                                : NULL;
    if (why)
        return fail_input(error, "'%s' has no trace: %s", entry->id, why);
    if (!workload)
        return fail_input(error, "'%s' was measured with no %s version; leave out --side",
                          entry->id, side_name(side));
    return fail_input(error, "'%s' has no trace; check that '%s' was copied with the run",
                      entry->id, trace->path);
}

/* The trace is read as the run read it, unless flags say otherwise. */
static bool find_in_run(struct given_trace *trace, const char *folder,
                        const struct arguments *arguments, struct error *error)
{
    const char *side = arguments_flag_or(arguments, "side", "new");
    if (!text_same_word(side, "new") && !text_same_word(side, "old"))
        return fail_input(error, "--side cannot be '%s'; give new or old", side);
    enum side which = text_same_word(side, "old") ? SIDE_OLD : SIDE_NEW;
    struct manifest manifest = {0};
    const struct case_entry *entry =
        manifest_read(folder, &manifest, error)
            ? find_case(&manifest.cases, arguments_flag(arguments, "case"), error)
            : NULL;
    if (entry && find_in_case(trace, folder, entry, which, error)) {
        const struct workload_description *workload = trace->record.workloads[which];
        if (!trace->record.slices)
            trace->record.slices = json_object();
        json_set_text(trace->record.slices, "inference", or_empty(workload->inference_slices));
        reading_options_init(&trace->options, arguments, trace->record.slices, error);
        if (!trace->options.process && *or_empty(workload->traced_process))
            trace->options.process = workload->traced_process;
    }
    manifest_release(&manifest);
    return !error->kind;
}

static bool find_file(struct given_trace *trace, const char *path,
                      const struct arguments *arguments, struct error *error)
{
    if (arguments_flag(arguments, "case") || arguments_flag(arguments, "side"))
        return fail_input(error,
                          "'%s' is not a run folder; check the path, or leave out --case "
                          "and --side",
                          path);
    trace->path = xstrdup(path);
    struct config config;
    if (arguments_config(arguments, &config, error))
        reading_options_init(&trace->options, arguments, json_object_get(config.root, "slices"),
                             error);
    config_release(&config);
    return !error->kind;
}

bool given_trace_blame(const struct given_trace *trace, struct error *error)
{
    return error_add_place(error, "%s", strcmp(trace->path, "-") ? trace->path : "standard input");
}

bool given_trace_init(struct given_trace *trace, const struct arguments *arguments,
                      struct error *error)
{
    *trace = (struct given_trace){0};
    const char *path = arguments->words.items[0];
    if (!read_request(trace, arguments, error) ||
        !(folder_exists(path) ? find_in_run : find_file)(trace, path, arguments, error))
        return false;
    struct stored *stored = stored_open(trace->path, error);
    return (stored &&
            trim_find_trace(stored, arguments_flag(arguments, "entry"), &trace->source, error)) ||
           given_trace_blame(trace, error);
}

void given_trace_release(struct given_trace *trace)
{
    free(trace->path);
    stored_close(trace->source.stored);
    reading_options_release(&trace->options);
    case_record_release(&trace->record);
    trace_summary_release(&trace->summary);
}

/* A time range needs no choice between processes. */
bool given_trace_summarise(struct given_trace *trace, struct error *error)
{
    bool needs_process = trace->request.kind != SELECT_RANGE || trace->options.process;
    return (trace_summarise(trace->source, &trace->options, &trace->summary, error) &&
            reading_options_check(&trace->options, error) &&
            (!needs_process ||
             recorded_check_process(&trace->summary, trace->options.process, error))) ||
           given_trace_blame(trace, error);
}

static json_t *describe(const struct given_trace *trace, const struct selection *selection)
{
    const struct trace_summary *summary = &trace->summary;
    json_t *excerpt =
        json_pack("{s:s, s:s, s:I}", "format", trace->source.format->name, "kept",
                  buffer_text(&selection->what), "inference_count",
                  (json_int_t)(summary->spans_whole_trace ? 0 : summary->inference_count));
    json_t *stretches = json_member_array(excerpt, "stretches"),
           *inferences = json_member_array(excerpt, "inferences");
    for (size_t i = 0; i < selection->stretches.count; i++) {
        struct stretch stretch = selection->stretches.items[i];
        json_array_append_new(
            stretches,
            json_pack("{s:I, s:I}", "start_ns",
                      (json_int_t)MAX(stretch.start_ns, summary->contents.first_ns), "end_ns",
                      (json_int_t)MIN(stretch.end_ns, summary->contents.last_ns)));
    }
    size_t count = 0;
    for (size_t i = 0; i < summary->inferences.count && !summary->spans_whole_trace; i++) {
        const struct inference *inference = &summary->inferences.items[i];
        struct stretch span = {inference->start_ns, inference->end_ns};
        if (stretches_hold(&selection->stretches, span) && count++ < MOST_DESCRIBED)
            json_array_append_new(inferences,
                                  json_pack("{s:I, s:I, s:I}", "number",
                                            (json_int_t)inference->number + 1, "start_ns",
                                            (json_int_t)inference->start_ns, "duration_ns",
                                            (json_int_t)inference->duration_ns));
    }
    json_set_whole(excerpt, "kept_count", (double)count);
    return excerpt;
}

json_t *given_trace_cut(struct given_trace *trace, struct byte_sink *sink, struct error *error)
{
    struct selection selection;
    json_t *excerpt = NULL;
    if (selection_init(&selection, &trace->summary, &trace->request, error) &&
        trim_write(trace->source, &trace->options, &trace->summary, &selection.stretches, sink,
                   error))
        excerpt = describe(trace, &selection);
    else
        given_trace_blame(trace, error);
    selection_release(&selection);
    return excerpt;
}

void excerpt_describe(struct buffer *out, const json_t *excerpt)
{
    const json_t *inferences = json_object_get(excerpt, "inferences");
    size_t count = (size_t)json_number(excerpt, "kept_count"),
           stretches = json_array_size(json_object_get(excerpt, "stretches"));
    buffer_printf(out, "kept %s", json_text(excerpt, "kept"));
    if (json_number(excerpt, "inference_count") > 0)
        buffer_printf(out, ": %zu of %.0f inferences", count,
                      json_number(excerpt, "inference_count"));
    buffer_add_char(out, '\n');
    for (size_t i = 0; i < count && count <= MOST_LISTED; i++) {
        const json_t *inference = json_array_get(inferences, i);
        buffer_printf(out, "  inference %-7.0f %s\n", json_number(inference, "number"),
                      format_duration(json_number(inference, "duration_ns")).text);
    }
    if (stretches > 1)
        buffer_printf(out,
                      "the excerpt has %zu separate stretches of time; the gaps between them will "
                      "look idle\n",
                      stretches);
}
