#include "reports/trade_line.h"

#include "reports/leading.h"

const struct outputs_finding *trade_outputs(const struct case_result *judged)
{
    const struct check *check = case_check(judged, "outputs");
    return check ? check->evidence.outputs : NULL;
}

struct optional trade_similarity(const struct case_result *judged)
{
    const struct outputs_finding *found = trade_outputs(judged);
    bool misleads = found && found->kl_divergence.is_set && side_is_language_model(&judged->side);
    return found && !misleads ? found->cosine : (struct optional){0};
}

/* Rounded as its check rounds it, but with no sign. */
static struct formatted size_of(double change)
{
    return format_text("%s", format_change(change).text + 1);
}

/* A change that its check is not sure of is told only if it is large. True for a sure gain. */
static bool add_speeds(struct buffer *out, const struct case_result *judged)
{
    const double large_change = 0.1;
    bool is_faster = false, was_compared = false, is_undecided = false;
    for (size_t i = 0; i < judged->checks.count; i++) {
        const struct check *check = &judged->checks.items[i];
        const struct comparison *compared = check_comparison(check);
        if (!check_leads(check) || compared->metric->is_declared || !compared->change.is_set)
            continue;
        was_compared = true;
        is_undecided |= check->status == STATUS_INCONCLUSIVE;
        bool is_sure = compared->improved || compared->regressed;
        if (!is_sure && fabs(compared->change.value) < large_change)
            continue;
        is_faster |= compared->improved;
        buffer_separate(out, ", ");
        if (compared->metric != &latency_metric)
            buffer_printf(out, "%s ", or_empty(check->short_title));
        buffer_printf(out, "%s %s%s", size_of(compared->change.value).text,
                      comparison_regression(compared) < 0 ? "faster" : "slower",
                      is_sure ? "" : " (not proven)");
    }
    if (was_compared && out->length == 0)
        buffer_add_text(out,
                        is_undecided ? "change in speed uncertain" : "no clear change in speed");
    return is_faster;
}

static void add_size(struct buffer *out, const struct case_result *judged)
{
    const double least_change = 0.005;
    double new = judged->side.workload.model.size_bytes.value,
           old = judged->against
                     ? judged->against->workload.model.size_bytes.value
                     : check_comparison(case_check(judged, model_size_metric.name))->old.value;
    if (new <= 0 || old <= 0 || fabs(new / old - 1) < least_change)
        return;
    buffer_separate(out, ", ");
    buffer_printf(out, "%s %s", size_of(new / old - 1).text, new < old ? "smaller" : "larger");
}

/* False if they are known to be the same, or nothing is known. */
static bool add_answers(struct buffer *out, const struct case_result *judged)
{
    const struct check *check = case_check(judged, "outputs");
    const struct outputs_finding *found = check ? check->evidence.outputs : NULL;
    bool fails = check && (check->status == STATUS_FAIL || check->waiver);
    buffer_separate(out, ", ");
    if (!found || !found->cosine.is_set || (fails && found->non_finite > 0)) {
        buffer_add_text(out, !fails                           ? "outputs not compared"
                             : found && found->non_finite > 0 ? "NaN or infinity in its outputs"
                                                              : "different outputs");
        return fails;
    }
    bool are_same =
        !found->snr_db.is_set && found->cosine.value == 1 && check->status == STATUS_PASS;
    if (found->own_cosine.is_set)
        buffer_add_text(out, "outputs that vary at random");
    else if (are_same)
        buffer_add_text(out, "same outputs");
    else if (trade_similarity(judged).is_set)
        buffer_printf(out, "output similarity (cosine) %s",
                      format_cosine(found->cosine.value).text);
    if (found->kl_divergence.is_set && !are_same)
        buffer_printf(out, "%sKL divergence %.2g",
                      found->own_cosine.is_set || trade_similarity(judged).is_set ? ", " : "",
                      found->kl_divergence.value);
    buffer_printf(out, "%s%s", found->against_cpu ? " against the CPU" : "",
                  fails ? "; the outputs check fails" : "");
    return !are_same && !found->against_cpu && !found->own_cosine.is_set;
}

/* A baseline tells only the size of its model. */
static bool may_answer_otherwise(const struct case_result *judged)
{
    const struct workload_description *own = &judged->side.workload;
    if (!judged->against)
        return check_comparison(case_check(judged, model_size_metric.name))->change.value != 0;
    return !same_text(own->model.sha256, judged->against->workload.model.sha256) ||
           !same_text(own->delegate, judged->against->workload.delegate);
}

char *trade_line(const struct case_result *judged)
{
    if (!trade_outputs(judged) && !may_answer_otherwise(judged))
        return NULL;
    struct buffer line = {0};
    bool is_faster = add_speeds(&line, judged);
    add_size(&line, judged);
    bool has_more = line.length > 0, answers_differ = add_answers(&line, judged);
    if (is_faster || (has_more && answers_differ))
        return buffer_detach(&line);
    buffer_release(&line);
    return NULL;
}
