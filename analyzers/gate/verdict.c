#include "analyzers/gate/verdict.h"

#include "analyzers/cases/damage.h"
#include "analyzers/cases/notes.h"
#include "analyzers/cases/operators.h"
#include "analyzers/cases/views.h"
#include "analyzers/detectors/breakdown.h"
#include "analyzers/gate/owed.h"
#include "analyzers/gate/reference.h"
#include "analyzers/overview/advice.h"
#include "analyzers/overview/groups.h"
#include "analyzers/stats/figures.h"

void verdict_observe(json_t *side, const struct evidence *evidence)
{
    json_t *findings = json_member_object(side, "findings"),
           *facts = json_member_object(side, "facts");
    for (const struct detector *const *detector = detectors; *detector; detector++) {
        json_t *finding = (*detector)->observe(evidence, facts);
        if (finding)
            json_object_set_new(findings, (*detector)->name, finding);
    }
    views_add(side, evidence->graph, evidence->trace);
    json_object_set(side, "outputs", (json_t *)evidence->outputs);
    if (!evidence->trace)
        return;
    json_object_set_new(side, "breakdown", breakdown_of(evidence));
    json_object_set_new(side, "trace_damage", damage_describe(evidence->trace));
    json_object_set_new(side, "slowest_operators", operators_slowest(&evidence->trace->operators));
}

static void state_no_evidence(const struct detector *detector, struct judgement *judgement,
                              bool is_owed)
{
    const json_t *workload = json_object_get(judgement->new_side, "workload");
    const char *untraced =
        json_has(workload, "untraced_because")
            ? json_text(workload, "untraced_because")
            : json_text(json_object_get(workload, "evidence_gaps"), detector->name);
    judgement->status = STATUS_NOT_CHECKED;
    buffer_printf(&judgement->message, "no evidence: it needs %s", detector->needs);
    if (detector->reads_trace && *untraced)
        judgement_because(judgement, "%s", untraced);
    if (is_owed)
        buffer_printf(&judgement->next, "supply that, or set gates.%s to off for this benchmark",
                      detector->name);
}

static void doubt_damaged_trace(const struct detector *detector, struct judgement *judgement)
{
    const json_t *damage = json_object_get(judgement->new_side, "trace_damage");
    bool fault_is_real = detector->trusts_partial_trace;
    /* What an old trace lost would look new. */
    if (owed_by_any_comparison(detector) &&
        json_is_true(json_at(judgement->old_side, "trace_damage.casts_doubt"))) {
        damage = json_object_get(judgement->old_side, "trace_damage");
        fault_is_real = false;
    }
    if (!detector->reads_trace || !json_flag(damage, "casts_doubt"))
        return;
    judgement_because(judgement, "the trace is incomplete: %s", json_text(damage, "message"));
    if (judgement->status == STATUS_FAIL && fault_is_real)
        return;
    judgement->status = STATUS_INCONCLUSIVE;
    buffer_set_length(&judgement->next, 0);
    buffer_add_text(&judgement->next, json_text(damage, "remedy"));
}

/* What an old log lost would look new too. */
static void doubt_damaged_old_side(const struct detector *detector, struct judgement *judgement)
{
    if (!detector->reads_trace || !json_has(judgement->old_side, "lost_evidence") ||
        !json_flag(judgement->evidence, "regressed"))
        return;
    judgement->status = STATUS_INCONCLUSIVE;
    judgement_because(judgement, "a part of the other side's evidence is lost");
    buffer_set_length(&judgement->next, 0);
}

static void state_missing_reference(const struct reference *reference, struct judgement *judgement)
{
    judgement->status = STATUS_NOT_COMPARABLE;
    judgement_because(judgement, "%s", reference->why);
    buffer_set_length(&judgement->next, 0);
    buffer_add_text(&judgement->next, reference->next ? reference->next : "");
}

static json_t *run_detector(const struct detector *detector, struct judgement judgement,
                            const struct reference *reference)
{
    bool is_owed =
        owed_check(detector, &judgement,
                   reference->kind == REFERENCE_FOUND || reference->kind == REFERENCE_MISSING);
    const json_t *finding =
        json_object_get(json_object_get(judgement.new_side, "findings"), detector->name);
    if (!is_owed && (detector->only_if_set || (!finding && detector->quiet_if_absent)))
        return NULL;
    judgement.evidence = finding ? json_deep_copy(finding) : json_object();
    judgement.because = json_array();
    if (finding) {
        detector->judge(&judgement);
        doubt_damaged_old_side(detector, &judgement);
        doubt_damaged_trace(detector, &judgement);
    } else {
        state_no_evidence(detector, &judgement, is_owed);
    }
    bool lacks_old = judgement.status == STATUS_NOT_COMPARABLE;
    if (reference->kind == REFERENCE_NEW && lacks_old) {
        judgement.status = STATUS_NOT_CHECKED;
        buffer_set_length(&judgement.next, 0);
        is_owed = false;
    } else if (reference->kind == REFERENCE_MISSING && finding && judgement.status != STATUS_FAIL &&
               (lacks_old || owed_by_any_comparison(detector))) {
        state_missing_reference(reference, &judgement);
    }

    json_t *check = json_object();
    json_set_text(check, "name", detector->name);
    json_set_text(check, "title", detector->title);
    json_set_text(check, "short_title", detector->short_title);
    json_set_text(check, "status", status_name(judgement.status));
    json_set_flag(check, "set_in_config", judgement.gate);
    json_set_flag(check, "owed", is_owed);
    json_set_text(check, "message", buffer_text(&judgement.message));
    json_object_set_new(check, "because", judgement.because);
    if (judgement.next.length > 0)
        json_set_text(check, "next", judgement.next.data);
    json_object_set_new(check, "evidence", judgement.evidence);
    buffer_release(&judgement.message);
    buffer_release(&judgement.next);
    return check;
}

