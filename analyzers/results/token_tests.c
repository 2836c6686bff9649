#include "analyzers/results/token_tests.h"

#include "analyzers/cases/launches.h"
#include "analyzers/cases/observation.h"
#include "analyzers/gate/verdict.h"
#include "analyzers/results/foreign.h"
#include "records/gate.h"

#include <stdlib.h>

static void name_case(struct case_result *judged, const struct recording *test, json_t *taken_ids)
{
    const struct workload_description *workload = &test->stated.workload;
    struct case_entry *entry = &judged->entry;
    set_text(&entry->benchmark, workload->model.name ? workload->model.name : workload->runtime);
    set_text(&entry->target, "recorded");
    set_format(&entry->id, "%s/recorded/%s", entry->benchmark, test->test);
    struct buffer title = {0};
    buffer_add_text(&title, entry->benchmark);
    for (struct span rest = span_of(test->test), setting, key;
         span_take_field(&rest, ',', &setting);) {
        if (span_take_field(&setting, '=', &key) && setting.length > 0 && !span_is(setting, "any"))
            buffer_printf(&title, " / %.*s %.*s", SPAN_ARGS(key), SPAN_ARGS(setting));
    }
    set_text(&entry->title, title.data);
    launches_number_namesake(entry, taken_ids);
    set_text(&judged->source, test->source);
    set_text(&judged->format, test->format);
    buffer_release(&title);
}

static bool is_measured(const recording_list *recordings, const struct metric *metric)
{
    for (size_t i = 0; i < recordings->count; i++) {
        if (side_summary(&recordings->items[i].stated, metric))
            return true;
    }
    return false;
}

/* One of llama-bench's tests times one phase, so the gate of another is for its neighbours. */
static json_t *gates_of(const struct recording *test, const json_t *given,
                        const metric_list *measured)
{
    json_t *gates = given ? json_deep_copy(given) : json_object();
    for (const struct metric *const *row = builtin_metrics; *row; row++) {
        bool is_for_others = !gate_find(given, (*row)->name).is_set;
        for (size_t i = 0; i < measured->count; i++)
            is_for_others |= measured->items[i] == *row;
        if (metric_leads(*row) && is_for_others && !side_summary(&test->stated, *row))
            gate_turn_off(gates, (*row)->name);
    }
    return gates;
}

static void judge(struct case_result *judged, const struct recording *test, const json_t *gates,
                  const struct baseline *baseline)
{
    struct observed_side side = {0};
    record_copy(&side_result_record, &test->stated, &side.result);
    observe_side(&side, (struct evidence){0});
    if (test->doubt)
        set_format(&side.lost_evidence, "%s: %s; copy it again", test->source, test->doubt);
    judged->environment = json_deep_copy(test->environment);
    verdict_judge(judged,
                  &(struct case_to_judge){.gates = gates, .new_side = &side, .baseline = baseline});
    launches_ask_for_more(judged);
    const char *note = json_text_at(json_object_get(test->details, "notes"), 0);
    set_text(&judged->note, *note ? note : NULL);
    judged->drift = optional_of(test->shares_process ? DRIFT_BETWEEN_PROCESSES : NAN);
    observed_side_release(&side);
}

void token_tests_judge(case_list *cases, recording_list *recordings, const json_t *gates,
                       const struct baseline *baseline)
{
    json_t *taken_ids = json_object();
    metric_list measured = {0};
    for (const struct metric *const *row = builtin_metrics; *row; row++) {
        if (is_measured(recordings, *row))
            *vector_push(&measured) = *row;
    }
    size_t kept = 0;
    for (size_t i = 0; i < recordings->count; i++) {
        struct recording *test = &recordings->items[i];
        if (!test->test) {
            recordings->items[kept++] = *test;
            continue;
        }
        struct case_result *judged = vector_push(cases);
        json_t *own_gates = gates_of(test, gates, &measured);
        name_case(judged, test, taken_ids);
        if (test->failure)
            case_set_error(judged, test->failure);
        else
            judge(judged, test, own_gates, baseline);
        json_decref(own_gates);
        recording_release(test);
    }
    recordings->count = kept;
    free(measured.items);
    json_decref(taken_ids);
}

