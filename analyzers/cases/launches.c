#include "analyzers/cases/launches.h"

#include "analyzers/cases/damage.h"
#include "analyzers/cases/summaries.h"
#include "analyzers/stats/stats.h"

#include <stdlib.h>

typedef VECTOR(struct recording *) launch_list;

const char *launch_delegate(const struct recording *launch)
{
    const char *asked = launch->stated.workload.delegate;
    return asked ? asked : json_text(launch->delegation, "delegate");
}

bool launch_is_spoilt(const struct recording *launch)
{
    struct damage_report damage = damage_describe(&launch->trace);
    bool is_damaged = damage.casts_doubt;
    record_release(&damage_report_record, &damage);
    return is_damaged || launch->failure || launch->doubt ||
           json_flag(launch->delegation, "not_created");
}

static const char *model_of(const struct recording *launch)
{
    return or_empty(launch->stated.workload.model.name);
}

static bool share_options(const struct recording *one, const struct recording *other)
{
    return same_text(launch_delegate(one), launch_delegate(other)) &&
           one->stated.workload.threads == other->stated.workload.threads;
}

bool launches_share_settings(const struct recording *one, const struct recording *other)
{
    return same_text(model_of(one), model_of(other)) && share_options(one, other);
}

static bool share_pace(const struct recording *one, const struct recording *other)
{
    return same_text(json_text(one->environment, "pacing"),
                     json_text(other->environment, "pacing"));
}

/* A launch whose delegate took less must not hide among the others. */
static bool share_workload(const struct recording *one, const struct recording *other)
{
    return launches_share_settings(one, other) && share_pace(one, other) &&
           one->stated.workload.model.size_bytes.value ==
               other->stated.workload.model.size_bytes.value &&
           same_text(one->trace.process_name, other->trace.process_name) &&
           same_text(json_text(one->delegation, "coverage"),
                     json_text(other->delegation, "coverage")) &&
           json_number(one->delegation, "delegated_nodes") ==
               json_number(other->delegation, "delegated_nodes");
}

static const struct metric_summary *latency_of(const struct recording *launch)
{
    return side_summary(&launch->stated, &latency_metric);
}

static void state_metrics(recording_list *launches)
{
    for (size_t i = 0; i < launches->count; i++) {
        struct recording *launch = &launches->items[i];
        if (!recording_states_metrics(launch) && launch->trace.inferences.count > 0 &&
            !launch->trace.spans_whole_trace)
            summarise_inferences(&launch->stated, &launch->trace);
    }
}

static bool gives_only_mean(const struct recording *launch)
{
    return latency_of(launch) && latency_of(launch)->is_mean;
}

static void take_by_mean(struct recording *launch)
{
    if (!latency_of(launch) || !latency_of(launch)->mean.is_set)
        return;
    struct metric_summary *latency = side_summary_for(&launch->stated, &latency_metric);
    latency->median = latency->mean.value;
    latency->launches.count = 0;
    *vector_push(&latency->launches) = latency->median;
    latency->is_mean = true;
}

/* A profiler slows a launch, so the two kinds are never timed together. The commoner is. */
static launch_list timed_among(const launch_list *group)
{
    size_t traced = 0;
    bool by_mean = false;
    for (size_t i = 0; i < group->count; i++) {
        traced += latency_of(group->items[i])->traced;
        by_mean |= gives_only_mean(group->items[i]);
    }
    launch_list timed = {0};
    for (size_t i = 0; i < group->count; i++) {
        if (by_mean)
            take_by_mean(group->items[i]);
        if (latency_of(group->items[i])->traced == (2 * traced > group->count))
            *vector_push(&timed) = group->items[i];
    }
    return timed;
}

