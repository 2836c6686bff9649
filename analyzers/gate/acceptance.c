#include "analyzers/gate/acceptance.h"

#include "analyzers/stats/stored.h"
#include "records/environment.h"

#include <stdlib.h>

static bool was_disturbed(const struct case_result *judged, struct buffer *why)
{
    double share = judged->disturbance.value;
    if (share <= DISTURBING_WAIT_SHARE)
        return false;
    buffer_printf(
        why,
        "the run was disturbed: other work kept it waiting for a CPU %s of the time; run again on "
        "a quiet machine, or add against: to the benchmark, which works on a busy one",
        format_share(share).text);
    return true;
}

static bool has_same_fingerprint(const struct baseline_entry *entry,
                                 const struct case_result *judged)
{
    return same_text(entry->fingerprint, judged->side.workload.fingerprint);
}

static bool compares_with_stored_runs(const struct case_result *judged, const struct check *check)
{
    const struct comparison *found = check_comparison(check);
    return found->baseline_runs > 0 || (judged->entry.git.baseline && found->pairs > 0);
}

static bool failed_against_stored(const struct case_result *judged, const struct check *check,
                                  const struct metric *metric)
{
    const struct comparison *found = check_comparison(check);
    return check && found->metric == metric && found->regressed &&
           compares_with_stored_runs(judged, check) &&
           (check->status == STATUS_FAIL || check->waiver);
}

static bool metric_disagrees(const struct metric_summary *summary,
                             const struct baseline_entry *entry, const struct case_result *judged,
                             struct buffer *why)
{
    const struct metric *metric = summary->metric;
    series runs = baseline_values(entry, metric);
    double change = runs.count > 0 && summary->median > 0
                        ? summary->median / stats_median(runs.items, runs.count) - 1
                        : 0;
    /* Runs of one workload are stored to learn how far they drift. */
    double allowed = has_same_fingerprint(entry, judged)
                         ? WIDEST_STORED_LIMIT
                         : stored_limit(metric, &(struct gate){0}, &runs);
    free(runs.items);
    const struct check *check = case_check(judged, metric->name);
    /* A case that has checks, but none on this metric, turned its gate off. */
    bool is_gated = metric->gating == GATED_BY_DEFAULT && (check || judged->checks.count == 0);
    bool failed = failed_against_stored(judged, check, metric);
    if (!failed && (!is_gated || fabs(change) <= allowed))
        return false;
    /* A baseline whose commit was run again may have no stored timings to differ from. */
    if (failed && check_comparison(check)->change.is_set)
        change = check_comparison(check)->change.value;
    buffer_printf(why,
                  "its %s changed by %s against the baseline; if that is intended, run "
                  "'perfgate accept' with --replace, which drops the stored runs",
                  metric->name, format_change(change).text);
    return true;
}

/* Runs at two levels would only blur each other. */
static bool disagrees(const struct baseline_entry *entry, const struct case_result *judged,
                      struct buffer *why)
{
    if (judged->side.workload.library_sha256 && has_same_fingerprint(entry, judged))
        return false;
    for (size_t i = 0; i < judged->side.metrics.count; i++) {
        if (metric_disagrees(&judged->side.metrics.items[i], entry, judged, why))
            return true;
    }
    return false;
}

/* A run without a trace knows fewer facts, which does not unmake the others. */
static void take_facts(struct baseline_entry *entry, const struct case_result *judged)
{
    if (!has_same_fingerprint(entry, judged) && !judged->side.workload.untraced_because)
        json_object_clear(entry->facts);
    json_object_update(entry->facts, judged->side.facts);
}

/* The change that a waiver covered is now the baseline, so it must not cover another. */
static void spend_waivers(struct baseline_entry *entry, const struct case_result *judged,
                          bool took_timings)
{
    for (size_t i = 0; i < judged->checks.count; i++) {
        const struct check *check = &judged->checks.items[i];
        if (!check->waiver || (!took_timings && compares_with_stored_runs(judged, check)))
            continue;
        struct waiver *spent = vector_push(&entry->spent_waivers);
        set_text(&spent->check, check->name);
        set_text(&spent->reason, check->waiver->reason);
    }
}

static void add_run(struct baseline_entry *entry, const struct case_result *judged,
                    const char *run_id, bool with_timings)
{
    struct stored_run *run = vector_push(&entry->runs);
    set_text(&run->run, run_id);
    for (size_t i = 0; i < judged->side.metrics.count; i++) {
        const struct metric_summary *summary = &judged->side.metrics.items[i];
        if (with_timings || summary->metric->least_drift > 0)
            values_set(&run->values, summary->metric, summary->median);
        if (with_timings)
            values_set(&run->values, metric_for_mean(summary->metric),
                       metric_round(summary->metric, stats_median(summary->launch_means.items,
                                                                  summary->launch_means.count)));
    }
    while (entry->runs.count > BASELINE_MOST_RUNS) {
        record_release(&stored_run_record, entry->runs.items);
        memmove(entry->runs.items, entry->runs.items + 1, --entry->runs.count * sizeof *run);
    }
}

