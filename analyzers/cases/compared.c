#include "analyzers/cases/compared.h"

#include "analyzers/cases/observation.h"
#include "analyzers/cases/static_case.h"
#include "analyzers/gate/owed.h"
#include "analyzers/gate/verdict.h"
#include "records/environment.h"

#include <stdlib.h>

/* A check's evidence began as its side's finding, so the side can be put together again. */
static void restore_findings(struct observed_side *side, const struct case_result *saved)
{
    detector_list all = detectors_for(NULL, NULL);
    for (size_t i = 0; i < all.count; i++) {
        const struct detector *detector = &all.items[i];
        const struct check *check = case_check(saved, detector->name);
        bool is_sampled = detector->metric && detector->metric->sampled != EXACT;
        if (check && !is_sampled && !finding_is_empty(&check->evidence) &&
            finding_is_empty(observed_finding(side, detector->name)) &&
            !same_text(detector->name, outputs_detector.name))
            *vector_push(&side->findings) = (struct named_finding){
                detector->name, finding_copy(&check->evidence, detector->name)};
    }
    free(all.items);
}

static struct observed_side side_of(const struct case_result *saved)
{
    struct observed_side side = {0};
    struct side_result *result = &side.result;
    record_copy(&side_result_record, &saved->side, result);
    record_free(&tracing_cost_record, result->tracing);
    result->tracing = NULL;
    records_release(&sustained_point_record, &result->sustained);
    observe_side(&side, (struct evidence){0});
    json_object_update(result->facts, saved->side.facts);
    restore_findings(&side, saved);
    return side;
}

/* Comparing is asking for a verdict: on the user's own metrics, or else on the first of ours. */
static const struct metric *main_metric_of(const struct case_result *saved)
{
    for (size_t i = 0; i < saved->side.metrics.count; i++) {
        const struct metric *metric = saved->side.metrics.items[i].metric;
        if (metric->is_declared && case_check(saved, metric->name))
            return metric;
    }
    const struct metric *const *row = builtin_metrics;
    bool is_language_model = side_is_language_model(&saved->side);
    while (*row && !((*row)->gating == GATED_BY_DEFAULT && side_summary(&saved->side, *row) &&
                     gate_applies(&(struct gate){0}, *row, is_language_model)))
        row++;
    return *row;
}

static const json_t *given_gates(const struct case_result *saved, const struct comparing *how)
{
    const json_t *own = json_object_get(how->benchmark_gates, or_empty(saved->entry.benchmark));
    return own ? own : how->gates;
}

static json_t *gates_for(const struct case_result *saved, const metric_list *declared,
                         const struct comparing *how)
{
    const json_t *given = given_gates(saved, how);
    if (saved->is_static)
        return static_case_gates(given);
    json_t *gates = given ? json_deep_copy(given) : json_object();
    const struct metric *main_metric = main_metric_of(saved);
    detector_list all = detectors_for(given, declared);
    for (size_t i = 0; i < all.count; i++) {
        const char *name = all.items[i].name;
        const struct metric *metric = all.items[i].metric;
        const struct gate gate = gate_find(gates, name);
        if (metric && !gate_applies(&gate, metric, side_is_language_model(&saved->side)))
            continue;
        bool is_main = metric && metric == main_metric, leads = metric && metric_leads(metric);
        /* Another tool's file has one metric, and no trace. */
        bool cannot_be_had = (leads && !side_summary(&saved->side, metric)) ||
                             (saved->checks.count == 0 && main_metric && !is_main);
        bool was_off = saved->checks.count > 0 && !case_check(saved, name) && !is_main;
        if (cannot_be_had || (was_off && !json_has(gates, name)))
            gate_turn_off(gates, name);
        else if (leads && how->limit.is_set)
            json_set_real(json_member_object(gates, name), "max_regression", how->limit.value);
        else if (is_main && !json_has(gates, name))
            gate_turn_on(gates, name);
    }
    free(all.items);
    gate_turn_off(gates, outputs_detector.name);
    return gates;
}

/* In the same unit and direction. */
static bool declares(const struct case_result *saved, const struct metric *metric)
{
    const struct metric_summary *summary = side_summary(&saved->side, metric);
    return summary && summary->metric == metric;
}

/* `old` may be NULL. Free the items. */
static metric_list declared_by_both(const struct case_result *old, const struct case_result *new)
{
    metric_list shared = {0};
    for (size_t i = 0; i < new->side.metrics.count; i++) {
        const struct metric *metric = new->side.metrics.items[i].metric;
        if (metric->is_declared && (!old || declares(old, metric)))
            *vector_push(&shared) = metric;
    }
    return shared;
}

