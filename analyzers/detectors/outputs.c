/* Whether the new side gives the right answers: those of the other side, or of the CPU. */
#include "analyzers/detectors/detector.h"
#include "analyzers/detectors/outputs_words.h"
#include "analyzers/stats/similarity.h"
#include "base/units.h"

#include <stdlib.h>
#include <strings.h>

#define NON_FINITE_FACT "non_finite_share"

enum { LISTED_OUTPUTS = 5 };

/* ONNX, TFLite, and ATen without its namespace. */
static const char RANDOM_OPERATORS[] =
    "RandomNormal RandomNormalLike RandomUniform RandomUniformLike Multinomial Bernoulli "
    "RANDOM_UNIFORM RANDOM_STANDARD_NORMAL rand rand_like randn randn_like randint randint_like "
    "randperm normal uniform";
static const char RANKING_OPERATORS[] =
    "NonMaxSuppression TopK TFLite_Detection_PostProcess NON_MAX_SUPPRESSION_V4 "
    "NON_MAX_SUPPRESSION_V5 TOPK_V2 nms sort argsort";

static bool is_among(const char *type, const char *names)
{
    const char *mark = strstr(type, "::"), *name = mark ? mark + strlen("::") : type;
    size_t length = strcspn(name, "."); /* before an overload's name */
    for (size_t each; (each = strcspn(names, " ")) > 0; names += each + (names[each] == ' ')) {
        if (each == length && strncasecmp(name, names, length) == 0)
            return true;
    }
    return false;
}

/* Such as "2 RandomNormalLike", or NULL. The caller frees it. */
static char *list_operators(const json_t *graph, const char *names)
{
    struct buffer list = {0};
    const char *type;
    json_t *count;
    json_object_foreach (json_object_get(graph, "operators"), type, count) {
        if (!is_among(type, names))
            continue;
        buffer_separate(&list, ", ");
        buffer_printf(&list, "%.0f %s", json_number_value(count), type);
    }
    return list.data;
}

/* An empty one if there is none. */
static const struct agreement *main_agreement(const struct answers *answers)
{
    static const struct agreement none;
    const struct agreement *first = answers->other_side ? answers->other_side : answers->cpu;
    return first ? first : answers->alone ? answers->alone : &none;
}

static void observe(const struct evidence *evidence, struct finding *finding, json_t *facts)
{
    if (!evidence->answers || main_agreement(evidence->answers)->inferences == 0)
        return;
    const struct agreement *agreement = main_agreement(evidence->answers);
    struct outputs_finding *found = finding->outputs = xcalloc(1, sizeof *found);
    found->inferences = agreement->inferences;
    double largest_share = 0;
    for (size_t i = 0; i < agreement->outputs.count; i++) {
        const struct output_agreement *output = &agreement->outputs.items[i];
        found->outputs += output->values > 0;
        found->non_finite += output->non_finite;
        found->masked_values += output->padding;
        largest_share = fmax(largest_share, output->non_finite / fmax(output->values, 1));
    }
    json_set_real(facts, NON_FINITE_FACT, largest_share);
    found->random_operators = list_operators(evidence->graph, RANDOM_OPERATORS);
    found->ranking_operators = list_operators(evidence->graph, RANKING_OPERATORS);
}

/* The top of a row means something for a classifier or a token, which have one row each time. */
static double worst_measure(const struct agreement *agreement, enum answer_measure measure,
                            const struct answer_limits *limits)
{
    double worst = NAN;
    for (size_t i = 0; i < agreement->outputs.count; i++) {
        const struct output_agreement *output = &agreement->outputs.items[i];
        bool applies = answer_is_comparable(agreement, output) &&
                       (measure != ANSWER_TOP1 || limits->of[measure].is_set ||
                        (output->rows <= (double)agreement->inferences &&
                         !answer_own_spread(agreement, output)));
        double value = applies ? answer_measure(output, measure) : NAN;
        if (isnan(worst) || answer_is_worse(measure, value, worst))
            worst = value;
    }
    return worst;
}

