#include "analyzers/detectors/fallback_words.h"

#include "analyzers/detectors/placement.h"
#include "analyzers/models/model.h"
#include "base/units.h"

enum { LISTED_OPERATORS = 5 };

/* Arm's published profile of MobileNetV2 takes 6.47 million cycles to quantize 150,528 values. */
static const double PORTABLE_CYCLES_TO_CONVERT = 43;

static void describe_operator(struct judgement *judgement, const json_t *entry)
{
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
    else if (*json_text(entry, "reason"))
        buffer_printf(&line, "  refused: %s", json_text(entry, "reason"));
    judgement_because(judgement, "%s", line.data);
    buffer_release(&line);
}

void fallback_list_operators(struct judgement *judgement)
{
    const json_t *operators = json_object_get(judgement->evidence, "operators");
    for (size_t i = 0; i < MIN(json_array_size(operators), LISTED_OPERATORS); i++)
        describe_operator(judgement, json_array_get(operators, i));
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
    double count = json_number_or(finding, "operator_count", -1);
    if (count < 0)
        buffer_printf(&judgement->message, "only part of the model runs on %s", delegate);
    else if (json_has(finding, "total_nodes"))
        buffer_printf(&judgement->message, "%.0f of %.0f operators run off %s", count,
                      json_number(finding, "total_nodes"), delegate);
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
    if (json_array_size(operators) > LISTED_OPERATORS)
        judgement_because(judgement, "and %zu more, listed in the report",
                          json_array_size(operators) - LISTED_OPERATORS);
    describe_conversions(judgement);
}
