#include "analyzers/cases/recorded.h"

#include "analyzers/cases/damage.h"
#include "analyzers/cases/launches.h"
#include "analyzers/cases/notes.h"
#include "analyzers/cases/observation.h"
#include "analyzers/cases/summaries.h"
#include "analyzers/gate/owed.h"
#include "analyzers/gate/verdict.h"
#include "analyzers/join/join.h"
#include "analyzers/logs/delegation.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>

enum { LISTED_CANDIDATES = 10, LISTED_SLICES = 3, LISTED_REFUSALS = 3 };
enum { MOST_MATCHED_CASES = 500 };
static const double NOTABLE_OUTSIDE_NODES = 0.25;

bool recorded_check_process(const struct trace_summary *trace, const char *named,
                            struct error *error)
{
    const json_t *candidates = trace->contents.candidates;
    if (trace->has_process || (json_array_size(candidates) == 0 && trace->fitting_processes == 0))
        return true;
    struct buffer list = {0};
    for (size_t i = 0; i < MIN(json_array_size(candidates), LISTED_CANDIDATES); i++) {
        const json_t *candidate = json_array_get(candidates, i);
        size_t count = (size_t)json_number(candidate, "inferences");
        buffer_printf(&list, "\n  %.0f  %s  (%zu inference%s)", json_number(candidate, "pid"),
                      json_text(candidate, "name"), count, plural(count));
    }
    if (!named)
        fail_input(error, "%zu processes run inferences; choose one with --process:%s",
                   trace->fitting_processes, buffer_text(&list));
    else if (trace->fitting_processes == 0)
        fail_input(error, "no process '%s' runs inferences; give --process one of these:%s", named,
                   buffer_text(&list));
    else
        fail_input(error, "%zu processes are called '%s'; give --process a pid%s",
                   trace->fitting_processes, named, buffer_text(&list));
    buffer_release(&list);
    return false;
}

static bool check_process(const struct recording *recording, const char *named, struct error *error)
{
    return !recording_has_timeline(recording) ||
           recorded_check_process(&recording->trace, named, error) ||
           error_add_place(error, "%s", recording->source);
}

static bool states_only_delegation(const struct recording *recording)
{
    return !recording_has_timeline(recording) && !recording_states_metrics(recording) &&
           recording->trace.operators.all.count == 0 && !recording->failure && !recording->doubt &&
           json_object_size(recording->delegation) > 0;
}

static void join_log_to_trace(recording_list *recordings)
{
    if (recordings->count != 2)
        return;
    size_t log = states_only_delegation(&recordings->items[1]);
    if (!states_only_delegation(&recordings->items[log]) ||
        !recording_has_timeline(&recordings->items[!log]))
        return;
    json_object_update(recordings->items[!log].delegation, recordings->items[log].delegation);
    recording_release(&recordings->items[log]);
    recordings->items[0] = recordings->items[!log];
    recordings->count = 1;
}

/* The model, or else the file, stands for the benchmark, so that a baseline finds it again. */
static void name_case(struct case_result *judged, const struct recording *recording,
                      json_t *taken_ids)
{
    const struct workload_description *workload = &recording->stated.workload;
    struct case_entry *entry = &judged->entry;
    const char *model = or_empty(workload->model.name);
    const char *delegate = launch_delegate(recording);
    size_t threads = workload->threads;
    struct buffer title = {0}, settings = {0};
    buffer_add_text(&title, *model ? model : recording->source);

    set_text(&entry->benchmark, title.data);
    if (recording->trace.has_process)
        buffer_printf(&title, " / %s%spid %u", recording->trace.process_name,
                      *recording->trace.process_name ? ", " : "", recording->trace.pid);
    if (*delegate) {
        buffer_printf(&settings, "delegate=%s", delegate);
        buffer_printf(&title, " / %s", delegate);
    }
    if (threads > 0) {
        buffer_separate(&settings, ",");
        buffer_printf(&settings, "threads=%zu", threads);
        buffer_printf(&title, " / %zu thread%s", threads, plural(threads));
    }
    set_format(&entry->id, "%s/recorded/%s", entry->benchmark,
               settings.length ? settings.data : "default");
    set_text(&entry->title, title.data);
    launches_number_namesake(entry, taken_ids);
    set_text(&entry->target, "recorded");
    set_text(&judged->source, recording->source);
    set_text(&judged->format, recording->format);

    buffer_release(&title);
    buffer_release(&settings);
}

