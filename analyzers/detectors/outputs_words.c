#include "analyzers/detectors/outputs_words.h"

#include "base/units.h"

static void add_value(struct buffer *out, enum answer_measure measure, double value)
{
    if (measure == ANSWER_COSINE)
        buffer_add_text(out, format_cosine(value).text);
    else if (measure == ANSWER_SNR)
        buffer_printf(out, "%.1f dB", value);
    else if (measure == ANSWER_KL)
        buffer_printf(out, "%.3g", value);
    else
        buffer_printf(out, "%.4g%%", 100 * value);
}

static const char *measure_name(enum answer_measure measure, bool of_tokens)
{
    static const char *const names[] = {[ANSWER_COSINE] = "cosine similarity",
                                        [ANSWER_SNR] = "SNR",
                                        [ANSWER_TOP1] = "top-1 agreement",
                                        [ANSWER_KL] = "KL divergence",
                                        [ANSWER_DIFFERENCE] = "largest difference"};
    return measure == ANSWER_TOP1 && of_tokens ? "top-token agreement" : names[measure];
}

void outputs_add_measures(struct buffer *out, const struct outputs_finding *finding,
                          const struct answer_limits *limits, const char *whose)
{
    if (finding->difference.is_set && finding->difference.value == 0) {
        buffer_printf(out, "the same values as %s", whose);
    } else {
        const struct optional values[] = {[ANSWER_COSINE] = finding->cosine,
                                          [ANSWER_SNR] = finding->snr_db,
                                          [ANSWER_TOP1] = finding->top1_agreement,
                                          [ANSWER_KL] = finding->kl_divergence,
                                          [ANSWER_DIFFERENCE] = finding->tolerance.is_set
                                                                    ? finding->difference
                                                                    : finding->tolerance};
        for (enum answer_measure measure = 0; measure < ANSWER_MEASURE_COUNT; measure++) {
            if (!values[measure].is_set)
                continue;
            buffer_separate(out, ", ");
            buffer_printf(out, "%s ", measure_name(measure, finding->kl_divergence.is_set));
            add_value(out, measure, values[measure].value);
            if (!limits->of[measure].is_set)
                continue;
            buffer_add_text(out, " (limit ");
            add_value(out, measure, limits->of[measure].value);
            buffer_add_char(out, ')');
        }
        buffer_printf(out, " against %s", whose);
    }
    if (finding->non_finite > 0)
        buffer_add_text(out, ", leaving out NaN and infinite values");
    if (finding->inferences > 1)
        buffer_printf(out, ", over %zu inferences", finding->inferences);
    if (finding->masked_values > 0)
        buffer_add_text(out, ", leaving out the positions that the attention mask hides");
}

static void add_miss(struct buffer *out, const struct answer_concern *concern,
                     const struct agreement *agreement, const char *whose)
{
    buffer_printf(out, "has %s %s of ", concern->measure == ANSWER_SNR ? "an" : "a",
                  measure_name(concern->measure, agreement->of_logits));
    /* A near miss must not read as its limit. */
    if (concern->measure == ANSWER_COSINE && concern->limit - concern->value < 0.001)
        buffer_printf(out, "%.7g", concern->value);
    else
        add_value(out, concern->measure, concern->value);
    buffer_printf(out, " against %s", whose);
    if (concern->fault == ANSWER_UNLIKE_ONCE)
        buffer_printf(out, " for %s", or_empty(concern->output->worst_sample));
    if (concern->fault == ANSWER_BEYOND_LIMIT)
        buffer_printf(out, " (gates.outputs.%s is ", answer_limit_keys[concern->measure]);
    else
        buffer_printf(out, " (for %s model, the check %s %s ",
                      agreement->same_model ? "an unchanged" : "a changed",
                      concern->status == STATUS_FAIL ? "fails" : "warns",
                      concern->measure == ANSWER_KL ? "over" : "under");
    if (concern->measure == ANSWER_COSINE)
        buffer_printf(out, "%g", concern->limit);
    else
        add_value(out, concern->measure, concern->limit);
    buffer_add_char(out, ')');
}

void outputs_add_concern(struct buffer *out, const struct answer_concern *concern,
                         const struct agreement *agreement, const char *whose)
{
    const struct output_agreement *output = concern->output;
    double inferences = (double)MAX(agreement->inferences, 1);
    buffer_printf(out, "output %s ", output->name);
    if (concern->fault == ANSWER_NOT_FINITE)
        buffer_printf(out,
                      "is NaN or infinite in %.0f of %.0f values, against %.0f for %s; it first "
                      "happens with %s",
                      output->non_finite, output->values, output->old_non_finite, whose,
                      or_empty(output->worst_sample));
    else if (concern->fault == ANSWER_NEVER_FINITE)
        buffer_printf(out, "is all NaN or infinite, for %s too, so it cannot be compared", whose);
    else if (concern->fault == ANSWER_OTHER_SIZE)
        buffer_printf(out, "has %.0f values, against %.0f for %s, so it cannot be compared",
                      output->values / inferences, output->old_values / inferences, whose);
    else if (concern->fault == ANSWER_OTHER_LEVEL)
        buffer_printf(out, "has values %.3g times as large as for %s (by root mean square)",
                      concern->value, whose);
    else
        add_miss(out, concern, agreement, whose);
}

const char *outputs_next_step(const struct answer_concern *concern,
                              const struct agreement *agreement, bool against_cpu)
{
    if (concern->fault == ANSWER_NEVER_FINITE)
        return "give the model inputs that suit it: real ones with samples: in the benchmark, or a "
               "range under inputs:";
    if (concern->fault == ANSWER_NOT_FINITE)
        return agreement->same_model ? "look for an overflow, which is common in half precision, "
                                       "and try another delegate or runtime version"
                                     : "look for an overflow or a damaged weight in the new model";
    if (concern->fault == ANSWER_OTHER_SIZE)
        return "check the new model's accuracy yourself; if its outputs are meant to differ, set "
               "gates.outputs to off";
    if (concern->fault == ANSWER_BEYOND_LIMIT)
        return "check the new version's accuracy, and loosen that limit under gates.outputs if "
               "this is expected";
    if (against_cpu)
        return "check the delegate on real inputs (samples: in the benchmark) and in full "
               "precision; if the difference is acceptable, lower gates.outputs.min_cosine";
    return agreement->same_model
               ? "check the outputs on real inputs (samples: in the benchmark); if the difference "
                 "is acceptable, lower gates.outputs.min_cosine"
               : "if the new model should give the same outputs, compare on real inputs (samples: "
                 "in the benchmark), and set gates.outputs.min_cosine to make a difference fail";
}
