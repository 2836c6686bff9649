#include "analyzers/inspect/inspection.h"

#include "analyzers/cases/damage.h"
#include "analyzers/cases/operators.h"
#include "analyzers/cases/summaries.h"

static void add_figures(json_t *out, const struct recording *recording)
{
    if (json_has(recording->figures, "metrics"))
        json_object_update(out, recording->figures);
    else
        metrics_from_inferences(out, &recording->trace);
    json_object_del(out, "plots");
    json_object_set_new(out, "slowest_operators", operators_slowest(&recording->trace.operators));
}

static void add_trace(json_t *out, const struct recording *recording)
{
    const struct trace_summary *trace = &recording->trace;
    json_object_update(out, trace->contents.facts);
    json_object_set(out, "processes", trace->contents.candidates);
    json_object_set_new(out, "damage", damage_describe(trace));
    json_set_whole(out, "passes", trace->passes);
    if (trace->has_process)
        add_figures(out, recording);
}

/* The other readers give only means, or more inferences than anyone would list. */
static void add_events(json_t *run, const struct trace_summary *trace)
{
    json_t *times = json_member_array(run, "inferences_ns"), *damage = damage_describe(trace);
    for (size_t i = 0; i < trace->inferences.count; i++)
        json_array_append_new(times, json_integer(trace->inferences.items[i].duration_ns));
    json_object_set_new(run, "operators", operators_all(&trace->operators));
    json_object_set_new(run, "damage", damage);
}

static void add_run(json_t *out, const struct recording *recording)
{
    json_t *run = json_append_object(json_member_array(out, "runs"));
    json_object_set(run, "workload", recording->workload);
    json_object_set(run, "delegation", recording->delegation);
    if (recording->failure)
        json_set_text(run, "failure", recording->failure);
    json_object_update(run, recording->details);
    json_object_del(run, "first_shapes");
    add_figures(run, recording);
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