void verdict_decide(json_t *result_case)
{
    owed_decide(result_case);
}

static void state_lost_evidence(json_t *result_case, const json_t *side, const char *whose)
{
    const json_t *damage = json_object_get(side, "trace_damage");
    if (json_has(side, "lost_evidence"))
        json_set_format(result_case, "error", "%s%s", whose, json_text(side, "lost_evidence"));
    else if (json_flag(damage, "casts_doubt"))
        json_set_format(result_case, "error", "%sthe trace is incomplete: %s; %s", whose,
                        json_text(damage, "message"), json_text(damage, "remedy"));
}

static void add_side(json_t *destination, const json_t *side)
{
    static const char *const kept[] = {
        "inferences",   "launches", "metrics",           "workload",  "facts", "tracing",
        "trace_damage", "plots",    "slowest_operators", "sustained", "views"};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        json_copy_member(destination, side, kept[i]);
}

void verdict_judge(json_t *result_case, const struct case_to_judge *input)
{
    json_set_text(result_case, "verdict", "error");
    json_set_whole(result_case, "inferences", 0);
    json_member_object(result_case, "metrics");
    json_t *checks = json_member_array(result_case, "checks");
    add_side(result_case, input->new_side);
    if (input->old_side)
        add_side(json_member_object(result_case, "against"), input->old_side);

    const json_t *threads = json_at(input->new_side, "findings.thread_oversubscription");
    if (threads)
        json_set_real(result_case, "disturbance",
                      json_number(threads, "wait_share") - json_number(threads, "own_wait_share"));
    state_lost_evidence(result_case, input->old_side, "the other side (against): ");
    state_lost_evidence(result_case, input->new_side, "");

    struct reference reference = reference_find(result_case, input);
    const json_t *stored = reference.stored;
    json_copy_member(result_case, stored, "spent_waivers");
    if (reference.why)
        json_set_text(result_case, "not_compared", reference.why);
    struct judgement judgement = {
        .new_side = input->new_side,
        .old_side = input->old_side,
        .pairs = input->pairs,
        .stored = stored,
        .stored_differs = reference.differs,
        .false_alarms = figures_share(input->gates, input->false_alarms > 0 ? input->false_alarms
                                                                            : DEFAULT_FALSE_ALARMS),
        .old_facts = json_object_get(input->old_side ? input->old_side : stored, "facts"),
        .old_name = input->old_side ? "the other side" : "the baseline",
    };
    for (const struct detector *const *detector = detectors; *detector; detector++) {
        judgement.gate = json_object_get(input->gates, (*detector)->name);
        json_t *check =
            json_is_false(judgement.gate) ? NULL : run_detector(*detector, judgement, &reference);
        if (check)
            json_array_append_new(checks, check);
    }
    reference_release(&reference);

    /* The table is about the whole case, though it takes the latency check to scale it. */
    json_t *latency = json_object_get(json_find(checks, "name", "latency"), "evidence");
    json_copy_member(result_case, latency, "operator_changes");
    json_object_del(latency, "operator_changes");
    notes_on_sides(result_case);
    owed_decide(result_case);
}

void verdict_error(json_t *result_case, const char *message)
{
    json_set_text(result_case, "verdict", "error");
    json_set_text(result_case, "error", message);
    json_set_whole(result_case, "inferences", 0);
    json_member_object(result_case, "metrics");
    json_member_array(result_case, "checks");
}

json_t *result_new(void)
{
    return json_pack("{s:i,s:s,s:s,s:{},s:[]}", "format_version", RESULT_FORMAT_VERSION,
                     "perfgate_version", PERFGATE_VERSION, "verdict", "error", "counts", "cases");
}

void result_finish(json_t *result)
{
    static const char *const best_first[] = {"pass", "inconclusive", "error", "fail"};
    const json_t *cases = json_object_get(result, "cases");
    for (size_t i = 0; i < COUNT_OF(best_first); i++) {
        double count = 0;
        for (size_t j = 0; j < json_array_size(cases); j++)
            count += json_text_is(json_array_get(cases, j), "verdict", best_first[i]);
        json_set_whole(json_member_object(result, "counts"), best_first[i], count);
        if (count > 0)
            json_set_text(result, "verdict", best_first[i]);
    }
    json_object_set_new(result, "groups", groups_of(cases));
    json_object_set_new(result, "advice", advice_for(cases));
}