static struct side_result pool_metrics(const launch_list *timed)
{
    struct side_result pooled = {.launches = timed->count};
    for (size_t i = 0; i < timed->count; i++) {
        const struct side_result *stated = &timed->items[i]->stated;
        pooled.inferences += stated->inferences;
        for (size_t j = 0; j < stated->metrics.count; j++) {
            const struct metric_summary *own = &stated->metrics.items[j];
            struct metric_summary *all = side_summary_for(&pooled, own->metric);
            *vector_push(&all->launches) = own->median;
            all->is_mean = own->is_mean;
            all->traced = own->traced;
        }
    }
    for (size_t i = 0; i < pooled.metrics.count; i++) {
        struct metric_summary *all = &pooled.metrics.items[i];
        all->median =
            metric_round(all->metric, stats_median(all->launches.items, all->launches.count));
    }
    return pooled;
}

/* How much it shows of where operators ran, and of those that ran on the CPU. */
static size_t evidence_in(const struct recording *launch)
{
    const struct operator_summary *operators = &launch->trace.operators;
    size_t count =
        operators->present + json_object_size(json_object_get(launch->delegation, "refused"));
    for (size_t i = 0; i < operators->all.count; i++)
        count += operators->all.items[i].role == ROLE_OPERATOR;
    return count;
}

static struct recording *most_telling(const launch_list *group, double usual_ns)
{
    struct recording *best = group->items[0];
    size_t most = evidence_in(best);
    for (size_t i = 1; i < group->count; i++) {
        struct recording *launch = group->items[i];
        size_t evidence = evidence_in(launch);
        if (evidence > most ||
            (evidence == most && fabs(latency_of(launch)->median - usual_ns) <
                                     fabs(latency_of(best)->median - usual_ns))) {
            best = launch;
            most = evidence;
        }
    }
    return best;
}

/* The first takes the place of them all, and the others are left empty. */
static void pool_group(const launch_list *group)
{
    launch_list timed = timed_among(group);
    struct side_result pooled = pool_metrics(&timed);
    struct recording *telling = most_telling(group, side_value(&pooled, &latency_metric).value),
                     kept = *telling;
    *telling = (struct recording){0};
    record_copy(&workload_description_record, &kept.stated.workload, &pooled.workload);
    record_release(&side_result_record, &kept.stated);
    kept.stated = pooled;
    if (telling != group->items[0])
        set_text(&kept.source, group->items[0]->source);
    if (timed.count < group->count)
        recording_note(&kept,
                       "the times come from the %zu of %zu launches that ran with%s a profiler",
                       timed.count, group->count, latency_of(&kept)->traced ? "" : "out");
    for (size_t i = 0; i < group->count; i++)
        recording_release(group->items[i]);
    *group->items[0] = kept;
    free(timed.items);
}

/* `by_hand` if the user said that they are launches of one side. Else a file's name tells them
 * apart. */
static void pool(recording_list *launches, bool by_hand)
{
    bool *is_taken = xcalloc(launches->count, sizeof *is_taken);
    for (size_t i = 0; i < launches->count; i++)
        is_taken[i] = !latency_of(&launches->items[i]) || launch_is_spoilt(&launches->items[i]);
    size_t kept = 0;
    for (size_t i = 0; i < launches->count; i++) {
        struct recording *first = &launches->items[i];
        launch_list group = {0};
        for (size_t j = i, end = is_taken[i] ? 0 : launches->count; j < end; j++) {
            struct recording *other = &launches->items[j];
            if (is_taken[j] || !share_workload(first, other) ||
                !(by_hand || *model_of(first) || same_text(first->source, other->source)))
                continue;
            is_taken[j] = true;
            *vector_push(&group) = other;
        }
        if (group.count >= (by_hand ? 2 : LAUNCHES_FOR_A_VERDICT))
            pool_group(&group);
        free(group.items);
        if (first->delegation)
            launches->items[kept++] = *first;
    }
    launches->count = kept;
    free(is_taken);
}

void launches_pool(recording_list *new, recording_list *old)
{
    state_metrics(new);
    if (!old) {
        pool(new, false);
        return;
    }
    state_metrics(old);
    recording_list *sides[] = {new, old};
    bool by_mean = false;
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        for (size_t i = 0; i < sides[side]->count; i++)
            by_mean |= gives_only_mean(&sides[side]->items[i]);
    }
    for (size_t side = 0; by_mean && side < COUNT_OF(sides); side++) {
        for (size_t i = 0; i < sides[side]->count; i++)
            take_by_mean(&sides[side]->items[i]);
    }
    pool(new, old->count > 1);
    pool(old, true);
}

