#include "analyzers/cases/review.h"

#include "analyzers/cases/damage.h"
#include "analyzers/recordings/recording.h"

static struct pattern *compile(const json_t *object, const char *key, struct error *error)
{
    return json_has(object, key) && !error->kind ? pattern_compile(json_text(object, key), error)
                                                 : NULL;
}

bool review_read(const char *path, const json_t *workload, const json_t *slices,
                 struct trace_summary *summary, struct error *error)
{
    const char *process = json_text(workload, "traced_process");
    const struct trace_options options = {
        .process = *process ? process : NULL,
        .patterns = {.inferences = compile(workload, "inference_slices", error),
                     .operators = compile(slices, "operator", error),
                     .delegates = compile(slices, "delegate", error)},
    };
    *summary = (struct trace_summary){0};
    bool read = !error->kind && recording_read_trace(path, &options, summary, error);
    pattern_free(options.patterns.inferences);
    pattern_free(options.patterns.operators);
    pattern_free(options.patterns.delegates);
    return read;
}

/* With no switches at all, the phone cannot give them, and the check that needs them says so. */
static const char *shortfall_of(const struct trace_summary *trace)
{
    if (trace->damage.cut_off)
        return "the phone's trace is cut off; free some space on it";
    if (json_number(trace->contents.facts, "sched_switches") == 0 || trace->inferences.count == 0)
        return NULL;
    const struct inference *first = trace->inferences.items,
                           *last = first + trace->inferences.count - 1;
    if (json_number(trace->contents.facts, "first_switch_ns") > (double)first->start_ns ||
        json_number(trace->contents.facts, "last_switch_ns") < (double)last->start_ns)
        return "the phone's trace does not cover the launch; stop any other recording on it";
    return NULL;
}

json_t *review_trace(const char *path, const json_t *workload)
{
    json_t *review = json_object(), *times = json_member_array(review, "inferences_ns");
    struct trace_summary trace;
    struct error error = {0};
    const char *shortfall =
        review_read(path, workload, NULL, &trace, &error) ? shortfall_of(&trace) : error.message;
    if (shortfall)
        json_set_text(review, "shortfall", shortfall);
    json_t *damage = damage_describe(&trace);
    json_set_flag(review, "lost_events", json_number(damage, "lost_events") > 0);
    json_set_whole(review, "init_ns", (double)trace.initialisation_ns);
    for (size_t i = 0; i < trace.inferences.count && !trace.spans_whole_trace; i++)
        json_array_append_new(times, json_integer(trace.inferences.items[i].duration_ns));
    json_decref(damage);
    trace_summary_release(&trace);
    return review;
}
