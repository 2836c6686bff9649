#include "analyzers/detectors/fallback_words.h"

#include "analyzers/detectors/placement.h"
#include "analyzers/models/model.h"
#include "base/units.h"

enum { LISTED_OPERATORS = 5, LISTED_REFUSALS = 20 };

/* Arm's published profile of MobileNetV2 takes 6.47 million cycles to quantize 150,528 values. */
static const double PORTABLE_CYCLES_TO_CONVERT = 43;

static void add_refusal(struct buffer *line, const json_t *refusal)
{
    if (json_text_is(refusal, "kind", "unstated"))
        buffer_add_text(line, "  refused, with no reason given");
    else
        buffer_printf(line, "  refused%s: %s",
                      json_text_is(refusal, "kind", "operator")  ? " as an operator"
                      : json_text_is(refusal, "kind", "tensors") ? " for its types or shapes"
                                                                 : "",
                      json_text(refusal, "reason"));
}

static void describe_operator(struct judgement *judgement, const json_t *entry)
{
    const json_t *refusal = json_find(json_object_get(judgement->evidence, "refusals"), "name",
                                      json_text(entry, "name"));
    struct buffer line = {0};
    buffer_add_text(&line, json_text(entry, "name"));
    if (json_number(entry, "subgraph") > 0)
        buffer_printf(&line, " (subgraph %.0f, node %.0f)", json_number(entry, "subgraph"),
                      json_number(entry, "node"));
    else if (json_number_or(entry, "node", NO_NODE) >= 0)
        buffer_printf(&line, " (node %.0f)", json_number(entry, "node"));
    else if (json_number(entry, "count") > 1)
        buffer_printf(&line, " (%.0f nodes)", json_number(entry, "count"));
    if (json_is_number(json_object_get(entry, "time_ns")))
        buffer_printf(&line, "  %s", format_duration(json_number(entry, "time_ns")).text);
    else if (json_has(entry, "cycles"))
        buffer_printf(&line, "  %.0f cycles", json_number(entry, "cycles"));
    if (json_number(entry, "time_share") > 0.5 &&
        json_number(judgement->evidence, "operator_count") > 1)
        buffer_printf(&line, "  %s of an inference by itself",
                      format_share(json_number(entry, "time_share")).text);
    if (json_has(entry, "module"))
        buffer_printf(&line, "  in %s", json_text(entry, "module"));
    if (json_has(entry, "source"))
        buffer_printf(&line, "  at %s", json_text(entry, "source"));
    else if (*json_text(entry, "outputs"))
        buffer_printf(&line, "  %s", json_text(entry, "outputs"));
    if (json_flag(entry, "splits_region") && !model_is_conversion(json_text(entry, "name")))
        buffer_add_text(&line, "  splits the region");
    if (json_text_is(entry, "cause", "stranded"))
        buffer_add_text(&line, "  not refused, only stranded behind one that was");
    else if (refusal)
        add_refusal(&line, refusal);
    judgement_because(judgement, "%s", line.data);
    buffer_release(&line);
}

static bool is_listed(const json_t *operators, const char *name)
{
    for (size_t i = 0; i < LISTED_OPERATORS; i++) {
        if (json_text_is(json_array_get(operators, i), "name", name))
            return true;
    }
    return false;
}

void fallback_list_operators(struct judgement *judgement)
{
    const json_t *operators = json_object_get(judgement->evidence, "operators"), *refusal;
    size_t count = json_array_size(operators), i;
    for (i = 0; i < MIN(count, LISTED_OPERATORS); i++)
        describe_operator(judgement, json_array_get(operators, i));
    if (count > LISTED_OPERATORS)
        judgement_because(judgement, "and %zu more, listed in the report",
                          count - LISTED_OPERATORS);
    json_array_foreach (json_object_get(judgement->evidence, "refusals"), i, refusal) {
        if (i >= LISTED_REFUSALS || is_listed(operators, json_text(refusal, "name")))
            continue;
        struct buffer line = {0};
        add_refusal(&line, refusal);
        judgement_because(judgement, "%s%s", json_text(refusal, "name"), line.data);
        buffer_release(&line);
    }
}

