#include "runner/launch/outputs.h"

#include "analyzers/stats/answer_limits.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "runner/config/sides.h"
#include "runner/divergence/divergence.h"
#include "runner/launch/in_step.h"
#include "runner/runtimes/language.h"
#include "runner/sampling/attempt.h"

#include <stdlib.h>

/* Each back end goes by one of these, and by the first that it is given. */
#define ON_THE_CPU "set delegate none\nset provider %\nset gpu_layers 0\n"

enum { TEXT_TOKENS = 48, COMPARED_TOKENS = 16, OWN_INFERENCES = 8 };

enum reference { WITH_NOTHING, WITH_OTHER_SIDE, WITH_CPU };

struct comparing {
    struct case_run *run;
    enum reference reference;
    struct answer_limits limits;
    struct agreement **agreement;
    bool reference_failed;
    size_t first_tokens;           /* of a language model's first inference; else 0 */
    struct optional refused_input; /* as in `struct in_step`; only those before it are used */
};

static bool same_member(const json_t *new, const json_t *old, const char *path)
{
    return json_at(new, path) == json_at(old, path) ||
           json_equal(json_at(new, path), json_at(old, path));
}

static bool same_content(const char *path, const char *other)
{
    struct sha256 digest = {0}, other_digest = {0};
    struct error error = {0};
    return same_text(path, other) ||
           (sha256_of_file(path, &digest, &error) && sha256_of_file(other, &other_digest, &error) &&
            same_text(digest.hex, other_digest.hex));
}

static bool is_same_model(const struct workload *new, const struct workload *old)
{
    const json_t *weights = json_at(new->side, "model.weights"),
                 *old_weights = json_at(old->side, "model.weights");
    bool is_same = same_member(new->description, old->description, "model.sha256") &&
                   same_member(new->description, old->description, "signature") &&
                   same_member(new->description, old->description, "method") &&
                   json_array_size(weights) == json_array_size(old_weights);
    for (size_t i = 0; is_same && i < json_array_size(weights); i++)
        is_same = same_content(json_text_at(weights, i), json_text_at(old_weights, i));
    return is_same;
}

/* In order, since another export may give its inputs other names. */
static bool have_same_inputs(const struct workload *new, const struct workload *old)
{
    json_t *shapes = json_object_get(new->description, "shapes"), *sizes,
           *old_shapes = json_object_get(old->description, "shapes");
    void *theirs = json_object_iter(old_shapes);
    const char *name;
    json_object_foreach (shapes, name, sizes) {
        const json_t *namesake = json_object_get(old_shapes, name);
        if (!json_equal(sizes, namesake ? namesake : json_object_iter_value(theirs)))
            return false;
        theirs = json_object_iter_next(old_shapes, theirs);
    }
    return !theirs && same_member(new->description, old->description, "inputs_fingerprint");
}

static size_t text_tokens(const struct case_run *run)
{
    int tokens = TEXT_TOKENS;
    for (enum side side = 0; side < run->planned->side_count; side++)
        tokens = MIN(tokens, language_context(run->planned->sides[side]) - 1);
    return (size_t)tokens;
}

/* It borrows all but its orders and its description, which must stay as the timed launches left it.
 */
static struct workload variant_of(const struct workload *workload, const char *first,
                                  const char *second)
{
    struct workload variant = *workload;
    variant.orders = (struct buffer){0};
    buffer_printf(&variant.orders, "set period 0\n%s%s%s", first, second,
                  buffer_text(&workload->orders));
    variant.description = json_deep_copy(workload->description);
    return variant;
}

static void release_variant(struct workload *variant)
{
    buffer_release(&variant->orders);
    json_decref(variant->description);
}

/* Only what would be reported is worth more launches: is it the model's own doing, and where? */
static bool look_closer(struct comparing *comparing, struct in_step *job, struct error *error)
{
    struct agreement *agreement = *comparing->agreement;
    struct answer_concern concern = answer_gravest_concern(agreement, &comparing->limits);
    if (agreement->other_inputs || concern.status == STATUS_PASS ||
        concern.fault == ANSWER_NEVER_FINITE)
        return true;
    const struct workload *new = job->workloads[SIDE_NEW], *old = job->workloads[SIDE_OLD];
    if (!agreement->of_logits && concern.fault != ANSWER_NOT_FINITE) {
        struct in_step twice = {.workloads = {old, old},
                                .inferences = OWN_INFERENCES,
                                .may_load_both = job->may_load_both,
                                .are_logits = job->are_logits};
        agreement->own = xcalloc(1, sizeof *agreement->own);
        comparing->reference_failed = !in_step_run(&twice, agreement->own, error);
        job->refused_input = twice.refused_input;
        concern = answer_gravest_concern(agreement, &comparing->limits);
    }
    if (comparing->reference_failed || concern.status == STATUS_PASS ||
        concern.fault == ANSWER_OTHER_SIZE || answer_own_spread(agreement, concern.output))
        return !comparing->reference_failed;
    agreement->first_node = xcalloc(1, sizeof *agreement->first_node);
    divergence_find(new, old, comparing->first_tokens, concern.output, agreement->first_node);
    return true;
}

