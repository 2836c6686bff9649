#include "analyzers/gate/verdict.h"

#include "analyzers/cases/notes.h"
#include "analyzers/gate/owed.h"
#include "analyzers/gate/reference.h"
#include "analyzers/stats/paired.h"

#include <stdlib.h>

static void state_no_evidence(struct judgement *judgement, bool is_owed)
{
    const struct detector *detector = judgement->detector;
    const struct workload_description *workload = &judgement->new_side->result.workload;
    const char *untraced = workload->untraced_because
                               ? workload->untraced_because
                               : json_text(workload->evidence_gaps, detector->name);
    judgement->status = STATUS_NOT_CHECKED;
    judgement_say(judgement, "could not be checked: it needs %s", detector->needs);
    if (detector->reads_trace && *untraced)
        judgement_because(judgement, "%s", untraced);
    if (!is_owed)
        return;
    const char *step = detector->source != FROM_OUTPUTS ? "record that"
                       : workload->gives.from[FROM_OUTPUTS]
                           ? "measure again with 'perfgate run', with this check on"
                           : "let 'perfgate run' load the model itself (a command, an app or a "
                             "trace gives no outputs)";
    judgement_next(judgement, "%s, or set gates.%s to off for this benchmark", step,
                   detector->name);
}

static void doubt_damaged_trace(struct judgement *judgement)
{
    const struct detector *detector = judgement->detector;
    /* What an old trace lost would look new. */
    bool is_old = detector->gating == GATED_BY_DEFAULT && judgement->old_side &&
                  side_trace_is_doubtful(&judgement->old_side->result);
    const struct side_result *side = &(is_old ? judgement->old_side : judgement->new_side)->result;
    if (!detector->reads_trace || !side_trace_is_doubtful(side))
        return;
    judgement_because(judgement, "the trace is incomplete: %s",
                      or_empty(side->trace_damage->message));
    if (judgement->status == STATUS_FAIL && detector->trusts_partial_trace && !is_old)
        return;
    judgement->status = STATUS_INCONCLUSIVE;
    judgement_next(judgement, "%s", or_empty(side->trace_damage->remedy));
}

/* What an old log lost would look new too. */
static void doubt_damaged_old_side(struct judgement *judgement)
{
    if (!judgement->detector->reads_trace || !judgement->old_side ||
        !judgement->old_side->lost_evidence || !judgement->evidence.comparison ||
        !judgement->evidence.comparison->regressed)
        return;
    judgement->status = STATUS_INCONCLUSIVE;
    judgement_because(judgement,
                      "the old version's trace or log is incomplete, so this may not be new");
    buffer_release(&judgement->next);
}

/* The change under test adds the metric: the other revision neither declares nor prints it. */
static bool is_new_metric(const struct judgement *judgement)
{
    return judgement->old_side &&
           strings_contain(&judgement->old_side->result.workload.unprinted_metrics,
                           judgement->detector->name);
}

/* Takes over what the judgement holds. */
static struct check check_of(struct judgement *judgement, bool is_owed)
{
    struct check check = {.status = judgement->status,
                          .set_in_config = judgement->gate.is_set,
                          .owed = tristate_of(is_owed),
                          .because = judgement->because,
                          .evidence = judgement->evidence};
    set_text(&check.name, judgement->detector->name);
    set_text(&check.title, judgement->detector->title);
    set_text(&check.short_title, judgement->detector->short_title);
    set_text(&check.message, buffer_text(&judgement->message));
    set_text(&check.next, judgement->next.length > 0 ? judgement->next.data : NULL);
    buffer_release(&judgement->message);
    buffer_release(&judgement->next);
    return check;
}

static void add_check(struct case_result *judged, struct judgement judgement,
                      const struct reference *reference)
{
    const struct detector *detector = judgement.detector;
    bool is_compared = reference->kind == REFERENCE_FOUND || reference->kind == REFERENCE_MISSING;
    judgement.gate.is_set &= is_compared || !judgement.gate.is_implied;
    bool is_owed = owed_check(&judgement, is_compared),
         has_evidence = has_evidence_for(judgement.new_side, detector);
    bool is_silent = detector->gating == SHOWN_IF_KNOWN || detector->is_silent_without_evidence;
    if (!is_owed && (detector->gating == GATED_IF_SET || (!has_evidence && is_silent)))
        return;
    if (has_evidence) {
        judgement.status = STATUS_PASS;
        judgement.evidence =
            finding_copy(observed_finding(judgement.new_side, detector->name), detector->name);
        detector->judge(&judgement);
        doubt_damaged_trace(&judgement);
        doubt_damaged_old_side(&judgement);
    } else {
        state_no_evidence(&judgement, is_owed);
    }
    bool lacks_old = judgement.status == STATUS_NOT_COMPARABLE;
    if (lacks_old && is_new_metric(&judgement))
        buffer_add_text(&judgement.message,
                        "; this metric is new, and the old version does not print it");
    if (lacks_old && (reference->kind == REFERENCE_NEW || is_new_metric(&judgement))) {
        judgement.status = STATUS_NOT_CHECKED;
        buffer_release(&judgement.next);
        is_owed = false;
    } else if (reference->kind == REFERENCE_MISSING && has_evidence &&
               judgement.status != STATUS_FAIL &&
               (lacks_old || detector->gating == GATED_BY_DEFAULT)) {
        judgement.status = STATUS_NOT_COMPARABLE;
        judgement_because(&judgement, "%s", reference->why);
        judgement_next(&judgement, "%s", or_empty(reference->next));
    }
    *vector_push(&judged->checks) = check_of(&judgement, is_owed);
}

