/* Operators that ran off the delegate. */
#include "analyzers/detectors/fallback_parts.h"
#include "analyzers/detectors/placement.h"

#include <stdlib.h>

static void observe(const struct evidence *evidence, struct finding *finding, json_t *facts)
{
    struct fallback_finding *placement = placement_of(evidence);
    if (!placement)
        return;
    /* With no delegate asked for, nothing can fall off one. */
    if (same_text(placement->delegate, "none") &&
        (placement->requested_delegate || placement->cpu_is_usual)) {
        placement->is_plain_cpu = true;
        placement->cpu_operators = placement->operators;
        placement->operators = (fallback_operator_list){0};
        placement->operator_count = placement->time_ns = placement->time_share = optional_of(0);
    }
    fallback_facts_store(placement, facts);
    finding->fallback = placement;
}

/* The copies to and fro may then cost more than the accelerator saves. */
static void suggest_the_cpu(struct judgement *judgement)
{
    const struct fallback_finding *finding = judgement->evidence.fallback;
    /* A compiler may have made each partition one node, which then outweighs all the others. */
    bool counts_tell = !finding->time_share.is_set &&
                       finding->delegated_nodes.value != optional_or(finding->partitions, -1);
    bool is_mostly_off =
        finding->time_share.value > 0.5 ||
        (counts_tell && finding->total_nodes.value > 2 * finding->delegated_nodes.value);
    if (!is_mostly_off || judgement->status == STATUS_PASS || finding->compiled ||
        same_text(finding->delegate, "xnnpack") || same_text(finding->delegate, "unknown"))
        return;
    buffer_separate(&judgement->next, "; ");
    buffer_add_text(
        &judgement->next,
        "most of the model runs on the CPU anyway, so check whether a CPU-only run is faster");
}

static bool runs_only_integers(const char *delegate)
{
    return same_text(delegate, "ethos-u") || same_text(delegate, "edgetpu") ||
           same_text(delegate, "cortex-m");
}

/* No setting at run time can mend what the export left out. */
static void blame_the_export(struct judgement *judgement, const struct fallback_facts *old)
{
    const struct fallback_finding *finding = judgement->evidence.fallback;
    const char *wanted =
        same_text(finding->delegate, "none") ? old->delegate : or_empty(finding->delegate);
    bool is_named = *wanted && !same_text(wanted, "none"),
         is_float = finding->is_float == STATED_TRUE;
    double count = finding->operator_count.value;
    judgement_say(judgement, "nothing was delegated%s%s: %.0f operator%s on the CPU",
                  is_named ? " to " : "", is_named ? wanted : "", count,
                  count == 1 ? " runs" : "s run");
    if (is_named)
        judgement->status = STATUS_FAIL;
    if (is_named && old->partitions.value > 0)
        finding_comparison(&judgement->evidence)->regressed = true;
    if (is_float && runs_only_integers(wanted))
        judgement_next(judgement, "a float model cannot run on the NPU: fix the export by "
                                  "quantizing the model before it is lowered");
    else if (is_named)
        judgement_next(judgement, "fix the export: lower or compile the model for %s", wanted);
    else
        judgement_next(
            judgement, "fix the export: lower it with a partitioner, such as XnnpackPartitioner%s",
            is_float ? "; a float model cannot run on an NPU until it is quantized" : "");
}

static const char *step_towards_a_delegate(const struct fallback_finding *finding,
                                           const struct fallback_facts *old)
{
    bool is_none = same_text(finding->delegate, "none");
    if (strstr(or_empty(finding->refusal), "static-sized"))
        return is_none ? "make the model's shapes static: XNNPACK rejected the model because a "
                         "tensor's size is known only at run time"
                       : "make the model's shapes static: the delegate rejected the model because "
                         "a tensor's size is known only at run time";
    if (finding->refusals.count > 0)
        return "replace the operators that the delegate refused, or use another delegate";
    if (finding->refusal)
        return "fix the error that the runtime logged, or use another delegate";
    if (placement_is_partition(finding->operators.items) &&
        same_text(finding->operators.items[0].ran_on, "flex"))
        return "rewrite the model so that it converts without SELECT_TF_OPS";
    return !is_none ? "look in the runtime's log for the reason, or set delegate: none"
           : old->partitions.value > 0
               ? "look in the runtime's log for why the delegate is no longer used"
               : "try a delegate, such as XNNPACK";
}

static void judge_absent_delegate(struct judgement *judgement, const struct fallback_facts *old)
{
    const struct fallback_finding *finding = judgement->evidence.fallback;
    bool is_none = same_text(finding->delegate, "none"),
         is_named = !is_none && !same_text(finding->delegate, "unknown");
    /* The gate decides the status, but its words are about single operators. */
    fallback_apply_gate(judgement);
    char *objections =
        xstrdup(judgement->status == STATUS_FAIL ? buffer_text(&judgement->message) : "");
    buffer_set_length(&judgement->message, 0);
    buffer_set_length(&judgement->next, 0);
    if (finding->compiled)
        blame_the_export(judgement, old);
    else if (is_none)
        judgement_say(judgement, "no delegate ran: every operator ran on the CPU");
    else
        judgement_say(judgement, "%s ran nothing: every operator fell back to the CPU",
                      is_named ? or_empty(finding->delegate) : "the delegate");
    if (is_none && old->partitions.value > 0 && !finding->compiled) {
        judgement_regress(judgement);
        judgement_say(judgement, ", but %s used a delegate", judgement->old_name);
    } else if (is_none) {
        judgement_say(judgement, "%s", objections);
    }
    free(objections);
    if (finding->refusal)
        judgement_because(judgement, "%s", finding->refusal);
    fallback_list_operators(judgement);
    if (is_named && !judgement->new_side->result.workload.delegate_is_default)
        judgement->status = STATUS_FAIL;
    if (fallback_has_backends(judgement))
        judgement_next(
            judgement,
            "use a build with a backend for this machine's GPU or NPU, or set gpu_layers to 0");
    else if (judgement->next.length == 0)
        judgement_next(judgement, "%s", step_towards_a_delegate(finding, old));
}

