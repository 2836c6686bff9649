/* How many separate pieces of the graph the delegate runs. Each boundary costs a hand-over. */
#include "analyzers/detectors/causes_language.h"
#include "analyzers/detectors/fallback_parts.h"
#include "analyzers/detectors/json_members.h"
#include "analyzers/detectors/placement.h"
#include "analyzers/detectors/quantisation.h"
#include "base/text.h"

#include <math.h>

static void observe(const struct evidence *evidence, struct finding *finding, json_t *facts)
{
    struct optional count = json_optional(evidence->delegation, "token_splits"),
                    of_prompt = json_optional(evidence->delegation, "prompt_splits");
    struct fallback_finding *placement = count.is_set ? NULL : placement_of(evidence);
    count = placement ? placement->partitions : count;
    if (count.is_set) {
        finding->partitions = xcalloc(1, sizeof *finding->partitions);
        *finding->partitions = (struct partitions_finding){
            .partitions = count.value,
            .prompt_partitions = of_prompt,
            .between_regions = placement ? json_incref(placement->between_regions) : NULL};
        json_set_whole(facts, "partitions", count.value);
    }
    if (of_prompt.is_set)
        json_set_whole(facts, "prompt_partitions", of_prompt.value);
    record_free(&fallback_finding_record, placement);
}

/* Returns how far it rose, beyond what a model that many times as deep would have. */
static double describe(struct buffer *message, double count, struct optional stored, double deeper,
                       const char *noun, const char *place)
{
    double old = optional_or(stored, count);
    buffer_printf(message, "%.0f %s%s %s", count, noun, plural_of(count), place);
    if (old != count)
        buffer_printf(message, " (%s from %.0f)", count > old ? "up" : "down", old);
    return count - floor(1 + (old - 1) * deeper + 1e-9);
}

static double describe_all(struct judgement *judgement, struct optional stored)
{
    const struct partitions_finding *finding = judgement->evidence.partitions;
    struct buffer *message = &judgement->message;
    if (!finding->prompt_partitions.is_set)
        return describe(message, finding->partitions, stored, 1, "separate part",
                        "of the model on the delegate");
    /* Each layer is split alike, so a new one brings its splits with it. */
    double deeper = layers_explain_growth(judgement);
    if (json_has(judgement->gate.settings, "max_increase"))
        deeper = 1;
    double rise =
        describe(message, finding->partitions, stored, deeper, "graph split", "per token");
    judgement_say(judgement, ", and ");
    return fmax(rise, describe(message, finding->prompt_partitions.value,
                               json_optional(judgement->old_facts, "prompt_partitions"), deeper,
                               "split", "per prompt"));
}

static void judge(struct judgement *judgement)
{
    const struct partitions_finding *finding = judgement->evidence.partitions;
    struct optional max = json_optional(judgement->gate.settings, "max"),
                    max_increase = json_optional(judgement->gate.settings, "max_increase"),
                    stored = fallback_facts_of(judgement->old_facts).partitions;
    if (!max_increase.is_set && judgement->detector->gating == GATED_BY_DEFAULT &&
        judgement->old_facts)
        max_increase = optional_of(0);
    double rise = describe_all(judgement, stored),
           most = fmax(finding->partitions, finding->prompt_partitions.value);

    bool regressed = rise > optional_or(max_increase, rise);
    if (regressed)
        finding_comparison(&judgement->evidence)->regressed = true;
    if (most > optional_or(max, most)) {
        judgement->status = STATUS_FAIL;
        judgement_say(judgement, "; the limit is %.0f", max.value);
    } else if (regressed) {
        judgement->status = STATUS_FAIL;
        judgement_say(judgement, "; the allowed increase is %.0f", max_increase.value);
    } else if (max_increase.is_set && !stored.is_set) {
        judgement->status = STATUS_NOT_COMPARABLE;
        judgement_say(judgement, "; nothing to compare with");
    } else if (rise > 0 && stored.value > 0 && !max_increase.is_set) {
        judgement->status = STATUS_WARN;
    }
    if (judgement->status == STATUS_FAIL || judgement->status == STATUS_WARN)
        placement_say_between(judgement, finding->between_regions);
    if (judgement->status != STATUS_FAIL)
        return;
    if (finding->prompt_partitions.is_set)
        quantisation_explain(judgement);
    judgement_next(judgement,
                   finding->prompt_partitions.is_set
                       ? "run with GGML_SCHED_DEBUG=2 to see where work is handed from one backend "
                         "to another; to accept more splits, set gates.partitions.max_increase"
                       : "replace the operators that split the model with ones that the delegate "
                         "supports, or raise the limit under gates.partitions");
}

static const struct option options[] = {
    {.key = "max",
     .type = OPTION_INTEGER,
     .most = 1e6,
     .help = "Fail when there are more partitions than this."},
    {.key = "max_increase",
     .type = OPTION_INTEGER,
     .most = 1e6,
     .help = "Fail when the number of partitions rises by more than this."},
    {0},
};

const struct detector partitions_detector = {
    .name = "partitions",
    .title = "Partitions",
    .short_title = "partitions",
    .help = "How many separate parts of the model the delegate runs, or llama.cpp's graph splits. "
            "An increase warns, and for a language model it fails.",
    .options = options,
    .needs = "a trace with operators or a log with the delegate's messages",
    .gating = SHOWN_IF_KNOWN,
    .guards_language_models = true,
    .source = FROM_OPERATORS,
    .stored_fact = "partitions",
    .reads_trace = true,
    .judges_a_file = true,
    .observe = observe,
    .judge = judge,
};