/* A baseline's commit is run again for what is sampled. Facts are those that were accepted. */
static struct judgement against_one(struct judgement judgement, const struct reference *reference)
{
    const struct detector *detector = judgement.detector;
    if (!reference->stored || !reference->is_run_again)
        return judgement;
    if (detector->metric ? detector->metric->sampled == EXACT : detector->stored_fact != NULL) {
        judgement.old_side = NULL;
        judgement.pairs = NULL;
        judgement.old_facts = reference->stored->facts;
    } else {
        judgement.stored = NULL;
        judgement.stored_differs = NULL;
    }
    judgement.old_name = "the baseline";
    return judgement;
}

static void add_checks(struct case_result *judged, const struct case_to_judge *input,
                       const struct reference *reference)
{
    bool is_language_model = side_is_language_model(&input->new_side->result);
    struct test_plan plan =
        test_plan_for(input->gates, input->declared, is_language_model,
                      input->false_alarms > 0 ? input->false_alarms : DEFAULT_FALSE_ALARMS);
    struct judgement judgement = {
        .new_side = input->new_side,
        .old_side = input->old_side,
        .pairs = input->pairs,
        .stored = reference->stored,
        .stored_differs = reference->differs,
        .false_alarms = plan.false_alarms,
        .old_facts = input->old_side     ? input->old_side->result.facts
                     : reference->stored ? reference->stored->facts
                                         : NULL,
        .old_name = input->old_side ? OLD_VERSION : "the baseline",
        .operator_changes = &judged->operator_changes,
    };
    detector_list all = detectors_for(input->gates, input->declared);
    for (size_t i = 0; i < all.count; i++) {
        if (is_language_model && all.items[i].guards_language_models)
            all.items[i].gating = GATED_BY_DEFAULT;
        judgement.detector = &all.items[i];
        judgement.gate = gate_find(input->gates, all.items[i].name);
        if (!judgement.gate.is_off &&
            (!all.items[i].metric ||
             gate_applies(&judgement.gate, all.items[i].metric, is_language_model)))
            add_check(judged, against_one(judgement, reference), reference);
    }
    free(all.items);
    free(plan.tests.items);
}

static void state_lost_evidence(struct case_result *judged, const struct observed_side *side,
                                const char *whose)
{
    if (side->lost_evidence)
        set_format(&judged->entry.error, "%s%s", whose, side->lost_evidence);
    else if (side_trace_is_doubtful(&side->result))
        set_format(&judged->entry.error, "%sthe trace is incomplete: %s; %s", whose,
                   or_empty(side->result.trace_damage->message),
                   or_empty(side->result.trace_damage->remedy));
}

static void take_sides(struct case_result *judged, const struct case_to_judge *input)
{
    record_release(&side_result_record, &judged->side);
    judged->side = input->new_side->result;
    input->new_side->result = (struct side_result){0};
    if (input->old_side == input->new_side) {
        judged->against = record_duplicate(&side_result_record, &judged->side);
        judged->against->views = json_copy(judged->side.views);
    } else if (input->old_side) {
        judged->against = xmalloc(sizeof *judged->against);
        *judged->against = input->old_side->result;
        input->old_side->result = (struct side_result){0};
    }
}

void verdict_judge(struct case_result *judged, const struct case_to_judge *input)
{
    const struct thread_finding *threads =
        observed_finding(input->new_side, threads_detector.name)->threads;
    if (input->new_side->result.delay_share.is_set)
        judged->disturbance = input->new_side->result.delay_share;
    else if (threads)
        judged->disturbance = optional_of(threads->wait_share - threads->own_wait_share);
    if (input->old_side)
        state_lost_evidence(judged, input->old_side, OLD_VERSION ": ");
    state_lost_evidence(judged, input->new_side, "");

    struct reference reference = reference_find(judged, input);
    struct case_to_judge alone = *input;
    /* The run is judged again by another baseline, for which that commit does not stand. */
    if (judged->entry.git.baseline && !reference.is_run_again) {
        alone.old_side = NULL;
        alone.pairs = NULL;
        input = &alone;
    }
    for (size_t i = 0; reference.stored && i < reference.stored->spent_waivers.count; i++)
        record_copy(&waiver_record, &reference.stored->spent_waivers.items[i],
                    vector_push(&judged->spent_waivers));
    set_text(&judged->not_compared, reference.why);
    add_checks(judged, input, &reference);
    take_sides(judged, input);
    device_change_note(judged, &reference);
    reference_release(&reference);
    notes_on_sides(judged);
    owed_decide(judged);
}
