/* The two ends say whether there is anything to seek, and in which case and check. */
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "records/gate.h"
#include "workflow/bisect/job.h"

/* What a check says of the ends. The last is the most worth telling. */
enum news { NEWS_NONE, NEWS_WITHIN, NEWS_BETTER, NEWS_UNDECIDED, NEWS_WORSE, NEWS_FAILS_ITS_GATE };

struct candidate {
    enum news news;
    const struct check *check;
    double size;
};

static enum news news_of_number(const struct check *check, const json_t *gates)
{
    const struct comparison *found = check_comparison(check);
    const struct gate gate = gate_find(gates, check->name);
    struct estimate change = estimate_of_check(check);
    bool is_past_drift = found->metric->sampled != EXACT &&
                         fabs(found->new.value - found->old.value) > found->metric->least_drift;
    if (found->regressed && comparison_regression(found) > gate_limit(&gate, found->metric) &&
        change.size > log1p(LEAST_SOUGHT))
        return NEWS_FAILS_ITS_GATE;
    if (change.low > 0 && change.size > log1p(LEAST_SOUGHT) && (found->regressed || is_past_drift))
        return NEWS_WORSE;
    if (check->status == STATUS_INCONCLUSIVE)
        return NEWS_UNDECIDED;
    bool is_better = change.high < 0 && change.size < -log1p(LEAST_SOUGHT);
    return is_better && metric_leads(found->metric) ? NEWS_BETTER : NEWS_WITHIN;
}

static enum news news_of(const struct check *check, const json_t *gates)
{
    if (check_number(check))
        return news_of_number(check, gates);
    return check->status == STATUS_FAIL           ? NEWS_FAILS_ITS_GATE
           : !check_is_owed(check)                ? NEWS_NONE
           : check->status <= STATUS_INCONCLUSIVE ? NEWS_UNDECIDED
                                                  : NEWS_WITHIN;
}

/* Of equals the first, since time leads the checks, and its explanation names a fallback too. */
static struct candidate best_of(struct bisect_job *job, const char *case_id,
                                const struct comparison_run *run)
{
    struct candidate best = {0};
    for (size_t i = 0; i < run->judged.checks.count && !job->error->kind; i++) {
        const struct check *check = &run->judged.checks.items[i];
        enum news news = news_of(check, run->gates);
        if (news <= best.news)
            continue;
        if (check_number(check))
            best = (struct candidate){news, check, estimate_of_check(check).size};
        else if (news != NEWS_FAILS_ITS_GATE || comparison_fails_anew(job, case_id, check, 0))
            best = (struct candidate){news, check, 0};
        else
            add_line(&job->bisection->notes,
                     "The check %s of %s already fails in the good version, so it was not "
                     "bisected. Give an earlier version as --good.",
                     check->name, run->judged.entry.title);
    }
    return best;
}

static void note_other_case(struct bisect_job *job, const struct case_result *judged,
                            struct candidate candidate)
{
    struct buffer filter = {0};
    text_add_printable_shell_word(&filter, or_empty(judged->entry.id));
    if (candidate.news >= NEWS_UNDECIDED)
        add_line(&job->bisection->notes, "%s %s: %s %s. To bisect it, add --filter %s",
                 judged->entry.title,
                 candidate.news == NEWS_UNDECIDED ? "was undecided" : "got worse too",
                 candidate.check->name, candidate.check->message, filter.data);
    buffer_release(&filter);
}

/* Two models may be meant to answer differently, so by default that only warns. */
static void note_other_answers(struct bisect_job *job, const struct case_result *judged)
{
    const struct check *check = case_check(judged, "outputs");
    if (check && check->status == STATUS_WARN && !job->request->check)
        add_line(&job->bisection->notes,
                 "The outputs check of %s warns: %s. To bisect that, add --check outputs",
                 judged->entry.title, check->message);
}