static bool compare_once(struct comparing *comparing, struct error *error)
{
    const struct case_run *run = comparing->run;
    bool has_other_side = comparing->reference == WITH_OTHER_SIDE;
    const struct workload *new = &run->workloads[SIDE_NEW],
                          *old = &run->workloads[has_other_side ? SIDE_OLD : SIDE_NEW];
    record_free(&agreement_record, *comparing->agreement);
    struct agreement *agreement = *comparing->agreement = xcalloc(1, sizeof *agreement);
    agreement->same_model = is_same_model(new, old);
    agreement->other_inputs = comparing->reference == WITH_NOTHING || !have_same_inputs(new, old);
    agreement->of_logits = new->runtime->runs_language_models;
    const struct optional generated = comparing->refused_input;
    /* The integers on which a quantised model is timed mean something else to another model. */
    agreement->other_inputs |= generated.is_set && generated.value == 0 && !agreement->same_model;

    size_t tokens = agreement->of_logits ? text_tokens(run) : 0,
           steps = MIN(tokens, COMPARED_TOKENS);
    comparing->first_tokens = tokens > 0 ? tokens - steps + 1 : 0;
    char *orders = tokens > 0         ? xprintf("set first_tokens %zu\n", comparing->first_tokens)
                   : generated.is_set ? xprintf("set generated %.0f\n", generated.value)
                                      : xstrdup("");
    struct workload checked = variant_of(new, orders, ""),
                    reference =
                        variant_of(old, orders, comparing->reference == WITH_CPU ? ON_THE_CPU : "");
    struct in_step job = {
        .workloads = {&checked, comparing->reference == WITH_NOTHING ? NULL : &reference},
        .inferences = steps,
        .may_load_both = run->planned->may_take_turns,
        .are_logits = agreement->of_logits || comparing->limits.of[ANSWER_KL].is_set};
    bool compared = in_step_run(&job, agreement, error);
    comparing->reference_failed = job.reference_failed;
    compared = compared && look_closer(comparing, &job, error);
    comparing->refused_input = job.refused_input;
    release_variant(&checked);
    release_variant(&reference);
    free(orders);
    return compared ||
           (has_other_side && comparing->reference_failed && case_run_blame(SIDE_OLD, error));
}

/* Noise need not suit a model just because the noise on which it was timed did. */
static bool compare(void *context, struct error *error)
{
    struct comparing *comparing = context;
    struct error failure = {0}, refusal = {0};
    bool is_new = false;
    comparing->refused_input = (struct optional){0};
    while (!compare_once(comparing, &failure)) {
        if (!comparing->refused_input.is_set || interrupted()) {
            *error = failure;
            return false;
        }
        is_new = comparing->reference != WITH_NOTHING && !comparing->reference_failed;
        refusal = failure;
        failure = (struct error){0};
    }
    struct agreement *agreement = *comparing->agreement;
    if (refusal.kind)
        set_format(&agreement->refusal, "%.*s", (int)strcspn(refusal.message, "\n"),
                   refusal.message);
    agreement->is_refusal_new = is_new;
    return true;
}

/* An accelerator may run what the CPU cannot, such as a model that was compiled for it. */
static bool compare_with_cpu(struct case_run *run, const struct gate *gate, struct error *error)
{
    struct answers *answers = &run->samples.answers;
    struct comparing comparing = {.run = run,
                                  .reference = WITH_CPU,
                                  .limits =
                                      answer_limits_for_cpu(gate, answers->other_side != NULL),
                                  .agreement = &answers->cpu};
    struct error failure = {0};
    if (attempt(run, HEAT_IS_EXPECTED, compare, &comparing, &failure))
        return true;
    if (!comparing.reference_failed || run->device->problem || interrupted()) {
        *error = failure;
        return false;
    }
    record_free(&agreement_record, answers->cpu);
    answers->cpu = NULL;
    set_format(&answers->cpu_failure, "%.*s", (int)strcspn(failure.message, "\n"), failure.message);
    return true;
}

static bool is_on_cpu(const struct workload *workload)
{
    return delegate_stays_on_cpu(side_delegate(workload->side));
}

bool outputs_compare(struct case_run *run, struct error *error)
{
    const struct gate gate = gate_find(run->planned->gates, "outputs");
    const struct workload *new = &run->workloads[SIDE_NEW], *old = &run->workloads[SIDE_OLD];
    if (gate.is_off || !new->runtime->stays_loaded)
        return true;
    progress_step(run->label, "checking the model's outputs");
    struct answers *answers = &run->samples.answers;
    struct comparing both = {.run = run,
                             .reference = WITH_OTHER_SIDE,
                             .limits = answer_limits_of(&gate),
                             .agreement = &answers->other_side},
                     alone = {.run = run, .reference = WITH_NOTHING, .agreement = &answers->alone};
    if (run->planned->side_count > 1 && old->runtime->stays_loaded &&
        !attempt(run, HEAT_IS_EXPECTED, compare, &both, error))
        return false;
    bool has_met_cpu = answers->other_side && answers->other_side->same_model &&
                       !answers->other_side->other_inputs && is_on_cpu(old);
    if (!is_on_cpu(new) && !has_met_cpu && !compare_with_cpu(run, &gate, error))
        return false;
    return answers->other_side || answers->cpu ||
           attempt(run, HEAT_IS_EXPECTED, compare, &alone, error);
}
