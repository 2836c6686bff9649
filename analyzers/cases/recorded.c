#include "analyzers/cases/recorded.h"

#include "analyzers/cases/damage.h"
#include "analyzers/cases/summaries.h"
#include "analyzers/gate/verdict.h"
#include "analyzers/join/join.h"
#include "base/secrets.h"
#include "base/text.h"

#include <stdlib.h>

enum { LISTED_CANDIDATES = 10, LISTED_SLICES = 3, LISTED_REFUSALS = 3 };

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
    return !recording_has_timeline(recording) && json_object_size(recording->figures) == 0 &&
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
static void name_case(json_t *result_case, const struct recording *recording, json_t *taken_ids)
{
    const json_t *workload = recording->workload;
    const char *model = json_text(json_object_get(workload, "model"), "name");
    const char *delegate =
        json_text(json_has(workload, "delegate") ? workload : recording->delegation, "delegate");
    size_t threads = (size_t)json_number(workload, "threads");
    struct buffer id = {0}, title = {0}, settings = {0};
    buffer_add_text(&title, *model ? model : recording->source);
    buffer_printf(&id, "%s/recorded/", title.data);
    json_set_text(result_case, "benchmark", title.data);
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
    buffer_add_text(&id, settings.length ? settings.data : "default");
    json_set_text(result_case, "id", id.data);
    double repeats = json_number(taken_ids, json_text(result_case, "id"));
    json_set_whole(taken_ids, json_text(result_case, "id"), repeats + 1);
    if (repeats > 0) {
        json_set_format(result_case, "id", "%s#%.0f", id.data, repeats + 1);
        buffer_printf(&title, " #%.0f", repeats + 1);
    }
    json_set_text(result_case, "title", title.data);
    json_set_text(result_case, "target", "recorded");
    json_set_text(result_case, "source", recording->source);
    json_set_text(result_case, "format", recording->format);
    buffer_release(&id);
    buffer_release(&title);
    buffer_release(&settings);
}

static void explain_no_inference(json_t *result_case, const struct trace_summary *trace,
                                 const char *process)
{
    const json_t *longest = json_object_get(trace->contents.facts, "longest_slice_names");
    json_t *damage = damage_describe(trace);
    struct buffer message = {0};
    buffer_add_text(&message, "no whole inference was found in it, so nothing was checked");

    for (size_t i = 0; i < MIN(json_array_size(longest), LISTED_SLICES); i++)
        buffer_printf(&message, "%s'%s'", i ? ", " : "\nits longest slices are ",
                      json_text(json_array_get(longest, i), "name"));
    buffer_printf(&message, "\n%s",
                  json_flag(damage, "casts_doubt") && trace->has_process
                      ? json_text(damage, "remedy")
                      : "name your own section with --inference PATTERN, or record with "
                        "debug.tflite.trace set to 1");
    if (!process && json_number(trace->contents.facts, "sched_switches") > 0)
        buffer_add_text(
            &message,
            "\n--process alone judges one process's threads and memory over the whole trace");
    verdict_error(result_case, message.data);
    json_object_set_new(result_case, "trace_damage", damage);
    buffer_release(&message);
}

static void add_notes(json_t *result_case, const struct recording *recording)
{
    const json_t *notes = json_object_get(recording->details, "notes");
    struct buffer lines = {0};
    if (recording->trace.spans_whole_trace)
        buffer_add_text(&lines, "no inference is marked, so the whole trace was judged");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        buffer_separate(&lines, "\n");
        buffer_add_text(&lines, json_text_at(notes, i));
    }
    if (lines.length > 0)
        json_set_text(result_case, "note", lines.data);
    buffer_release(&lines);
}