/* The usual advice is for launches that perfgate makes. */
void launches_ask_for_more(struct case_result *judged)
{
    for (size_t i = 0; i < judged->checks.count; i++) {
        struct check *check = &judged->checks.items[i];
        const struct comparison *found = check_comparison(check);
        if (!found->metric || !found->limit.is_set || check->status != STATUS_INCONCLUSIVE)
            continue;
        const struct metric_summary *new = side_summary(&judged->side, found->metric),
                                    *old = side_summary(judged->against, found->metric);
        if (judged->drift.is_set ||
            MIN(new->launches.count, (old ? old : new)->launches.count) < LAUNCHES_FOR_A_VERDICT)
            set_format(
                &check->next,
                old ? "record each version %d times or more: append each output to that version's "
                      "log with >>, or keep traces in two folders and run 'perfgate analyze new/ "
                      "--against old/'"
                    : "launch the benchmark %d times or more, and append each output to one file "
                      "with >>",
                LAUNCHES_FOR_A_VERDICT);
    }
}

void launches_number_namesake(struct case_entry *entry, json_t *counts)
{
    double count = json_number(counts, entry->id) + 1;
    json_set_whole(counts, entry->id, count);
    if (count > 1) {
        set_format(&entry->id, "%s#%.0f", entry->id, count);
        set_format(&entry->title, "%s #%.0f", entry->title, count);
    }
}

typedef bool likeness(const struct recording *one, const struct recording *other);

static bool share_model(const struct recording *one, const struct recording *other)
{
    return same_text(model_of(one), model_of(other));
}

/* Whether all the sound ones that are `alike` to the first, or all of them, are `the_same` too. */
static bool is_unambiguous(const recording_list *side, const struct recording *first,
                           likeness *alike, likeness *the_same)
{
    for (size_t i = 0; i < side->count; i++) {
        const struct recording *other = &side->items[i];
        if ((!alike || alike(first, other)) && !the_same(first, other) && !other->failure)
            return false;
    }
    return true;
}

/* The model or a setting may be the very thing that changed. 0 if they are no pair. */
static int closeness(const recording_list *new_side, const struct recording *new,
                     const recording_list *old_side, const struct recording *old)
{
    if (launches_share_settings(new, old))
        return 3 + share_pace(new, old);
    if (share_model(new, old) && is_unambiguous(new_side, new, share_model, share_options) &&
        is_unambiguous(old_side, old, share_model, share_options))
        return 2;
    if (share_options(new, old) && is_unambiguous(new_side, new, NULL, share_model) &&
        is_unambiguous(old_side, old, NULL, share_model))
        return 2;
    return is_unambiguous(old_side, old, NULL, launches_share_settings) &&
           (old_side->count == 1 || is_unambiguous(new_side, new, NULL, launches_share_settings));
}

size_t *launches_match(const recording_list *new, const recording_list *old)
{
    size_t *matches = xcalloc(new->count, sizeof *matches);
    bool *is_used = xcalloc(old->count, sizeof *is_used),
         *is_spoilt = xcalloc(old->count, sizeof *is_spoilt);
    for (size_t j = 0; j < old->count; j++)
        is_spoilt[j] = launch_is_spoilt(&old->items[j]);
    for (size_t i = 0; i < new->count; i++) {
        int best = 0;
        matches[i] = SIZE_MAX;
        for (size_t j = 0; j < old->count; j++) {
            int rank = 4 * closeness(new, &new->items[i], old, &old->items[j]);
            rank += rank > 0 ? 2 * is_spoilt[j] + !is_used[j] : 0;
            if (rank > best) {
                best = rank;
                matches[i] = j;
            }
        }
        if (best > 0 && !new->items[i].failure)
            is_used[matches[i]] = true;
    }
    free(is_used);
    free(is_spoilt);
    return matches;
}