void fallback_compare_backends(struct judgement *judgement)
{
    const char *asked = json_text(judgement->evidence, "requested_delegate"),
               *seen = json_text(judgement->evidence, "observed_delegate");
    if (!*asked || strcmp(asked, seen) == 0 ||
        json_flag(json_object_get(judgement->new_side, "workload"), "delegate_is_default"))
        return;
    if (strcmp(seen, "unknown") == 0)
        judgement_because(judgement,
                          "%s was asked for; which delegate ran is unknown, since neither a slice "
                          "nor a log names it",
                          asked);
    else
        judgement_because(judgement, "%s was asked for, and %s was observed", asked,
                          strcmp(seen, "none") == 0 ? "only the CPU" : seen);
}

static bool conversions_outweigh_the_delegate(const json_t *finding)
{
    const json_t *conversions = json_object_get(finding, "conversions");
    return json_number(conversions, "share") > json_number(conversions, "delegate_share");
}

static void describe_conversions(struct judgement *judgement)
{
    const json_t *finding = judgement->evidence,
                 *conversions = json_object_get(finding, "conversions");
    double elements = json_number(conversions, "elements"),
           npu_cycles = json_number(finding, "estimated_cycles");
    bool is_portable = json_has(json_at(judgement->new_side, "facts.fallback_operators"),
                                "quantized_decomposed::quantize_per_tensor");
    if (conversions_outweigh_the_delegate(finding))
        judgement_because(judgement,
                          "quantize and dequantize cost more than the %s: %s of an inference, "
                          "against %s",
                          json_text_is(finding, "delegate", "ethos-u") ? "NPU call" : "delegate",
                          format_share(json_number(conversions, "share")).text,
                          format_share(json_number(conversions, "delegate_share")).text);
    else if (is_portable && npu_cycles > 0 && elements * PORTABLE_CYCLES_TO_CONVERT > npu_cycles)
        judgement_because(judgement,
                          "quantize and dequantize probably cost more than the NPU call: %.0f "
                          "values at about %.0f cycles each, against its %.0f cycles",
                          elements, PORTABLE_CYCLES_TO_CONVERT, npu_cycles);
    else if (json_flag(finding, "from_graph") && elements > 0)
        judgement_because(
            judgement, "the CPU quantizes or dequantizes %.0f values in each inference", elements);
}

void fallback_describe(struct judgement *judgement)
{
    const json_t *finding = judgement->evidence, *operators = json_object_get(finding, "operators");
    const char *delegate = json_text_is(finding, "delegate", "unknown")
                               ? "the delegate"
                               : json_text(finding, "delegate");
    double count = json_number_or(finding, "operator_count", -1),
           nodes = json_number(finding, "total_nodes");
    if (count < 0)
        buffer_printf(&judgement->message, "only part of the model runs on %s", delegate);
    else if (nodes > 0) /* a trace shows the nodes that a second delegate took as one */
        buffer_printf(&judgement->message, "%.0f of %.0f operators run off %s",
                      MAX(count, nodes - json_number(finding, "delegated_nodes")), nodes, delegate);
    else
        buffer_printf(&judgement->message, "%.0f operator%s off %s", count,
                      count == 1 ? " runs" : "s run", delegate);
    if (json_has(finding, "time_ns"))
        buffer_printf(&judgement->message, ", taking %s (%s of an inference)",
                      format_duration(json_number(finding, "time_ns")).text,
                      format_share(json_number(finding, "time_share")).text);
    else if (json_has(finding, "cycles"))
        buffer_printf(&judgement->message, ", taking %.0f cycles (%s of an inference)",
                      json_number(finding, "cycles"),
                      format_share(json_number(finding, "time_share")).text);
    if (json_array_size(operators) > LISTED_OPERATORS)
        placement_say_between(judgement);
    fallback_list_operators(judgement);
    if (json_number(finding, "partitions") > LISTED_OPERATORS)
        judgement_because(judgement, "they break each inference into %.0f calls of %s",
                          json_number(finding, "partitions"), delegate);
    describe_conversions(judgement);
}