static void explain_no_inference(struct case_result *judged, const struct trace_summary *trace,
                                 const char *process)
{
    const json_t *longest = json_object_get(trace->contents.facts, "longest_slice_names");
    struct damage_report damage = damage_describe(trace);
    struct buffer message = {0};
    buffer_add_text(&message,
                    "no complete inference was found in this file, so nothing was checked");

    for (size_t i = 0; i < MIN(json_array_size(longest), LISTED_SLICES); i++)
        buffer_printf(&message, "%s'%s'",
                      i ? ", " : "\nits longest slices (named spans of time) are ",
                      json_text(json_array_get(longest, i), "name"));
    buffer_printf(
        &message, "\n%s",
        damage.casts_doubt && trace->has_process
            ? or_empty(damage.remedy)
            : "give --inference a pattern that matches the slice of one inference, or record with "
              "the Android property debug.tflite.trace set to 1");
    if (!process && json_number(trace->contents.facts, "sched_switches") > 0)
        buffer_add_text(&message, "\nor pass --process NAME to check one process's threads and "
                                  "memory over the whole trace");
    case_set_error(judged, message.data);
    judged->side.trace_damage = record_duplicate(&damage_report_record, &damage);
    record_release(&damage_report_record, &damage);
    buffer_release(&message);
}

/* Such as a provider's copies to its device and back. */
static double share_outside_nodes(const struct operator_summary *operators)
{
    double nodes_ns = 0;
    for (size_t i = 0; i < operators->all.count; i++)
        nodes_ns +=
            operators->all.items[i].role == ROLE_KERNEL ? 0 : operators->all.items[i].time_ns;
    return operators->naming == NODES_BY_LABEL && nodes_ns > 0
               ? 1 - nodes_ns / operators->inference_ns
               : 0;
}

static void add_notes(struct case_result *judged, const struct recording *recording)
{
    const json_t *notes = json_object_get(recording->details, "notes");
    struct buffer lines = {0};
    if (recording->trace.spans_whole_trace)
        buffer_add_text(&lines, "the trace marks no inference, so it was checked as a whole");
    double outside = share_outside_nodes(&recording->trace.operators);
    if (outside > NOTABLE_OUTSIDE_NODES)
        buffer_printf(&lines,
                      "%s of an inference is spent outside all operators, for example on copies to "
                      "and from a device",
                      format_share(outside).text);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        buffer_separate(&lines, "\n");
        buffer_add_text(&lines, json_text_at(notes, i));
    }
    if (lines.length > 0)
        set_text(&judged->note, lines.data);
    notes_on_recording(judged, &recording->trace.inferences);
    notes_on_energy(judged, &recording->trace.energy);
    buffer_release(&lines);
}

static struct observed_side observe(const struct recording *recording, const json_t *graph)
{
    const struct trace_summary *trace = &recording->trace;
    struct observed_side side = {0};
    record_copy(&side_result_record, &recording->stated, &side.result);
    if (!recording_states_metrics(recording))
        summarise_inferences(&side.result, trace);
    if (json_has(graph, "size_bytes"))
        side.result.workload.model.size_bytes = optional_of(json_number(graph, "size_bytes"));
    observe_side(&side, (struct evidence){
                            .graph = graph, .delegation = recording->delegation, .trace = trace});
    summarise_tracing(&side.result, trace);
    if (recording->doubt)
        set_format(&side.lost_evidence, "%s: %s; copy or record it again", recording->source,
                   recording->doubt);
    return side;
}

