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
        struct optional each = finding->growth_per_inference_bytes;
        judgement_because(judgement, "it looks like a leak: memory grows %s",
                          each.is_set ? format_text("by about %s with each %s",
                                                    format_size(each.value).text, inference)
                                            .text
                                      : "for as long as the program runs");
        judgement_next(judgement, "use a heap profiler to find what each %s leaves allocated",
                       inference);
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
    judgement_because(judgement, "memory rose %s, and %s", place.data,
                      finding->kind == RISE_STEP ? "stayed high" : "was then freed");
    if (finding->inference_ns.is_set)
        judgement_because(
            judgement, "that %s took %s, against a median of %s", inference,
            format_duration(finding->inference_ns.value).text,
            format_duration(side_value(&judgement->new_side->result, &latency_metric).value).text);
    judgement_next(judgement, "%s, or raise gates.allocation_spike.max_spike",
                   finding->node.is_set ? "give that operator's output a fixed shape"
                                        : "allocate that memory once, before the first inference");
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
    judgement_warn(judgement);
    if (judgement->next.length == 0)
        judgement_next(judgement,
                       "stop resizing the inputs between inferences: pad them to one shape");
}

static void judge(struct judgement *judgement)
{
    const struct allocation_finding *finding = judgement->evidence.allocation;
    struct optional set_limit = json_optional(judgement->gate.settings, "max_spike");
    double bytes = finding->spike_bytes, limit = optional_or(set_limit, DEFAULT_LIMIT_BYTES);
    if (leak_in_context_bytes(judgement) > bytes) {
        judgement_say(judgement,
                      "memory rises by %s after warm-up, which at that rate is %s over a full "
                      "context of %zu tokens (limit %s)",
                      format_size(bytes).text, format_size(leak_in_context_bytes(judgement)).text,
                      judgement->new_side->result.workload.language.context,
                      format_size(limit).text);
        bytes = leak_in_context_bytes(judgement);
    } else if (finding->has_memory_events) {
        if (bytes > 0)
            judgement_say(judgement, "memory rises by %s", format_size(bytes).text);
        else
            judgement_say(judgement, "memory does not rise");
        judgement_say(judgement, " after %s (limit %s)",
                      finding->whole_launch ? "start-up" : "warm-up", format_size(limit).text);
    } else {
        judgement_say(judgement, "tensors are allocated again after warm-up; the trace has no "
                                 "memory events, so the amount is unknown");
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
     .help = "Fail when memory rises by more than this after warm-up, even for a moment."},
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
