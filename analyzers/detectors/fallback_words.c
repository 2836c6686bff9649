/* Puts a placement (see placement.h) into words. The status and the next step are set elsewhere. */
#include "analyzers/detectors/fallback_parts.h"
#include "analyzers/detectors/placement.h"
#include "analyzers/models/model.h"
#include "base/text.h"
#include "base/units.h"

enum { LISTED_OPERATORS = 5, LISTED_REFUSALS = 20 };

/* Arm's published profile of MobileNetV2 takes 6.47 million cycles to quantize 150,528 values. */
static const double PORTABLE_CYCLES_TO_CONVERT = 43;

static const char *const REFUSAL_WORDS[] = {
    [REFUSAL_UNSTATED] = "the delegate refused it and gave no reason",
    [REFUSAL_OPERATOR] = "the delegate does not support this operator: ",
    [REFUSAL_TENSORS] = "the delegate refused its tensor types or shapes: ",
    [REFUSAL_OTHER] = "the delegate refused it: "};

static void describe_operator(struct judgement *judgement, const struct fallback_operator *entry)
{
    const struct fallback_finding *finding = judgement->evidence.fallback;
    const struct refusal *refusal = fallback_refusal_of(finding, entry->name);
    struct buffer line = {0};
    bool is_inner = entry->subgraph.value > 0;
    operator_add_title(&line, entry->name, entry->label,
                       is_inner ? (struct optional){0} : entry->node);
    if (is_inner)
        buffer_printf(&line, " (subgraph %.0f, node %.0f)", entry->subgraph.value,
                      entry->node.value);
    else if (optional_or(entry->node, NO_NODE) < 0 && entry->count > 1)
        buffer_printf(&line, " (%.0f nodes)", entry->count);
    if (entry->time_ns.is_set)
        buffer_printf(&line, " takes %s", format_duration(entry->time_ns.value).text);
    else if (entry->cycles > 0)
        buffer_printf(&line, " takes %.0f cycles", entry->cycles);
    else
        buffer_add_text(&line, " falls back");
    if (entry->time_share.value > 0.5 && finding->operator_count.value > 1)
        buffer_printf(&line, " (%s of an inference)", format_share(entry->time_share.value).text);
    if (entry->inner_ns > 0 && finding->time_ns.value > 0) {
        double whole_ns = entry->time_ns.value + entry->inner_ns;
        buffer_printf(
            &line, ", or %s (%s of an inference) with the operators inside it",
            format_duration(whole_ns).text,
            format_share(finding->time_share.value * whole_ns / finding->time_ns.value).text);
    }
    if (entry->origin.module)
        buffer_printf(&line, ", in %s", entry->origin.module);
    if (entry->origin.source)
        buffer_printf(&line, ", at %s", entry->origin.source);
    else if (*or_empty(entry->outputs))
        buffer_printf(&line, ", with output %s", entry->outputs);
    if (entry->splits_region && !model_is_conversion(entry->name))
        buffer_add_text(&line, "; it splits the delegated part of the model");
    if (placement_is_partition(entry))
        buffer_add_text(
            &line, same_text(entry->ran_on, "flex")
                       ? "; these are TensorFlow's own operators, which run on the CPU"
                       : "; these are operators that XNNPACK runs on the CPU without naming them");
    else if (entry->cause == FALLBACK_STRANDED)
        buffer_add_text(&line,
                        "; the delegate did not refuse it, but a refused operator cuts it off");
    else if (refusal)
        buffer_printf(&line, "; %s%s", REFUSAL_WORDS[refusal->kind], or_empty(refusal->reason));
    judgement_because(judgement, "%s", buffer_text(&line));
    buffer_release(&line);
}

static bool is_listed(const fallback_operator_list *operators, const char *name)
{
    for (size_t i = 0; i < MIN(operators->count, LISTED_OPERATORS); i++) {
        if (same_text(operators->items[i].name, name))
            return true;
    }
    return false;
}

void fallback_list_operators(struct judgement *judgement)
{
    const struct fallback_finding *finding = judgement->evidence.fallback;
    const fallback_operator_list *operators = &finding->operators;
    for (size_t i = 0; i < MIN(operators->count, LISTED_OPERATORS); i++)
        describe_operator(judgement, &operators->items[i]);
    if (operators->count > LISTED_OPERATORS)
        judgement_because(judgement, "and %zu more, listed in report.html and by --json",
                          operators->count - LISTED_OPERATORS);
    for (size_t i = 0; i < MIN(finding->refusals.count, LISTED_REFUSALS); i++) {
        const struct refusal *refusal = &finding->refusals.items[i];
        if (!is_listed(operators, refusal->name))
            judgement_because(judgement, "%s: %s%s", refusal->name, REFUSAL_WORDS[refusal->kind],
                              or_empty(refusal->reason));
    }
}