static bool has_no_inference(const struct recording *recording)
{
    return recording_has_timeline(recording) && recording->trace.inferences.count == 0 &&
           json_object_size(recording->delegation) == 0;
}

/* The CPU's times would make a poor delegate on the new side look good. */
static const char *why_unusable(const struct recording *old)
{
    return old->failure                                ? old->failure
           : json_flag(old->delegation, "not_created") ? json_text(old->delegation, "refusal")
           : has_no_inference(old) ? "it is damaged, and holds no complete inference"
                                   : NULL;
}

static void explain_failure(struct case_result *judged, const struct recording *recording)
{
    struct buffer message = {0};
    buffer_printf(&message, "%s: %s",
                  side_summary(&recording->stated, &latency_metric)
                      ? "this run's timings do not count"
                      : "this run gave no timings",
                  recording->failure);
    const char *name;
    json_t *reason;
    size_t listed = 0;
    json_object_foreach (json_object_get(recording->delegation, "refused"), name, reason) {
        if (listed++ < LISTED_REFUSALS)
            buffer_printf(&message, "\nthe delegate refused %s: %s", name,
                          json_string_value(reason));
    }
    secrets_redact(&message);
    case_set_error(judged, message.data);
    buffer_release(&message);
}

static bool is_profiled(const struct recording *recording)
{
    return side_summary(&recording->stated, &latency_metric)->traced;
}

/* Why their times cannot be compared, or NULL. The caller frees it. */
static char *difference_between(const struct recording *new, const struct recording *old)
{
    const char *new_pace = json_text(new->environment, "pacing"),
               *old_pace = json_text(old->environment, "pacing");
    if (!same_text(new_pace, old_pace))
        return xprintf("it ran %s%s, and the new version %s%s", *old_pace ? "paced by " : "unpaced",
                       old_pace, *new_pace ? "paced by " : "unpaced", new_pace);
    if (!side_summary(&new->stated, &latency_metric) ||
        !side_summary(&old->stated, &latency_metric) || is_profiled(new) == is_profiled(old))
        return NULL;
    return xprintf("only the %s version ran under a profiler, which slows it",
                   is_profiled(new) ? "new" : "old");
}

/* `old` may be NULL. */
static void judge_one(struct case_result *judged, const struct recording *recording,
                      const struct recording *old, const struct recorded_context *context,
                      size_t case_count)
{
    const char *unusable = old ? why_unusable(old) : NULL;
    bool has_old = old && !unusable;
    struct observed_side side = observe(recording, context->graph),
                         old_side = has_old ? observe(old, NULL) : (struct observed_side){0};
    char *differs = has_old ? difference_between(recording, old) : NULL;
    side.drift = context->drift;
    judged->environment =
        recording->environment ? json_deep_copy(recording->environment) : json_object();
    verdict_judge(
        judged, &(struct case_to_judge){.gates = context->gates,
                                        .new_side = &side,
                                        .old_side = has_old ? &old_side : NULL,
                                        .is_new = context->old && !old,
                                        .old_differs = differs,
                                        .false_alarms = context->false_alarms / (double)case_count,
                                        .baseline = context->baseline});
    if (unusable)
        set_format(&judged->entry.error,
                   "the old version's recording (%s) cannot be used: %s; record it again",
                   old->source, unusable);
    else if (json_flag(recording->delegation, "not_created") &&
             !case_check(judged, fallback_detector.name))
        set_format(&judged->entry.error,
                   "the delegate could not be created, so these are not its timings: %s",
                   json_text(recording->delegation, "refusal"));
    owed_decide(judged);
    if (recording->trace.spans_whole_trace && judged->verdict == VERDICT_PASS)
        judged->verdict = VERDICT_INCONCLUSIVE;
    launches_ask_for_more(judged);
    add_notes(judged, recording);
    observed_side_release(&side);
    observed_side_release(&old_side);
    free(differs);
}

