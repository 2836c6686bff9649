#include "analyzers/inspect/inspection.h"

#include "analyzers/cases/damage.h"
#include "analyzers/cases/operators.h"
#include "analyzers/cases/summaries.h"

/* A part of the side as result.json has it. A file that states its metrics counts no launches. */
static void add_metrics(json_t *out, const struct recording *recording)
{
    struct side_result side = {0};
    record_copy(&side_result_record, &recording->stated, &side);
    bool is_stated = recording_states_metrics(recording);
    if (!is_stated) {
        summarise_inferences(&side, &recording->trace);
        json_set_whole(out, "launches", (double)side.launches);
    }
    if (!is_stated || side.inferences > 0)
        json_set_whole(out, "inferences", (double)side.inferences);
    if (is_stated || side.metrics.count > 0)
        json_object_set_new(out, "metrics", side_metrics_to_json(&side));
    side.slowest_operators = operators_slowest(&recording->trace.operators, NULL);
    field_add(
        &(struct field){NESTED(side_result, slowest_operators, FIELD_LIST, slow_operator_record),
                        .presence = ALWAYS},
        &side, out);
    record_release(&side_result_record, &side);
}

static void add_damage(json_t *out, const struct trace_summary *trace)
{
    struct damage_report damage = damage_describe(trace);
    json_object_set_new(out, "damage", record_to_json(&damage_report_record, &damage));
    record_release(&damage_report_record, &damage);
}

static void add_trace(json_t *out, const struct recording *recording)
{
    const struct trace_summary *trace = &recording->trace;
    json_object_update(out, trace->contents.facts);
    json_object_set(out, "processes", trace->contents.candidates);
    add_damage(out, trace);
    json_set_whole(out, "passes", trace->passes);
    if (trace->has_process)
        add_metrics(out, recording);
}

/* The other readers give only means, or more inferences than anyone would list. */
static void add_events(json_t *run, const struct trace_summary *trace)
{
    json_t *times = json_member_array(run, "inferences_ns");
    for (size_t i = 0; i < trace->inferences.count; i++)
        json_array_append_new(times, json_integer(trace->inferences.items[i].duration_ns));
    json_object_set_new(run, "operators", operators_all(&trace->operators));
    add_damage(run, trace);
}

static void add_run(json_t *out, const struct recording *recording)
{
    json_t *run = json_append_object(json_member_array(out, "runs"));
    json_object_set_new(run, "workload",
                        record_to_json(&workload_description_record, &recording->stated.workload));
    json_object_set(run, "delegation", recording->delegation);
    if (recording->failure)
        json_set_text(run, "failure", recording->failure);
    if (recording->doubt)
        json_set_text(run, "doubt", recording->doubt);
    const char *cycles = estimated_cycles_metric.key;
    if (json_has(recording->stated.facts, cycles))
        json_set_whole(run, cycles, json_number(recording->stated.facts, cycles));
    json_object_update(run, recording->details);
    json_object_del(run, "first_shapes");
    add_metrics(run, recording);
    if (recording->trace.operators.naming != NODES_BY_INDEX)
        add_events(run, &recording->trace);
}

json_t *inspection_of(const recording_list *recordings)
{
    json_t *whole = json_object(), *file = whole;
    for (size_t i = 0; i < recordings->count; i++) {
        const struct recording *recording = &recordings->items[i];
        if (i > 0 && strcmp(recording->source, recordings->items[i - 1].source) != 0)
            file = json_append_object(json_member_array(whole, "others"));
        json_set_text(file, "format", recording->format);
        json_set_text(file, "source", recording->source);
        (recording_has_timeline(recording) ? add_trace : add_run)(file, recording);
    }
    return whole;
}