static void take(struct bisection *bisection, const struct case_result *judged,
                 struct candidate best)
{
    static const enum bisection_outcome outcomes[] = {BISECTION_UNCHANGED, BISECTION_UNCHANGED,
                                                      BISECTION_IMPROVED,  BISECTION_UNDECIDED,
                                                      BISECTION_FOUND,     BISECTION_FOUND};
    bisection->outcome = outcomes[best.news];
    if (!best.check)
        return;
    set_text(&bisection->case_id, judged->entry.id);
    set_text(&bisection->case_title, judged->entry.title);
    set_text(&bisection->check, best.check->name);
    set_text(&bisection->check_title, best.check->title);
    set_text(&bisection->message, best.check->message);
    record_copy(&workload_description_record, &judged->side.workload, &bisection->workload);
    bisection->environment = json_deep_copy(judged->environment);
    bisection->metric = check_number(best.check);
    if (bisection->metric) {
        set_text(&bisection->unit, metric_unit(bisection->metric));
        bisection->measured = change_of_estimate(bisection->metric, estimate_of_check(best.check));
    }
    if (best.news == NEWS_UNDECIDED && best.check->next)
        add_line(&bisection->notes, "Next: %s.", best.check->next);
}

/* The cases go one by one, until one fails the gate that the config gives it. */
bool ends_choose(struct bisect_job *job, struct comparison_run *chosen)
{
    struct bisection *bisection = job->bisection;
    struct candidate best = {0};
    struct error unusable = {0};
    size_t tried = 0;
    while (tried < job->case_ids.count && best.news < NEWS_FAILS_ITS_GATE && !job->error->kind &&
           !interrupted()) {
        const char *id = job->case_ids.items[tried++];
        struct comparison_run run = {0};
        enum answer answer = comparison_of_ends(job, id, &run);
        struct candidate own =
            answer == ANSWER_GIVEN ? best_of(job, id, &run) : (struct candidate){0};
        if (answer == ANSWER_SAME)
            add_line(&bisection->notes,
                     "Nothing that %s uses differs between the good and the bad version.", id);
        if (answer == ANSWER_UNUSABLE) {
            fail_system(&unusable, "%s: %s", id, job->unusable.message);
            add_line(&bisection->notes,
                     "%s cannot be measured in both the good and the bad version: %.*s", id,
                     (int)strcspn(job->unusable.message, "\n"), job->unusable.message);
        }
        if (own.check)
            progress_note("bad against good, %s of %s: %s", own.check->name, run.judged.entry.title,
                          own.check->message);
        note_other_answers(job, &run.judged);
        if (own.news > best.news || (own.news == best.news && own.size > best.size)) {
            note_other_case(job, &chosen->judged, best);
            comparison_run_release(chosen);
            *chosen = run;
            best = own;
        } else {
            note_other_case(job, &run.judged, own);
            comparison_run_release(&run);
        }
    }
    size_t left = job->case_ids.count - tried;
    if (left > 0)
        add_line(&bisection->notes,
                 "%zu later case%s not tried. To bisect another case, add --filter with its id.",
                 left, left == 1 ? " was" : "s were");
    if (unusable.kind && best.news < NEWS_WORSE)
        fail_system(job->error,
                    "the good and the bad version must both run; choose other versions, or another "
                    "case with --filter: %s",
                    unusable.message);
    take(bisection, &chosen->judged, best);
    return !job->error->kind && !interrupted();
}

static bool any_fails(const blame_list *blames, const char *name)
{
    for (size_t i = 0; i < blames->count; i++) {
        const struct check *check = case_check(blames->items[i].judged, name);
        if (check && check->status == STATUS_FAIL)
            return true;
    }
    return false;
}

void ends_note_others(struct bisect_job *job, const struct comparison_run *ends)
{
    struct bisection *bisection = job->bisection;
    for (size_t i = 0; i < ends->judged.checks.count; i++) {
        const struct check *check = &ends->judged.checks.items[i];
        if (news_of(check, ends->gates) >= NEWS_WORSE &&
            !same_text(check->name, bisection->check) &&
            !any_fails(&bisection->culprits, check->name) &&
            !any_fails(&bisection->ranges, check->name))
            add_line(
                &bisection->notes,
                "The check %s is also worse in the bad version: %s. To bisect that, add --check %s",
                check->name, check->message, check->name);
    }
}