static bool prepare_old(struct recording *old, const struct recorded_context *context,
                        struct error *error)
{
    if (!check_process(old, context->process, error))
        return false;
    if ((has_no_inference(old) && !launch_is_spoilt(old)) || json_has(old->details, "estimate"))
        return fail_input(
            error, "%s has no inference to compare with; 'perfgate inspect' shows what it holds",
            old->source);
    return why_unusable(old) || join_recording(old, NULL, context->ticks, error);
}

static bool prepare(recording_list *recordings, const struct recorded_context *context,
                    struct error *error)
{
    join_log_to_trace(recordings);
    if (context->old)
        join_log_to_trace(context->old);
    for (size_t i = 0; context->old && i < context->old->count && !error->kind; i++)
        prepare_old(&context->old->items[i], context, error);
    for (size_t i = 0; i < recordings->count && !error->kind; i++) {
        struct recording *recording = &recordings->items[i];
        if (!json_has(recording->details, "estimate") &&
            check_process(recording, context->process, error))
            join_recording(recording, context->graph, context->ticks, error);
    }
    if (!error->kind)
        launches_pool(recordings, context->old);
    if (!error->kind && context->old &&
        MAX(recordings->count, context->old->count) > MOST_MATCHED_CASES && context->old->count > 1)
        fail_input(
            error,
            "one version's files hold more than %d different runs; analyze fewer files at a time",
            MOST_MATCHED_CASES);
    return !error->kind;
}

/* A run that the new side lost, or one that failed, may hide any change. */
static void add_unmatched(struct result *result, const recording_list *old, const size_t *matches,
                          size_t count, json_t *taken_ids)
{
    for (size_t j = 0; j < old->count; j++) {
        const struct recording *lost = &old->items[j];
        bool is_matched = false, is_spoilt = launch_is_spoilt(lost);
        for (size_t i = 0; i < count; i++)
            is_matched |=
                matches[i] == j || (matches[i] != SIZE_MAX && !is_spoilt &&
                                    launches_share_settings(&old->items[matches[i]], lost));
        if (is_matched)
            continue;
        struct case_result *judged = vector_push(&result->cases);
        name_case(judged, lost, taken_ids);
        case_set_error(judged,
                       is_spoilt
                           ? "this launch of the old version failed or is damaged; record it again"
                           : "only the old version has this run; measure it for the new version "
                             "too, or remove it from the old version's files");
    }
}

static bool only_creates_a_delegate(const struct recording *recording)
{
    return states_only_delegation(recording) && delegation_shows_intent(recording->delegation) &&
           !delegation_shows_placement(recording->delegation);
}

bool recorded_judge(struct result *result, recording_list *recordings,
                    const struct recorded_context *context, struct error *error)
{
    if (!prepare(recordings, context, error))
        return false;
    const recording_list *old = context->old ? context->old : &(recording_list){0};
    size_t *matches = launches_match(recordings, old);
    json_t *taken_ids = json_object();
    for (size_t i = 0; i < result->cases.count; i++)
        json_set_whole(taken_ids, or_empty(result->cases.items[i].entry.id), 1);
    for (size_t i = 0; i < recordings->count; i++) {
        struct recording *recording = &recordings->items[i];
        if (json_has(recording->details, "estimate"))
            continue;
        struct case_result *judged = vector_push(&result->cases);
        name_case(judged, recording, taken_ids);
        if (recording->failure)
            explain_failure(judged, recording);
        else if (has_no_inference(recording))
            explain_no_inference(judged, &recording->trace, context->process);
        else if (only_creates_a_delegate(recording))
            case_set_error(
                judged,
                "the log shows that a delegate was created, but not what it ran; keep the verbose "
                "lines too (adb logcat tflite:V), or run the model in benchmark_model");
        else
            judge_one(judged, recording, matches[i] == SIZE_MAX ? NULL : &old->items[matches[i]],
                      context, recordings->count);
    }
    add_unmatched(result, old, matches, recordings->count, taken_ids);
    json_decref(taken_ids);
    free(matches);
    return true;
}
