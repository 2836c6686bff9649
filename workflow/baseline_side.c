#include "workflow/baseline_side.h"

#include "base/git.h"
#include "base/interrupt.h"
#include "base/json_path.h"
#include "records/environment.h"
#include "runner/case_run.h"
#include "runner/git/revisions.h"
#include "runner/runtimes/provide.h"
#include "runner/runtimes/weights.h"
#include "workflow/run_baseline.h"

#include <stdlib.h>

struct reviver {
    struct plan *plan;
    struct resolver *resolver;
    char *path; /* the baseline's */
    bool is_offline;
    json_t *storing_commits; /* by fingerprint */
    json_t *weights;
};

/* A launch tells more of the environment, so only the keys that are known by now must match. */
static const struct baseline_entry *entry_for(const struct baseline *baseline,
                                              const struct plan_case *planned)
{
    const struct baseline_entry *first = baseline_entry(baseline, planned->id), *found = NULL;
    for (size_t i = 0; first && !found && i <= first->other_environments.count; i++) {
        const struct baseline_entry *entry = i ? &first->other_environments.items[i - 1] : first;
        json_t *today = json_object();
        json_object_update(today, entry->environment);
        if (first->other_environments.count > 0 && !planned->device->problem)
            planned->device->target->describe(planned->device, today);
        char *difference = environment_difference(entry->environment, today);
        found = difference ? NULL : entry;
        free(difference);
        json_decref(today);
    }
    return found ? found : first;
}

/* People accept a changed model first, and then commit it together with the baseline. */
static const char *commit_that_stored(struct reviver *reviver, const struct baseline_entry *entry)
{
    if (!json_has(reviver->storing_commits, entry->fingerprint)) {
        char *search = xprintf("-S%s", entry->fingerprint),
             *id =
                 git_ask(reviver->plan->config->folder,
                         GIT_WORDS("--literal-pathspecs", "log", "-1", "-s", "--no-show-signature",
                                   "--format=%H", search, "--", reviver->path),
                         NULL);
        json_set_text(reviver->storing_commits, entry->fingerprint, id && *id ? id : entry->commit);
        free(id);
        free(search);
    }
    return json_text(reviver->storing_commits, entry->fingerprint);
}

static bool check_side(struct reviver *reviver, struct plan_case *planned, struct error *why)
{
    struct plan_case old = *planned;
    struct plan alone = {.config = reviver->plan->config, .cases = {&old, 1, 1}};
    old.sides[SIDE_NEW] = json_incref(planned->sides[SIDE_OLD]);
    old.side_count = 1;
    bool is_ready = workload_check_files(alone.config, old.sides[SIDE_NEW], why) &&
                    runtimes_provide(&alone, reviver->is_offline, why) &&
                    weights_complete_case(planned, reviver->weights, why);
    json_decref(old.sides[SIDE_NEW]);
    return is_ready;
}

/* An upgrade would slow both sides alike, and so pass for a change of the device. */
static bool check_packages(struct reviver *reviver, const struct plan_case *planned,
                           struct error *why)
{
    const char *list =
        revisions_changed_packages(reviver->resolver, planned->sides[SIDE_OLD], planned);
    return !list ||
           fail_input(why,
                      "'%s' has changed since the baseline's commit, which would now run with "
                      "today's packages; if this run passes, store it with 'perfgate accept'",
                      list);
}

static bool add_side(struct reviver *reviver, struct plan_case *planned,
                     const struct baseline_entry *entry, struct error *why)
{
    if (!entry->commit || !entry->fingerprint)
        return fail_input(
            why, "the baseline names no commit; accept a run that was made in this repository");
    /* The fingerprint of a command does not cover all that it loads. */
    if (entry->uncommitted_changes && json_has(planned->chosen, "command"))
        return fail_input(why, "the baseline was accepted with uncommitted changes; commit them, "
                               "run again, and accept that run");
    const char *commit =
        entry->uncommitted_changes ? commit_that_stored(reviver, entry) : entry->commit;
    struct error fatal = {0};
    json_t *side =
        revisions_side(reviver->resolver, planned, commit, &planned->new_metrics, why, &fatal);
    if (!side)
        return fail_input(why, "%s", fatal.message);
    json_set_text(side, "accepted_fingerprint", entry->fingerprint);
    planned->sides[planned->side_count++] = side;
    if (!check_packages(reviver, planned, why) || !check_side(reviver, planned, why)) {
        json_decref(planned->sides[--planned->side_count]);
        planned->sides[SIDE_OLD] = NULL;
        return false;
    }
    json_set_text(planned->commits, "old", json_text(planned->sides[SIDE_OLD], "git"));
    json_set_text(planned->commits, "baseline", entry->fingerprint);
    return true;
}

static bool is_in_git(const struct config *config)
{
    char *head = git_commit_of(config->folder, "HEAD", &(struct error){0});
    bool is_there = head != NULL;
    free(head);
    return is_there;
}

static void add_sides(struct reviver *reviver, const struct baseline *baseline)
{
    bool has_git = is_in_git(reviver->plan->config);
    for (size_t i = 0; i < reviver->plan->cases.count && !interrupted(); i++) {
        struct plan_case *planned = &reviver->plan->cases.items[i];
        const struct baseline_entry *entry = entry_for(baseline, planned);
        if (!entry || json_has(planned->benchmark, "against") || (!has_git && !entry->commit) ||
            runtime_of(planned->sides[SIDE_NEW])->runs_nothing)
            continue;
        struct error why = {0};
        planned->commits = planned->commits ? planned->commits : json_object();
        if (!add_side(reviver, planned, entry, &why)) {
            planned->new_metrics.count = 0;
            json_set_text(planned->commits, "baseline_not_run", why.message);
        }
    }
}

bool baseline_side_add(struct plan *plan, const char *given, bool is_offline, struct error *error)
{
    /* The run itself reports one that cannot be read. */
    struct baseline *baseline = run_baseline_read(given, plan->config, &(struct error){0});
    if (baseline && baseline->cases.count > 0) {
        struct run_origin named = {0};
        run_baseline_name(&named, given, plan->config);
        struct reviver reviver = {plan,       revisions_open(plan), path_from_text(named.baseline),
                                  is_offline, json_object(),        json_object()};
        add_sides(&reviver, baseline);
        revisions_close(reviver.resolver);
        json_decref(reviver.storing_commits);
        json_decref(reviver.weights);
        free(reviver.path);
        record_release(&run_origin_record, &named);
    }
    run_baseline_free(baseline);
    return !interrupted() || fail_system(error, "interrupted");
}

bool baseline_side_drop(const struct plan_case *planned, const struct case_result *judged,
                        struct plan_case *alone)
{
    struct span cause = span_of(or_empty(judged->entry.error));
    if (!json_has(planned->commits, "baseline") || judged->verdict != VERDICT_ERROR ||
        !span_take(&cause, OLD_SIDE_PLACE ": "))
        return false;
    *alone = *planned;
    alone->side_count = 1;
    alone->sides[SIDE_OLD] = NULL;
    alone->commits = json_object();
    json_copy_member(alone->commits, planned->commits, "new");
    json_set_format(alone->commits, "baseline_not_run",
                    "the baseline's commit, %.12s, failed when it was run again: %s",
                    json_text(planned->commits, "old"), cause.data);
    return true;
}
