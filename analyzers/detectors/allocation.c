/* Memory that rises after warm-up: for a moment, for good, or without end. */
#include "analyzers/detectors/detector.h"
#include "analyzers/detectors/json_members.h"
#include "analyzers/detectors/memory_rise.h"
#include "base/text.h"
#include "base/units.h"

#define DEFAULT_LIMIT_BYTES (16.0 * MIB)

static void observe(const struct evidence *evidence, struct finding *found, json_t *facts)
{
    (void)facts;
    const struct trace_summary *trace = evidence->trace;
    if (!trace || trace->inferences.count == 0 ||
        (!trace->memory.present && trace->memory.replans == 0))
        return;
    struct allocation_finding *finding = found->allocation = xcalloc(1, sizeof *finding);
    if (trace->memory.present)
        memory_rise_find(trace, finding);
    if (trace->memory.replans > 0) {
        finding->allocate_tensors_calls = round(trace->memory.replans);
        finding->allocate_tensors_ns = optional_of(round(trace->memory.replan_ns));
    }
}

/* A trace has few tokens, and a conversation may fill the context. 0 without such a leak. */
static double leak_in_context_bytes(const struct judgement *judgement)
{
    return judgement->evidence.allocation->growth_per_inference_bytes.value *
           (double)judgement->new_side->result.workload.language.context;
}

static void explain_rise(struct judgement *judgement)
{
    const struct allocation_finding *finding = judgement->evidence.allocation;
    const char *inference =
        side_is_language_model(&judgement->new_side->result) ? "token" : "inference";
    if (finding->kind == RISE_LEAK) {
        if (finding->growth_per_inference_bytes.is_set)
            judgement_because(judgement, "it looks like a leak: about %s more after each %s",
                              format_size(finding->growth_per_inference_bytes.value).text,
                              inference);
        else
            judgement_because(judgement,
                              "it looks like a leak: it grows for as long as the program runs");
        buffer_printf(&judgement->next, "find what each %s keeps, with a heap profiler", inference);
        return;
    }
    struct buffer place = {0};
    if (finding->after_ns.is_set)
        buffer_printf(&place, "%s into the launch", format_duration(finding->after_ns.value).text);
    else
        buffer_printf(&place, "in %s %zu", inference, finding->inference);
    if (finding->operator_name) {
        buffer_add_text(&place, ", in ");
        operator_add_title(&place, finding->operator_name, finding->operator_label, finding->node);
    }
    judgement_because(judgement, "it rose %s, and %s", place.data,
                      finding->kind == RISE_STEP ? "stayed there" : "came back");
    if (finding->inference_ns.is_set)
        judgement_because(
            judgement, "that %s took %s; the median is %s", inference,
            format_duration(finding->inference_ns.value).text,
            format_duration(side_value(&judgement->new_side->result, &latency_metric).value).text);
    buffer_printf(&judgement->next, "%s, or raise gates.allocation_spike.max_spike",
                  finding->node.is_set ? "give that operator's output a fixed shape"
                                       : "allocate once before the first inference");
    buffer_release(&place);
}

static void note_replanning(struct judgement *judgement)
{
    const struct allocation_finding *finding = judgement->evidence.allocation;
    double calls = finding->allocate_tensors_calls;
    if (calls == 0)
        return;
    judgement_because(judgement, "AllocateTensors ran %.0f time%s after warm-up, taking %s", calls,
                      plural_of(calls), format_duration(finding->allocate_tensors_ns.value).text);
    if (judgement->status == STATUS_PASS)
        judgement->status = STATUS_WARN;
    if (judgement->next.length == 0)
        buffer_add_text(&judgement->next,
                        "stop resizing the inputs between inferences: pad them to one shape");
}

static void judge(struct judgement *judgement)
{
    const struct allocation_finding *finding = judgement->evidence.allocation;
    struct optional set_limit = json_optional(judgement->gate.settings, "max_spike");
    double bytes = finding->spike_bytes, limit = optional_or(set_limit, DEFAULT_LIMIT_BYTES);
    if (leak_in_context_bytes(judgement) > bytes) {
        buffer_printf(
            &judgement->message,
            "memory rises by %s after warm-up, and at that rate by %s in a context of %zu "
            "tokens (limit %s)",
            format_size(bytes).text, format_size(leak_in_context_bytes(judgement)).text,
            judgement->new_side->result.workload.language.context, format_size(limit).text);
        bytes = leak_in_context_bytes(judgement);
    } else if (finding->has_memory_events) {
        if (bytes > 0)
            buffer_printf(&judgement->message, "memory rises by %s", format_size(bytes).text);
        else
            buffer_add_text(&judgement->message, "memory does not rise");
        buffer_printf(&judgement->message, " after %s (limit %s)",
                      finding->whole_launch ? "start-up" : "warm-up", format_size(limit).text);
    } else {
        buffer_add_text(&judgement->message, "tensors are allocated again after warm-up; the trace "
                                             "has no memory events to say how much");
        judgement->status = set_limit.is_set ? STATUS_INCONCLUSIVE : STATUS_WARN;
    }
    if (bytes > limit) {
        judgement->status = set_limit.is_set ? STATUS_FAIL : STATUS_WARN;
        explain_rise(judgement);
    }
    note_replanning(judgement);
}

static const struct option options[] = {
    {.key = "max_spike",
     .type = OPTION_SIZE,
     .fallback = "warn above 16MiB",
     .help = "Fail when it rises by more than this, for a moment or for good."},
    {0},
};

const struct detector allocation_detector = {
    .name = "allocation_spike",
    .title = "Allocation",
    .short_title = "allocation",
    .help = "Memory that rises after warm-up.",
    .options = options,
    .needs = "memory events (rss_stat, process statistics or heapprofd) in a trace",
    .gating = ALWAYS_SHOWN,
    .reads_trace = true,
    .trusts_partial_trace = true,
    .observe = observe,
    .judge = judge,
};