void fallback_compare_backends(struct judgement *judgement)
{
    const char *asked = or_empty(judgement->evidence.fallback->requested_delegate),
               *seen = or_empty(judgement->evidence.fallback->observed_delegate);
    bool is_makers_own =
        same_text(asked, "external") && judgement->evidence.fallback->delegate_ran == STATED_TRUE;
    if (!*asked || same_text(asked, seen) || is_makers_own ||
        judgement->new_side->result.workload.delegate_is_default)
        return;
    if (same_text(seen, "unknown"))
        judgement_because(
            judgement,
            "%s was asked for, but neither the trace nor the log says which delegate ran", asked);
    else
        judgement_because(judgement, "%s was asked for, and the model ran on %s", asked,
                          same_text(seen, "none") ? "the CPU alone" : seen);
}

static void describe_conversions(struct judgement *judgement)
{
    const struct fallback_finding *finding = judgement->evidence.fallback;
    const struct conversions *conversions = finding->conversions;
    if (!conversions)
        return;
    double elements = conversions->elements.value, npu_cycles = finding->estimated_cycles.value;
    bool is_portable =
        fallback_operator_named(finding, "quantized_decomposed::quantize_per_tensor");
    if (conversions->share > conversions->delegate_share)
        judgement_because(
            judgement,
            "quantize and dequantize cost more than the %s: %s of an inference, against %s",
            same_text(finding->delegate, "ethos-u") ? "NPU call" : "delegate",
            format_share(conversions->share).text, format_share(conversions->delegate_share).text);
    else if (is_portable && npu_cycles > 0 && elements * PORTABLE_CYCLES_TO_CONVERT > npu_cycles)
        judgement_because(judgement,
                          "quantize and dequantize probably cost more than the NPU call: %.0f "
                          "values at about %.0f cycles each, against %.0f cycles on the NPU",
                          elements, PORTABLE_CYCLES_TO_CONVERT, npu_cycles);
    else if (finding->from_graph && elements > 0)
        judgement_because(
            judgement, "the CPU quantizes or dequantizes %.0f values in each inference", elements);
}

/* A partition holds any number of operators, so it is not counted as one. */
static void count_in_words(struct buffer *out, const struct fallback_finding *finding,
                           const char *delegate)
{
    double partitions = 0;
    bool has_flex = false, has_xnnpack = false;
    for (size_t i = 0; i < finding->operators.count; i++) {
        const struct fallback_operator *entry = &finding->operators.items[i];
        if (!placement_is_partition(entry))
            continue;
        partitions += fallback_operator_nodes(entry);
        *(same_text(entry->ran_on, "flex") ? &has_flex : &has_xnnpack) = true;
    }
    double count = finding->operator_count.value - partitions;
    double nodes = finding->total_nodes.value;
    if (nodes > 0) {
        /* A trace shows the nodes that a second delegate took as one. */
        count = MAX(finding->operator_count.value, nodes - finding->delegated_nodes.value);
        buffer_printf(out, "%.0f of %.0f operators", count, nodes);
        partitions = 0;
    } else if (count > 0 || partitions == 0) {
        buffer_printf(out, "%.0f operator%s%s", count, plural_of(count),
                      partitions > 0 ? " and " : "");
    }
    if (partitions > 0)
        buffer_printf(out, "%.0f %s partition%s of unknown operators", partitions,
                      !has_flex     ? "XNNPACK"
                      : has_xnnpack ? "XNNPACK or Flex"
                                    : "Flex",
                      plural_of(partitions));
    /* XNNPACK runs on the CPU too. */
    buffer_printf(out, " fall%s back from %s to the %s", count + partitions == 1 ? "s" : "",
                  delegate, same_text(delegate, "xnnpack") ? "plain CPU kernels" : "CPU");
}

void fallback_describe(struct judgement *judgement)
{
    const struct fallback_finding *finding = judgement->evidence.fallback;
    const char *delegate =
        same_text(finding->delegate, "unknown") ? "the delegate" : or_empty(finding->delegate);
    double count = optional_or(finding->operator_count, -1);
    if (count < 0 && !finding->coverage && placement_is_partition(finding->operators.items))
        judgement_say(judgement, "Flex runs %.0f operator%s on the CPU",
                      finding->operators.items[0].count,
                      plural_of(finding->operators.items[0].count));
    else if (count < 0 && !finding->coverage)
        judgement_say(judgement,
                      "%s refused some operators, and the log does not say how many it took",
                      delegate);
    else if (count < 0)
        judgement_say(judgement, "only part of the model runs on %s", delegate);
    else
        count_in_words(&judgement->message, finding, delegate);
    if (finding->time_ns.is_set)
        judgement_say(judgement, ", taking %s (%s of an inference)",
                      format_duration(finding->time_ns.value).text,
                      format_share(finding->time_share.value).text);
    else if (finding->cycles.is_set)
        judgement_say(judgement, ", taking %.0f cycles (%s of an inference)", finding->cycles.value,
                      format_share(finding->time_share.value).text);
    if (finding->operators.count > LISTED_OPERATORS)
        placement_say_between(judgement, finding->between_regions);
    fallback_list_operators(judgement);
    if (finding->partitions.value > LISTED_OPERATORS)
        judgement_because(
            judgement,
            "the operators that fall back break each inference into %.0f separate calls of %s",
            finding->partitions.value, delegate);
    describe_conversions(judgement);
}