static bool has_tests(const case_list *cases)
{
    for (size_t i = 0; i < cases->count; i++) {
        if (cases->items[i].side.workload.tool_settings)
            return true;
    }
    return false;
}

static const char *only_benchmark(const case_list *cases)
{
    for (size_t i = 1; i < cases->count; i++) {
        if (!same_text(cases->items[i].entry.benchmark, cases->items[0].entry.benchmark))
            return NULL;
    }
    return cases->items[0].entry.benchmark;
}

/* The model may be the very thing that changed. */
static void match_models(case_list *old_cases, const case_list *new_cases)
{
    const char *name = only_benchmark(old_cases) ? only_benchmark(new_cases) : NULL;
    for (size_t i = 0; name && i < old_cases->count; i++) {
        struct case_entry *entry = &old_cases->items[i].entry;
        char *id = xstrdup(or_empty(entry->id));
        struct span rest = span_of(id);
        if (span_take(&rest, or_empty(entry->benchmark)))
            set_format(&entry->id, "%s%.*s", name, SPAN_ARGS(rest));
        free(id);
    }
}

/* A build that does not name its processor, or has lost its GPU, may still be on one machine. */
static void drop_unless_stated(case_list *cases, const case_list *others, const char *key)
{
    for (size_t i = 0; i < others->count; i++) {
        if (json_has(others->items[i].environment, key))
            return;
    }
    for (size_t i = 0; i < cases->count; i++)
        json_object_del(cases->items[i].environment, key);
}

static bool shares_process(const case_list *cases)
{
    for (size_t i = 0; i < cases->count; i++) {
        if (cases->items[i].drift.is_set)
            return true;
    }
    return false;
}

static void add_difference(struct buffer *out, const char *key, const char *old, const char *new)
{
    if (!old || !new || same_text(old, new))
        return;
    buffer_separate(out, "; ");
    buffer_printf(out, "%s changed from '%s' to '%s'", key, old, new);
}

static void note_differences(struct case_result *judged)
{
    if (!judged->against)
        return;
    struct buffer note = {0};
    const char *key;
    json_t *value;
    add_difference(&note, "the model", judged->against->workload.model.name,
                   judged->side.workload.model.name);
    json_object_foreach (judged->side.workload.tool_settings, key, value)
        add_difference(
            &note, key,
            json_string_value(json_object_get(judged->against->workload.tool_settings, key)),
            json_string_value(value));
    if (note.length > 0)
        add_line(&judged->notes, "%s", note.data);
    buffer_release(&note);
}

void token_tests_compare(case_list *cases, case_list *old_cases, case_list *new_cases,
                         const struct comparing *how)
{
    if (!has_tests(old_cases) || !has_tests(new_cases)) {
        compared_judge(cases, old_cases, new_cases, how);
        return;
    }
    match_models(old_cases, new_cases);
    const char *const machine[] = {"processor", "gpu"};
    for (size_t i = 0; i < COUNT_OF(machine); i++) {
        drop_unless_stated(old_cases, new_cases, machine[i]);
        drop_unless_stated(new_cases, old_cases, machine[i]);
    }
    struct comparing with_drift = *how;
    bool assumes_drift =
        !how->drift.is_set && (shares_process(old_cases) || shares_process(new_cases));
    if (assumes_drift)
        with_drift.drift = optional_of(DRIFT_BETWEEN_PROCESSES);
    size_t first = cases->count;
    compared_judge(cases, old_cases, new_cases, &with_drift);
    for (size_t i = first; i < cases->count; i++) {
        struct case_result *judged = &cases->items[i];
        if (assumes_drift && judged->against) {
            judged->drift = with_drift.drift;
            add_line(&judged->notes, "%s", SHARED_PROCESS_NOTE);
        }
        launches_ask_for_more(judged);
        note_differences(judged);
    }
}
