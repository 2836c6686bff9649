#include "analyzers/gate/acceptance.h"

#include "analyzers/gate/baseline.h"
#include "analyzers/stats/figures.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

/* As for the warning of the check on threads. */
static const double DISTURBING_WAIT_SHARE = 0.2;

static bool was_disturbed(const json_t *result_case, struct buffer *why)
{
    double share = json_number(result_case, "disturbance");
    if (share <= DISTURBING_WAIT_SHARE)
        return false;
    buffer_printf(why,
                  "the run was disturbed: other work kept it waiting for a CPU %s of the time; run "
                  "again on a quiet machine, or compare with against:, which needs no quiet",
                  format_share(share).text);
    return true;
}

static bool has_same_fingerprint(const json_t *entry, const json_t *result_case)
{
    return json_text_is(entry, "fingerprint",
                        json_text(json_object_get(result_case, "workload"), "fingerprint"));
}

static bool figure_disagrees(enum figure_kind kind, const json_t *entry, const json_t *result_case,
                             struct buffer *why)
{
    const json_t *check =
        json_find(json_object_get(result_case, "checks"), "name", noisy_figures[kind].gate);
    const char *metric = figure_metric(kind, NULL);
    double value =
        json_number(json_object_get(json_object_get(result_case, "metrics"), metric), "median");
    series runs = figure_read_stored(entry, metric);
    double change = runs.count && value > 0 ? value / stats_median(runs.items, runs.count) - 1 : 0;
    /* Runs of one workload are stored to learn how far they drift. */
    double allowed = has_same_fingerprint(entry, result_case)
                         ? WIDEST_STORED_LIMIT
                         : figure_limit_for_stored(kind, NULL, &runs);
    free(runs.items);
    bool failed = (json_text_is(check, "status", "fail") || json_has(check, "waiver")) &&
                  json_is_true(json_at(check, "evidence.regressed")) &&
                  json_at(check, "evidence.baseline_runs");
    if (!failed && (!noisy_figures[kind].is_default || fabs(change) <= allowed))
        return false;
    buffer_printf(why,
                  "its %s is %s against the stored runs; to make that the new level, and drop "
                  "those runs, accept it with --replace",
                  noisy_figures[kind].gate, format_change(change).text);
    return true;
}

/* Runs at two levels would only blur each other. */
static bool disagrees(const json_t *entry, const json_t *result_case, struct buffer *why)
{
    if (json_at(result_case, "workload.library_sha256") && has_same_fingerprint(entry, result_case))
        return false;
    for (enum figure_kind kind = 0; kind < FIGURE_COUNT; kind++) {
        if (figure_disagrees(kind, entry, result_case, why))
            return true;
    }
    return false;
}

/* A run without a trace knows fewer facts, which does not unmake the others. */
static void take_facts(json_t *entry, const json_t *result_case)
{
    if (!has_same_fingerprint(entry, result_case) &&
        !json_at(result_case, "workload.untraced_because"))
        json_object_del(entry, "facts");
    json_object_update(json_member_object(entry, "facts"), json_object_get(result_case, "facts"));
}

/* The change that a waiver covered is now the baseline, so it must not cover another. */
static void spend_waivers(json_t *entry, const json_t *result_case, bool took_timings)
{
    const json_t *check;
    size_t i;
    json_array_foreach (json_object_get(result_case, "checks"), i, check) {
        if (!json_has(check, "waiver") ||
            (!took_timings && json_at(check, "evidence.baseline_runs")))
            continue;
        json_t *spent = json_append_object(json_member_array(entry, "spent_waivers"));
        json_set_text(spent, "check", json_text(check, "name"));
        json_copy_member(spent, json_object_get(check, "waiver"), "reason");
    }
}

static void add_run(json_t *entry, const json_t *result_case, const char *run_id, bool with_timings)
{
    json_t *runs = json_member_array(entry, "runs"), *run = json_append_object(runs), *metric;
    json_set_text(run, "run", run_id);
    const char *name;
    json_object_foreach (json_object_get(result_case, "metrics"), name, metric) {
        if (with_timings || strcmp(name, figure_metric(FIGURE_PEAK_MEMORY, NULL)) == 0)
            json_set_whole(run, name, json_number(metric, "median"));
    }
    while (json_array_size(runs) > BASELINE_MOST_RUNS)
        json_array_remove(runs, 0);
}

static json_t *entry_to_change(json_t *baseline, const json_t *result_case, bool replace)
{
    const char *id = json_text(result_case, "id");
    const json_t *environment = json_object_get(result_case, "environment");
    json_t *cases = json_object_get(baseline, "cases"),
           *entry = (json_t *)baseline_entry_for(baseline, id, environment);
    char *difference = baseline_difference(entry, environment);
    if (entry && difference && !replace) {
        entry = json_append_object(json_member_array(entry, "other_environments"));
    } else if (!entry || difference) {
        json_object_del(cases, id);
        entry = json_member_object(cases, id);
    }
    free(difference);
    json_copy_member(entry, result_case, "environment");
    return entry;
}

enum acceptance baseline_accept(json_t *baseline, const json_t *result_case, const char *run_id,
                                bool replace, struct buffer *why)
{
    if (json_text_is(result_case, "verdict", "error") || json_has(result_case, "error") ||
        !json_is_object(json_object_get(result_case, "facts"))) {
        buffer_add_text(why, "it was not measured in full; mend its error and run again");
        return ACCEPT_SKIPPED;
    }
    bool is_disturbed = was_disturbed(result_case, why);
    replace &= !is_disturbed;
    json_t *entry = entry_to_change(baseline, result_case, replace),
           *runs = json_member_array(entry, "runs");
    if (replace)
        json_array_clear(runs);
    if (json_find(runs, "run", run_id)) {
        buffer_set_length(why, 0);
        return ACCEPT_ALREADY_HELD;
    }
    size_t held = json_array_size(runs);
    enum acceptance outcome = is_disturbed                         ? ACCEPT_DISTURBED
                              : held == 0                          ? ACCEPT_STARTED_ANEW
                              : disagrees(entry, result_case, why) ? ACCEPT_DISAGREES
                                                                   : ACCEPT_ADDED_RUN;
    bool takes_timings = outcome == ACCEPT_STARTED_ANEW || outcome == ACCEPT_ADDED_RUN;
    take_facts(entry, result_case);
    spend_waivers(entry, result_case, takes_timings);
    /* The fingerprint vouches for the stored figures, so it changes only with them. */
    if (takes_timings || held == 0)
        json_copy_member(entry, json_object_get(result_case, "workload"), "fingerprint");
    /* Waiting does not change memory, but a run without timings must not push out one with. */
    if (takes_timings ||
        (is_disturbed && held < BASELINE_MOST_RUNS && has_same_fingerprint(entry, result_case)))
        add_run(entry, result_case, run_id, takes_timings);
    return outcome;
}