/* A gated metric that was dropped, renamed or declared anew may hide any change. */
static void add_unmatched_metrics(struct case_result *judged, const struct case_result *saved,
                                  const struct case_result *other, const char *other_name,
                                  const json_t *gates)
{
    for (size_t i = 0; i < saved->side.metrics.count; i++) {
        const struct metric *metric = saved->side.metrics.items[i].metric;
        if (!metric->is_declared || declares(other, metric) || case_check(judged, metric->name))
            continue;
        struct gate gate = gate_find(gates, metric->name);
        if (gate.is_off || (!gate.is_set && !case_check(saved, metric->name)))
            continue;
        struct check *check = vector_push(&judged->checks);
        *check = (struct check){
            .status = STATUS_NOT_COMPARABLE, .set_in_config = gate.is_set, .owed = STATED_TRUE};
        set_text(&check->name, metric->name);
        set_text(&check->title, metric->title);
        set_text(&check->short_title, metric->short_title);
        set_format(
            &check->message,
            "%s; the %s file has no metric %s with the same unit and the same better: setting",
            metric_format(metric, side_value(&saved->side, metric).value).text, other_name,
            metric->name);
        set_format(&check->next,
                   "measure both versions with the same metrics, or pass a --config that sets "
                   "gates.%s to off",
                   metric->name);
    }
}

static struct case_result *start_case(case_list *cases, const struct case_result *saved)
{
    struct case_result *judged = vector_push(cases);
    set_text(&judged->entry.id, saved->entry.id);
    set_text(&judged->entry.title, saved->entry.title);
    set_text(&judged->entry.benchmark, saved->entry.benchmark);
    set_text(&judged->entry.target, saved->entry.target);
    set_text(&judged->entry.device, saved->entry.device);
    set_text(&judged->entry.serial, saved->entry.serial);
    set_text(&judged->note, saved->note);
    judged->environment = json_deep_copy(saved->environment);
    judged->is_static = saved->is_static;
    return judged;
}

static void judge(struct case_result *judged, const struct case_result *old,
                  const struct case_result *new, const struct comparing *how, size_t count)
{
    if (old && old->entry.error) {
        char *message = xprintf("in the old file: %s", old->entry.error);
        case_set_error(judged, message);
        free(message);
        return;
    }
    char *differs = old ? environment_difference(old->environment, new->environment) : NULL;
    metric_list declared = declared_by_both(old, new);
    json_t *gates = gates_for(new, &declared, how);
    struct observed_side side = side_of(new),
                         old_side = old ? side_of(old) : (struct observed_side){0};
    side.drift = how->drift.is_set ? how->drift : new->drift;
    verdict_judge(judged,
                  &(struct case_to_judge){.gates = gates,
                                          .declared = &declared,
                                          .new_side = &side,
                                          .old_side = old ? &old_side : NULL,
                                          .is_new = !old,
                                          .old_differs = differs,
                                          .false_alarms = how->false_alarms / (double)count});
    if (old) {
        add_unmatched_metrics(judged, new, old, "old", given_gates(new, how));
        add_unmatched_metrics(judged, old, new, "new", given_gates(new, how));
        owed_decide(judged);
    }
    observed_side_release(&side);
    observed_side_release(&old_side);
    json_decref(gates);
    free(declared.items);
    free(differs);
}

/* Such an id comes from a file's name or a command line, which may well differ between two. */
static bool is_named_by_chance(const struct case_result *saved)
{
    return !saved->entry.folder;
}

void compared_judge(case_list *cases, const case_list *old_cases, const case_list *new_cases,
                    const struct comparing *how)
{
    bool are_single =
        new_cases->count == 1 && old_cases->count == 1 &&
        (is_named_by_chance(new_cases->items) || is_named_by_chance(old_cases->items));
    json_t *unmatched = json_object(), *place; /* of each old case, by its id */
    for (size_t i = 0; i < old_cases->count; i++) {
        const case_list *naming = are_single ? new_cases : old_cases;
        json_set_whole(unmatched, or_empty(naming->items[i].entry.id), (double)i);
    }
    for (size_t i = 0; i < new_cases->count; i++) {
        const struct case_result *saved = &new_cases->items[i];
        struct case_result *judged = start_case(cases, saved);
        place = json_object_get(unmatched, or_empty(saved->entry.id));
        if (saved->entry.error)
            case_set_error(judged, saved->entry.error);
        else
            judge(judged, place ? &old_cases->items[json_integer_value(place)] : NULL, saved, how,
                  new_cases->count);
        json_object_del(unmatched, or_empty(saved->entry.id));
    }
    const char *id;
    json_object_foreach (unmatched, id, place)
        case_set_error(start_case(cases, &old_cases->items[json_integer_value(place)]),
                       "only the old file has this case; measure it for the new version too, or "
                       "leave it out with --filter");
    json_decref(unmatched);
}
