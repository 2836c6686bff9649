#include "analyzers/cases/review.h"

#include "analyzers/cases/damage.h"
#include "analyzers/recordings/recording.h"

static struct pattern *compile(const char *written, struct error *error)
{
    return written && !error->kind ? pattern_compile(written, error) : NULL;
}

bool review_read(const char *path, const struct workload_description *workload,
                 const json_t *slices, struct trace_summary *summary, struct error *error)
{
    const struct trace_options options = {
        .process = *or_empty(workload->traced_process) ? workload->traced_process : NULL,
        .patterns = {.inferences = compile(workload->inference_slices, error),
                     .operators =
                         compile(json_string_value(json_object_get(slices, "operator")), error),
                     .delegates =
                         compile(json_string_value(json_object_get(slices, "delegate")), error)},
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
        return "the phone's trace is cut off; free some space on the phone";
    if (json_number(trace->contents.facts, "sched_switches") == 0 || trace->inferences.count == 0)
        return NULL;
    const struct inference *first = trace->inferences.items,
                           *last = first + trace->inferences.count - 1;
    if (json_number(trace->contents.facts, "first_switch_ns") > (double)first->start_ns ||
        json_number(trace->contents.facts, "last_switch_ns") < (double)last->start_ns)
        return "the phone's trace does not cover the launch; stop any other trace recording on the "
               "phone";
    return NULL;
}

struct trace_review review_trace(const char *path, const struct workload_description *workload)
{
    struct trace_review review = {0};
    struct trace_summary trace;
    struct error error = {0};
    set_text(&review.shortfall, review_read(path, workload, NULL, &trace, &error)
                                    ? shortfall_of(&trace)
                                    : error.message);
    struct damage_report damage = damage_describe(&trace);
    review.lost_events = damage.lost_events > 0;
    review.init_ns = (double)trace.initialisation_ns;
    for (size_t i = 0; i < trace.inferences.count && !trace.spans_whole_trace; i++)
        *vector_push(&review.inferences_ns) = (double)trace.inferences.items[i].duration_ns;
    record_release(&damage_report_record, &damage);
    trace_summary_release(&trace);
    return review;
}