static void find_worst_sample(struct outputs_finding *found, const struct agreement *agreement)
{
    for (size_t i = 0; i < agreement->outputs.count; i++) {
        const struct output_agreement *output = &agreement->outputs.items[i],
                                      *own = answer_own_spread(agreement, output);
        double cosine = similarity_cosine(&output->worst);
        if (own)
            found->own_cosine =
                optional_of(fmin(similarity_cosine(&own->sums), optional_or(found->own_cosine, 1)));
        if (!answer_is_comparable(agreement, output) || output->largest_error == 0 ||
            output->spoilt > 0 || cosine >= optional_or(found->worst_cosine, INFINITY))
            continue;
        found->worst_cosine = optional_of(cosine);
        set_text(&found->worst_output, output->name);
        set_text(&found->worst_sample, output->worst_sample);
    }
}

static void take_measures(struct outputs_finding *found, const struct agreement *agreement,
                          const struct answer_limits *limits)
{
    found->same_model = agreement->same_model;
    found->cosine = optional_of(worst_measure(agreement, ANSWER_COSINE, limits));
    found->snr_db = optional_of(worst_measure(agreement, ANSWER_SNR, limits));
    found->top1_agreement = optional_of(worst_measure(agreement, ANSWER_TOP1, limits));
    found->kl_divergence = optional_of(worst_measure(agreement, ANSWER_KL, limits));
    found->difference = optional_of(worst_measure(agreement, ANSWER_DIFFERENCE, limits));
    found->tolerance = limits->of[ANSWER_DIFFERENCE];
    find_worst_sample(found, agreement);
}

static void lower_status(struct judgement *judgement, enum status status, const char *next)
{
    if (judgement->status == STATUS_FAIL || (status >= judgement->status && status != STATUS_FAIL))
        return;
    judgement->status = status;
    judgement_next(judgement, "%s", next);
}

/* The gravest leads the message, if it is the check's gravest too. */
static void raise_concerns(struct judgement *judgement, const struct agreement *agreement,
                           const struct answer_limits *limits, bool against_cpu)
{
    const struct answer_concern gravest = answer_gravest_concern(agreement, limits);
    for (size_t i = 0, listed = 0; i < agreement->outputs.count; i++) {
        struct answer_concern concern =
            answer_concern_of(agreement, &agreement->outputs.items[i], limits);
        bool leads = concern.output == gravest.output && gravest.status < judgement->status;
        if (concern.status == STATUS_PASS || (!leads && ++listed > LISTED_OUTPUTS))
            continue;
        struct buffer words = {0};
        outputs_add_concern(&words, &concern, agreement, against_cpu ? "the CPU" : OLD_VERSION);
        if (leads && judgement->message.length > 0)
            judgement_because(judgement, "%s", judgement->message.data);
        if (leads) {
            buffer_release(&judgement->message);
            judgement->message = words;
            lower_status(judgement, concern.status,
                         outputs_next_step(&concern, agreement, against_cpu));
        } else {
            judgement_because(judgement, "%s", words.data);
            buffer_release(&words);
        }
    }
    struct outputs_finding *found = judgement->evidence.outputs;
    if (!found->first_node)
        found->first_node = record_duplicate(&divergence_record, agreement->first_node);
}

/* Of a check that passes, only the message is shown. */
static void qualify_pass(struct judgement *judgement)
{
    const struct outputs_finding *found = judgement->evidence.outputs;
    struct buffer *message = &judgement->message;
    if (found->own_cosine.is_set)
        buffer_printf(message, "; the model's outputs also vary from launch to launch (cosine %s)",
                      format_cosine(found->own_cosine.value).text);
    if (found->cpu_cosine.is_set && !found->against_cpu)
        buffer_printf(message, "; cosine %s against the CPU",
                      format_cosine(found->cpu_cosine.value).text);
    if (main_agreement(judgement->new_side->answers)->refusal)
        buffer_add_text(message,
                        "; the model rejected some generated inputs, so fewer were compared");
    if (judgement->new_side->answers->cpu_failure)
        buffer_add_text(message, "; not checked against the CPU, which could not run the model");
}