static json_t *observe(const struct recording *recording, const json_t *graph)
{
    const struct trace_summary *trace = &recording->trace;
    json_t *side = json_deep_copy(recording->figures);
    json_object_set(side, "workload", recording->workload);
    if (!json_has(side, "metrics"))
        metrics_from_inferences(side, trace);
    json_t *graph_size = json_object_get(graph, "size_bytes");
    if (graph_size)
        json_object_set(json_member_object(recording->workload, "model"), "size_bytes", graph_size);
    verdict_observe(side, &(struct evidence){.workload = recording->workload,
                                             .metrics = json_object_get(side, "metrics"),
                                             .graph = graph,
                                             .delegation = recording->delegation,
                                             .trace = trace});
    metrics_from_trace(side, trace);
    if (recording->doubt)
        json_set_format(side, "lost_evidence", "%s: %s; copy or record it again", recording->source,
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
           : has_no_inference(old) ? "it is damaged, and holds no whole inference"
                                   : NULL;
}

static void explain_failure(json_t *result_case, const struct recording *recording)
{
    struct buffer message = {0};
    buffer_printf(&message, "%s: %s",
                  json_at(recording->figures, "metrics.latency_ns")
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
    verdict_error(result_case, message.data);
    buffer_release(&message);
}

static void judge_one(json_t *result_case, const struct recording *recording,
                      const struct recorded_context *context)
{
    json_t *side = observe(recording, context->graph),
           *old_side =
               context->old && !why_unusable(context->old) ? observe(context->old, NULL) : NULL;
    json_member_object(result_case, "environment");
    verdict_judge(result_case, &(struct case_to_judge){.gates = context->gates,
                                                       .new_side = side,
                                                       .old_side = old_side,
                                                       .baseline = context->baseline});
    if (context->old && !old_side)
        json_set_format(result_case, "error",
                        "the other side (%s) cannot be compared with: %s; record it again",
                        context->old->source, why_unusable(context->old));
    else if (json_flag(recording->delegation, "not_created") &&
             !json_find(json_object_get(result_case, "checks"), "name", "delegate_fallback"))
        json_set_format(result_case, "error", "its delegate could not be created; mend that: %s",
                        json_text(recording->delegation, "refusal"));
    verdict_decide(result_case);
    if (recording->trace.spans_whole_trace && json_text_is(result_case, "verdict", "pass"))
        json_set_text(result_case, "verdict", "inconclusive");
    add_notes(result_case, recording);
    json_decref(side);
    json_decref(old_side);
}

static bool prepare_old(const struct recorded_context *context, struct error *error)
{
    struct recording *old = context->old;
    if (!check_process(old, context->process, error))
        return false;
    json_t *damage = damage_describe(&old->trace);
    bool is_damaged = json_flag(damage, "casts_doubt");
    json_decref(damage);
    if ((has_no_inference(old) && !is_damaged) || json_has(old->details, "estimate"))
        return fail_input(error,
                          "%s has no inference to compare with; 'perfgate inspect' shows what it "
                          "holds",
                          old->source);
    return why_unusable(old) || join_recording(old, NULL, context->ticks, error);
}

bool recorded_judge(json_t *result, recording_list *recordings,
                    const struct recorded_context *context, struct error *error)
{
    if (context->old && !prepare_old(context, error))
        return false;
    join_log_to_trace(recordings);
    json_t *cases = json_object_get(result, "cases"), *taken_ids = json_object();
    for (size_t i = 0; i < json_array_size(cases); i++)
        json_set_whole(taken_ids, json_text(json_array_get(cases, i), "id"), 1);
    for (size_t i = 0; i < recordings->count; i++) {
        struct recording *recording = &recordings->items[i];
        if (json_has(recording->details, "estimate"))
            continue;
        if (!check_process(recording, context->process, error) ||
            !join_recording(recording, context->graph, context->ticks, error))
            break;
        json_t *result_case = json_append_object(cases);
        name_case(result_case, recording, taken_ids);
        if (recording->failure) {
            explain_failure(result_case, recording);
        } else if (has_no_inference(recording)) {
            explain_no_inference(result_case, &recording->trace, context->process);
        } else {
            judge_one(result_case, recording, context);
        }
    }
    json_decref(taken_ids);
    return !error->kind;
}
