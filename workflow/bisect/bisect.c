#include "workflow/bisect/bisect.h"

#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "workflow/bisect/folder.h"
#include "workflow/bisect/job.h"

#include <stdlib.h>

struct confirmation {
    size_t old, new;
    struct comparison_run run;
};

/* What stands behind the search's oracle. */
struct answering {
    struct bisect_job *job;
    VECTOR(struct confirmation) confirmations;
};

static bool uses_the_same(const struct bisect_job *job, size_t old, size_t new)
{
    const struct range_commit *commits = job->commits.items;
    return commits && *commits[old].workload.hex &&
           strcmp(commits[old].workload.hex, commits[new].workload.hex) == 0;
}

static enum answer record(struct bisect_job *job, size_t old, size_t new, enum answer answer)
{
    struct bisected_version *versions = job->bisection->versions.items;
    const char *why = job->unusable.message;
    /* The search also asks about a later version, and the earlier one may then be the culprit. */
    size_t earlier = MIN(old, new), later = MAX(old, new);
    if (answer == ANSWER_SAME && !same_text(versions[later].same_as, versions[earlier].name)) {
        set_text(&versions[later].same_as, versions[earlier].name);
        progress_note("no need to compare %s with %s: nothing that the benchmark uses differs",
                      versions_title(job, later).text, versions_title(job, earlier).text);
    } else if (answer == ANSWER_UNUSABLE) {
        set_text(&versions[new].skipped, why);
        progress_note("skipping %s: %.*s", versions_title(job, new).text, (int)strcspn(why, "\n"),
                      why);
    }
    return answer;
}

static enum answer relate(void *context, size_t old, size_t new)
{
    struct bisect_job *job = ((struct answering *)context)->job;
    if (job->request->of_runtime)
        return ANSWER_GIVEN;
    struct pairing_plan loaded = {.old = old, .new = new};
    enum answer answer = uses_the_same(job, old, new)
                             ? ANSWER_SAME
                             : versions_load(job, job->bisection->case_id, &loaded);
    pairing_plan_release(&loaded);
    return record(job, old, new, answer);
}

static enum answer compare(void *context, const struct question *question, struct estimate *change)
{
    struct answering *answering = context;
    struct confirmation made = {.old = question->old, .new = question->new};
    enum answer answer = comparison_answer(answering->job, question, &made.run, change);
    if (question->limit > 0 && answer == ANSWER_GIVEN)
        *vector_push(&answering->confirmations) = made;
    else
        comparison_run_release(&made.run);
    return record(answering->job, question->old, question->new, answer);
}

static void add_blame(struct answering *answering, const struct found_change *found)
{
    struct bisection *bisection = answering->job->bisection;
    struct confirmation *made = &answering->confirmations.items[answering->confirmations.count - 1];
    while (made->old != found->link.old || made->new != found->link.new)
        made--;
    blame_list *list = found->kind == BLAME_STEP ? &bisection->culprits : &bisection->ranges;
    struct blame *blame = vector_push(list);
    blame->kind = found->kind;
    blame->measured = change_of_estimate(bisection->metric, found->link.change);
    blame->judged = record_duplicate(&case_result_record, &made->run.judged);
    set_text(&blame->good, bisection->versions.items[made->old].name);
    set_text(&blame->bad, bisection->versions.items[made->new].name);
    set_text(&blame->run_folder, made->run.folder);
    /* Advice on getting past a gate is not what was asked for. */
    for (size_t i = 0; i < blame->judged->checks.count; i++)
        set_text(&blame->judged->checks.items[i].next, NULL);
    const struct check *check = case_check(blame->judged, bisection->check);
    const cause_list *causes = &check_comparison(check)->causes;
    set_text(&blame->message, check->message);
    for (size_t i = 0; i < check->because.count; i++)
        strings_add(&blame->because, check->because.items[i]);
    for (size_t i = 0; i < causes->count; i++)
        record_copy(&cause_record, &causes->items[i], vector_push(&blame->causes));
}

/* The search does not follow it, but it may be a regression that a later gain hides. */
static void note_reversal(struct bisection *bisection, const struct estimate *levels, size_t old,
                          size_t new)
{
    if (!bisection->metric || bisection->outcome != BISECTION_FOUND ||
        levels[new].high > levels[old].low - log1p(LEAST_SOUGHT))
        return;
    struct formatted worse = bisection_short_name(bisection, bisection->versions.items[old].name),
                     better = bisection_short_name(bisection, bisection->versions.items[new].name);
    char *step = bisection->runtime ? xprintf(" To find where, bisect with --good %s --bad %s",
                                              better.text, worse.text)
                                    : xstrdup("");
    add_line(&bisection->notes, "%s also improved along the way: it is better in %s than in %s.%s",
             bisection->check_title, better.text, worse.text, step);
    free(step);
}