static void explain(struct judgement *judgement)
{
    const struct outputs_finding *found = judgement->evidence.outputs;
    const struct answers *answers = judgement->new_side->answers;
    if (found->own_cosine.is_set)
        judgement_because(
            judgement,
            "the model's outputs vary from launch to launch (cosine %s), so only a larger "
            "difference, or a large change in their magnitude or length, counts; for an exact "
            "comparison, set the inputs that scale the model's noise to 0",
            format_cosine(found->own_cosine.value).text);
    else if (found->worst_sample && found->inferences > 1 &&
             (judgement->status != STATUS_PASS || found->worst_cosine.value < 0.9999))
        judgement_because(
            judgement,
            "the outputs differ most for %s, where output %s has a cosine similarity of %s",
            found->worst_sample, or_empty(found->worst_output),
            format_cosine(found->worst_cosine.value).text);
    if (found->random_operators && found->worst_sample)
        judgement_because(judgement, "the model has random operators (%s)",
                          found->random_operators);
    if (found->ranking_operators && found->worst_sample && judgement->status != STATUS_PASS)
        judgement_because(
            judgement,
            "the model sorts its results (%s), so close scores may only have swapped places; to be "
            "sure, compare a model that is cut off before that operator",
            found->ranking_operators);
    struct buffer where = {0};
    if (found->first_node)
        divergence_add_text(&where, found->first_node);
    if (where.length > 0)
        judgement_because(judgement, "%s", where.data);
    buffer_release(&where);
    if (answers->cpu_failure)
        judgement_because(
            judgement,
            "the outputs were not checked against the CPU, which could not run the model: %s",
            answers->cpu_failure);
}

/* A baseline holds no answers, but says how much of an output was NaN or infinite, as in a mask. */
static void judge_alone(struct judgement *judgement)
{
    double share = json_number(judgement->new_side->result.facts, NON_FINITE_FACT),
           before = json_number_or(judgement->old_facts, NON_FINITE_FACT, NAN);
    if (share == 0 || (share < 1 && share <= 2 * before))
        return;
    buffer_set_length(&judgement->message, 0);
    judgement_say(judgement, "an output is NaN or infinite in %.3g%% of its values", 100 * share);
    if (!isnan(before))
        judgement_say(judgement, ", against %.3g%% in the baseline", 100 * before);
    lower_status(judgement, share > before ? STATUS_FAIL : STATUS_WARN,
                 "look for an overflow or a damaged weight; if generated inputs do not suit the "
                 "model, give it real ones with samples: in the benchmark");
}

/* Its speed alone must not commend what may answer otherwise. */
static void warn_if_unproven(struct judgement *judgement, const struct answers *answers)
{
    const char *stored = judgement->stored ? judgement->stored->fingerprint : NULL;
    if (stored && !answers->other_side &&
        !same_text(stored, judgement->new_side->result.workload.fingerprint)) {
        judgement_because(judgement, "the model or its runtime has changed since the baseline, and "
                                     "a baseline keeps no outputs to compare with");
        lower_status(judgement, STATUS_WARN,
                     "to compare the outputs, name the old version with against: in the benchmark");
    }
    const struct outputs_finding *found = judgement->evidence.outputs;
    if (answers->other_side && !found->cosine.is_set &&
        (!answers->other_side->same_model || found->outputs == 0))
        lower_status(
            judgement, STATUS_WARN,
            "check the new version's accuracy yourself, since its outputs could not be compared");
}

static void note_refusal(struct judgement *judgement, const struct agreement *agreement)
{
    if (!agreement || !agreement->refusal)
        return;
    judgement_because(judgement, "fewer generated inputs were compared, since %s: %s",
                      agreement->is_refusal_new
                          ? "the new version rejected one that the old version took"
                          : "the model rejected one",
                      agreement->refusal);
    if (agreement->is_refusal_new)
        lower_status(judgement, STATUS_WARN,
                     "if real inputs are never like that one, give real ones with samples: in the "
                     "benchmark, or narrow the range under inputs:");
}

static void state_not_compared(struct judgement *judgement, const struct answers *answers)
{
    const struct outputs_finding *found = judgement->evidence.outputs;
    if (found->outputs == 0)
        judgement_say(judgement, "the model has no output whose values can be read");
    else if (main_agreement(answers)->other_inputs)
        judgement_say(judgement, "%s%s", found->non_finite == 0 ? "all values are finite; " : "",
                      answers->other_side
                          ? "not compared, since the two versions ran on different inputs or seeds"
                          : "there are no outputs to compare with");
}