static struct baseline_entry *entry_to_change(struct baseline *baseline,
                                              const struct case_result *judged, bool replace)
{
    struct baseline_entry *entry =
        baseline_entry_for(baseline, judged->entry.id, judged->environment);
    char *difference =
        entry ? environment_difference(entry->environment, judged->environment) : NULL;
    if (difference && !replace)
        entry = vector_push(&entry->other_environments);
    else if (!entry || difference)
        entry = baseline_start_entry(baseline, judged->entry.id);
    free(difference);
    json_decref(entry->environment);
    entry->environment = json_deep_copy(judged->environment);
    entry->facts = entry->facts ? entry->facts : json_object();
    if (replace)
        records_release(&stored_run_record, &entry->runs);
    return entry;
}

static bool holds_run(const struct baseline_entry *entry, const char *run_id)
{
    for (size_t i = 0; i < entry->runs.count; i++) {
        if (same_text(entry->runs.items[i].run, run_id))
            return true;
    }
    return false;
}

static void take_workload(struct baseline_entry *entry, const struct case_result *judged,
                          const struct run_origin *run)
{
    const char *pinned = judged->entry.git.new;
    set_text(&entry->fingerprint, judged->side.workload.fingerprint);
    set_text(&entry->commit, pinned ? pinned : run->commit);
    entry->uncommitted_changes = !pinned && run->commit && run->uncommitted_changes != STATED_FALSE;
}

static bool holds_timings(const struct baseline_entry *entry, const struct case_result *judged)
{
    bool holds = false;
    for (size_t i = 0; entry && i < judged->side.metrics.count; i++) {
        const struct metric *metric = judged->side.metrics.items[i].metric;
        series runs = baseline_values(entry, metric);
        holds |= runs.count > 0 && metric->least_drift == 0;
        free(runs.items);
    }
    return holds;
}

/* Taking turns needs no quiet, so on a machine that has none the commit must still move. */
static bool needs_no_quiet(struct baseline *baseline, const struct case_result *judged)
{
    return judged->entry.git.baseline ||
           (judged->entry.git.baseline_not_run &&
            !holds_timings(baseline_entry_for(baseline, judged->entry.id, judged->environment),
                           judged));
}

/* In place of the advice to find a quiet machine. */
static void name_commit(struct buffer *why, const struct baseline_entry *entry, bool has_moved)
{
    buffer_set_length(why, strcspn(buffer_text(why), ";"));
    buffer_printf(why,
                  "; later runs will %smeasure commit %.12s again as the old version, which works "
                  "on a busy machine",
                  has_moved ? "" : "still ", entry->commit);
    if (!has_moved)
        buffer_add_text(why, "; to compare them with this run's commit instead, run 'perfgate "
                             "accept' with --replace");
}

enum acceptance baseline_accept(struct baseline *baseline, const struct case_result *judged,
                                const struct run_origin *run, bool replace, struct buffer *why)
{
    const char *run_id = or_empty(run->run_id);
    if (judged->verdict == VERDICT_ERROR || judged->entry.error ||
        !json_is_object(judged->side.facts)) {
        buffer_add_text(why, "it was not measured in full; fix its error and run again");
        return ACCEPT_SKIPPED;
    }
    bool is_disturbed = was_disturbed(judged, why);
    bool replaces = replace && (!is_disturbed || needs_no_quiet(baseline, judged));
    struct baseline_entry *entry = entry_to_change(baseline, judged, replaces);
    if (holds_run(entry, run_id)) {
        buffer_set_length(why, 0);
        return ACCEPT_ALREADY_HELD;
    }
    size_t held = entry->runs.count;
    enum acceptance outcome = is_disturbed                    ? ACCEPT_DISTURBED
                              : held == 0                     ? ACCEPT_STARTED_ANEW
                              : disagrees(entry, judged, why) ? ACCEPT_DISAGREES
                                                              : ACCEPT_ADDED_RUN;
    bool takes_timings = outcome == ACCEPT_STARTED_ANEW || outcome == ACCEPT_ADDED_RUN;
    take_facts(entry, judged);
    spend_waivers(entry, judged, takes_timings);
    /* The fingerprint vouches for the stored values, so it changes only with them. For the same
     * bytes, any commit that surely has them will do. */
    bool moves = judged->side.workload.library_sha256 && has_same_fingerprint(entry, judged)
                     ? !entry->commit || run->uncommitted_changes == STATED_FALSE
                     : (takes_timings || held == 0) && judged->side.workload.fingerprint;
    if (moves)
        take_workload(entry, judged, run);
    if (is_disturbed && entry->commit && !entry->uncommitted_changes &&
        (moves || judged->entry.git.baseline))
        name_commit(why, entry, moves);
    /* Waiting does not change memory, but a run without timings must not push out one with. */
    if (takes_timings ||
        (is_disturbed && held < BASELINE_MOST_RUNS && has_same_fingerprint(entry, judged)))
        add_run(entry, judged, run_id, takes_timings);
    return outcome;
}