static void set_levels(struct bisection *bisection, const struct search *search,
                       const struct check *of_ends)
{
    const struct comparison *ends = check_comparison(of_ends);
    double good = optional_or(ends->old, ends->value.value / (1 + ends->change.value));
    struct estimate *levels = search_levels(search);
    for (size_t i = 0, last = 0; i < bisection->versions.count; i++) {
        struct bisected_version *version = &bisection->versions.items[i];
        if (isnan(levels[i].size) || version->skipped)
            continue;
        note_reversal(bisection, levels, last, i);
        last = i;
        version->measured = change_of_estimate(bisection->metric, levels[i]);
        if (bisection->metric)
            version->level = optional_of(
                metric_round(bisection->metric, good * (1 + version->measured.change.value)));
        else
            version->fails = tristate_of(levels[i].size > 0);
    }
    free(levels);
}

static void link_the_same(struct bisect_job *job, struct search *search)
{
    struct bisected_version *versions = job->bisection->versions.items;
    for (size_t i = 1; i < search->count; i++) {
        if (!uses_the_same(job, i - 1, i))
            continue;
        *vector_push(&search->links) = (struct link){.old = i - 1, .new = i};
        set_text(&versions[i].same_as, versions[i - 1].name);
    }
}

static void seek(struct answering *answering, struct search *search, const struct check *of_ends)
{
    struct bisect_job *job = answering->job;
    struct bisection *bisection = job->bisection;
    job->expected = bisection->comparisons + (size_t)ceil(log2((double)search->count - 1)) + 1;
    progress_note("searching for the version that made %s worse", bisection->check);
    if (!versions_tell_apart(job))
        return;
    if (!search_run(search)) {
        fail_system(job->error, "a version that had worked no longer does: %s",
                    job->unusable.message);
        return;
    }
    link_the_same(job, search);
    for (size_t i = 0; i < search->found.count; i++)
        add_blame(answering, &search->found.items[i]);
    if (search->found.count > 0)
        return;
    bisection->outcome = BISECTION_UNDECIDED;
    add_line(&bisection->notes,
             "The good and the bad version differed in %s, but not when they were measured again. "
             "Bisect again on a quieter machine, or with --set max_time=2min",
             of_ends->name);
}

static void study(struct bisect_job *job, const struct comparison_run *ends)
{
    struct bisection *bisection = job->bisection;
    const struct check *check = case_check(&ends->judged, bisection->check);
    struct answering answering = {.job = job};
    struct search search = {.oracle = {relate, compare, &answering},
                            .count = bisection->versions.count,
                            .whole = bisection->metric ? estimate_of_check(check)
                                                       : (struct estimate){1, 1, 1},
                            .is_yes_or_no = !bisection->metric};
    if (bisection->outcome == BISECTION_FOUND)
        seek(&answering, &search, check);
    else if (bisection->metric)
        *vector_push(&search.links) = (struct link){0, search.count - 1, search.whole};
    set_levels(bisection, &search, check);
    if (bisection->outcome == BISECTION_FOUND)
        ends_note_others(job, ends);
    for (size_t i = 0; i < answering.confirmations.count; i++)
        comparison_run_release(&answering.confirmations.items[i].run);
    free(answering.confirmations.items);
    search_release(&search);
}

static void measure(struct bisect_job *job)
{
    struct bisection *bisection = job->bisection;
    size_t last = bisection->versions.count - 1;
    set_text(&bisection->perfgate_version, PERFGATE_VERSION);
    set_text(&bisection->good, bisection->versions.items[0].name);
    set_text(&bisection->bad, bisection->versions.items[last].name);
    progress_note("bisecting the %zu %s%s after %s, up to %s", last,
                  bisection->runtime ? "version" : "commit", plural(last),
                  versions_title(job, 0).text,
                  bisection_short_name(bisection, bisection->bad).text);
    struct comparison_run ends = {0};
    if (ends_choose(job, &ends) && bisection->check)
        study(job, &ends);
    comparison_run_release(&ends);
}

bool bisect_run(const struct bisect_request *request, struct bisection *bisection,
                struct error *error)
{
    struct bisect_job job = {
        .request = request, .bisection = bisection, .passes_alone = json_object(), .error = error};
    struct lock lock = {0};
    interrupt_catch_signals();
    if (bisect_folder_claim(request, &lock, error) && versions_list(&job) &&
        bisect_folder_start(request, &lock, error))
        measure(&job);
    if (interrupted()) {
        *error = (struct error){0};
        fail_system(error, "interrupted; run the same command again to continue from here");
    }
    if (!error->kind)
        bisect_folder_finish(request->folder, bisection, error);
    lock_release(&lock);
    json_decref(job.passes_alone);
    range_release(&job.commits);
    strings_release(&job.case_ids);
    return !error->kind;
}