/* A limit that nothing could be held to proves nothing. */
static void demand_measures(struct judgement *judgement, const struct agreement *agreement,
                            const struct answer_limits *limits)
{
    for (enum answer_measure measure = 0; measure < ANSWER_MEASURE_COUNT; measure++) {
        if (!limits->of[measure].is_set || !isnan(worst_measure(agreement, measure, limits)))
            continue;
        if (judgement->evidence.outputs->cosine.is_set)
            judgement_because(judgement, "gates.outputs.%s could not be checked on any output%s",
                              answer_limit_keys[measure],
                              measure == ANSWER_TOP1 || measure == ANSWER_KL
                                  ? ", since none holds rows of scores"
                                  : "");
        lower_status(judgement, STATUS_NOT_COMPARABLE,
                     agreement->other_inputs
                         ? "compare with an old version (against:) that has the same inputs and "
                           "seed; if the two models take different shapes, remove gates.outputs"
                         : "remove that limit from gates.outputs, or use samples: to give inputs "
                           "for which the model has usable outputs");
    }
}

static void judge(struct judgement *judgement)
{
    const struct answers *answers = judgement->new_side->answers;
    const struct agreement *agreement = main_agreement(answers);
    struct outputs_finding *found = judgement->evidence.outputs;
    struct answer_limits limits = answer_limits_of(&judgement->gate),
                         cpu_limits =
                             answer_limits_for_cpu(&judgement->gate, answers->other_side != NULL);
    limits.may_reorder = cpu_limits.may_reorder = found->ranking_operators != NULL;
    found->against_cpu = agreement == answers->cpu;
    take_measures(found, agreement, &limits);
    if (found->cosine.is_set)
        outputs_add_measures(&judgement->message, found, &limits,
                             found->against_cpu ? "the CPU" : OLD_VERSION);
    else if (judgement->new_side->is_unchanged)
        judgement_say(judgement, "not compared: both versions are the same");
    else
        state_not_compared(judgement, answers);

    if (answers->other_side)
        raise_concerns(judgement, answers->other_side, &limits, false);
    if (answers->cpu) {
        found->cpu_cosine = optional_of(worst_measure(answers->cpu, ANSWER_COSINE, &cpu_limits));
        raise_concerns(judgement, answers->cpu, &cpu_limits, true);
    }
    if (!answers->other_side && !judgement->new_side->is_unchanged &&
        judgement->status != STATUS_FAIL)
        judge_alone(judgement);
    warn_if_unproven(judgement, answers);
    note_refusal(judgement, answers->other_side);
    note_refusal(judgement, answers->cpu);
    note_refusal(judgement, answers->alone);
    if (!judgement->new_side->is_unchanged)
        demand_measures(judgement, agreement, &limits);
    if (judgement->status == STATUS_PASS)
        qualify_pass(judgement);
    explain(judgement);
}

/* clang-format off */
static const struct option options[] = {
    {.key = "min_cosine", .type = OPTION_NUMBER, .least = -1, .most = 1,
     .help = "Fail when the cosine similarity of an output, over all samples, is below this."},
    {.key = "min_snr", .type = OPTION_DECIBELS, .least = -100, .most = 300,
     .help = "Fail when an output's signal-to-noise ratio is below this, such as 30dB."},
    {.key = "min_top1", .type = OPTION_SHARE, .most = 1,
     .help = "Fail when the top class or token is the same for less than this share of the answers."},
    {.key = "max_kl", .type = OPTION_NUMBER, .most = 1000,
     .help = "Fail when the mean KL divergence, in nats, is above this. Outputs that are scores are taken for logits."},
    {.key = "tolerance", .type = OPTION_SHARE, .fallback = "0.1% if the gate names no limit",
     .help = "Fail when a value differs by more than this share of its output's largest."},
    {0},
};
/* clang-format on */

const struct detector outputs_detector = {
    .name = "outputs",
    .title = "Outputs",
    .short_title = "outputs",
    .help = "Whether the model's outputs match the old version's and, on an accelerator, the "
            "CPU's. By default a new NaN fails, and so does a cosine similarity under 0.9 when the "
            "model's file is unchanged.",
    .options = options,
    .needs = "the model's outputs, and this run did not record any",
    .gating = GATED_BY_DEFAULT,
    .source = FROM_OUTPUTS,
    .stored_fact = NON_FINITE_FACT,
    .is_silent_without_evidence = true,
    .observe = observe,
    .judge = judge,
};