static void note_changed_api(struct judgement *judgement, const char *old)
{
    const char *new = or_empty(judgement->evidence.fallback->gpu_api);
    if (!*old || !*new || same_text(old, new))
        return;
    judgement_because(judgement, "the GPU now runs through %s, but %s used %s", new,
                      judgement->old_name, old);
    judgement_warn(judgement);
    if (!same_text(old, "OpenCL"))
        return;
    buffer_separate(&judgement->next, "; ");
    buffer_add_text(&judgement->next, "from Android 12, an app gets OpenCL only if its manifest "
                                      "has uses-native-library for libOpenCL.so");
}

static void state_no_old_evidence(struct judgement *judgement)
{
    judgement->status = STATUS_NOT_COMPARABLE;
    judgement_say(judgement, "; %s does not show where its operators ran", judgement->old_name);
    judgement_next(judgement, judgement->old_side
                                  ? "record the old version again, with operator profiling on"
                                  : "store a traced run in the baseline, with 'perfgate accept'");
}

/* A warning says that these fallbacks are known ones, which only the old side can show. */
static void require_old_evidence(struct judgement *judgement, const struct fallback_facts *old)
{
    if (judgement->status != STATUS_WARN || !judgement->old_facts)
        return;
    const struct fallback_finding *old_finding =
        observed_finding(judgement->old_side, fallback_detector.name)->fallback;
    bool had_no_delegate = old_finding && old_finding->is_plain_cpu;
    if (old->by_type && !judgement->evidence.fallback->operator_count.is_set)
        judgement_because(
            judgement,
            "the log does not say how many operators fall back, so that was not compared with %s",
            judgement->old_name);
    else if (!fallback_facts_total(old).is_set && !had_no_delegate &&
             !fallback_facts_lack_delegate(judgement->evidence.fallback, old))
        state_no_old_evidence(judgement);
}

/* A profile does not say which provider was asked for, but the old side shows which one ran. */
static void judge_plain_cpu(struct judgement *judgement, const char *old)
{
    const struct fallback_finding *finding = judgement->evidence.fallback;
    bool has_backends = fallback_has_backends(judgement);
    const char *place = has_backends ? "the CPU" : "the CPU provider";
    if (!finding->cpu_is_usual || finding->requested_delegate) {
        judgement_say(judgement, has_backends ? "every node runs on the CPU, as asked"
                                              : "no delegate was asked for");
    } else if (!*old || same_text(old, "none")) {
        judgement_say(judgement, "every node runs on %s", place);
        if (!*old && judgement->old_facts)
            state_no_old_evidence(judgement);
    } else {
        judgement_regress(judgement);
        judgement_say(judgement, "every node runs on %s, but %s used %s", place,
                      judgement->old_name, old);
        judgement_next(judgement, "look in the runtime's log for why that %s is no longer used",
                       has_backends ? "backend" : "provider");
    }
}

static void judge(struct judgement *judgement)
{
    const struct fallback_finding *finding = judgement->evidence.fallback;
    struct fallback_facts old = fallback_facts_of(judgement->old_facts);
    if (finding->is_plain_cpu) {
        judge_plain_cpu(judgement, old.delegate);
        return;
    }
    if (finding->delegate_ran != STATED_TRUE) {
        judge_absent_delegate(judgement, &old);
    } else if (optional_or(finding->operator_count, 1) == 0) {
        bool is_named = !same_text(finding->delegate, "unknown") &&
                        !same_text(finding->observed_delegate, "unknown");
        judgement_say(judgement, "every operator runs on %s",
                      same_text(finding->delegate, "external") ? "the external delegate"
                      : is_named                               ? or_empty(finding->delegate)
                                                               : "a delegate");
    } else {
        fallback_describe(judgement);
        fallback_apply_gate(judgement);
        suggest_the_cpu(judgement);
    }
    require_old_evidence(judgement, &old);
    if (!fallback_has_backends(judgement))
        fallback_compare_backends(judgement);
    note_changed_api(judgement, old.gpu_api);
}

static const struct option options[] = {
    {.key = "allow",
     .type = OPTION_TEXT,
     .flags = OPTION_LIST,
     .help = "Operator types that may fall back. Any other fails."},
    {.key = "max_time_share",
     .type = OPTION_SHARE,
     .help = "Fail when the operators that fall back take more than this share of an inference."},
    {0},
};

const struct detector fallback_detector = {
    .name = "delegate_fallback",
    .title = "Delegate fallback",
    .short_title = "fallback",
    .help = "Operators that fall back from the delegate to the CPU. A new one fails, and one that "
            "the old version had too warns.",
    .options = options,
    .needs =
        "a trace with operators or a log with the delegate's messages, to tell which backend ran",
    .gating = GATED_BY_DEFAULT,
    .source = FROM_OPERATORS,
    .stored_fact = "fallback_operators",
    .reads_trace = true,
    .trusts_partial_trace = true,
    .judges_a_file = true,
    .observe = observe,
    .judge = judge,
};
