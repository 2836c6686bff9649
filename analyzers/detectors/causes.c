/*
 * A traced launch is one noisy sample, but the shares of its parts are steady. So each side's
 * shares are applied to its untraced latency. Each cause in turn claims its part of the change,
 * never more than is left, and the rest is called unexplained.
 */
#include "analyzers/detectors/causes.h"

#include "analyzers/detectors/breakdown.h"
#include "analyzers/stats/stats.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the change: a smaller part is no cause, and is not worth a line. */
static const double LEAST_SHARE = 0.04, NOTABLE_SHARE = 0.1, ALL_SHARE = 0.97;
/* Of an operator's own time, or of a side's clock and waiting: less is the noise of one launch. */
static const double BEYOND_NOISE = 0.15, NOTABLE_SLOWING = 0.05;
/* Faulting in and clearing fresh pages, as measured on a virtual x86-64 machine. */
static const double NS_FOR_A_FRESH_BYTE = 0.3;
enum { NAMED_OPERATORS = 5, KEPT_CHANGES = 60 };

struct split {
    const json_t *new, *old; /* the sides; the second may be NULL */
    const json_t *old_facts;
    double new_ns, old_ns, left_ns;
    json_t *changes; /* of the operators */
    json_t *causes;
};

static double total_ns(const struct split *split)
{
    return split->new_ns - split->old_ns;
}

static double number_at(const json_t *side, const char *path)
{
    return json_number_value(json_at(side, path));
}

/* NULL if it is too small to count, which the setters of JSON pass over. */
static json_t *claim(struct split *split, const char *kind, double wanted_ns)
{
    double claimed_ns = fmin(wanted_ns, split->left_ns);
    if (fabs(claimed_ns) < LEAST_SHARE * total_ns(split) && strcmp(kind, "delegate_fallback") != 0)
        return NULL;
    json_t *cause = json_append_object(split->causes);
    json_set_text(cause, "kind", kind);
    json_set_whole(cause, "change_ns", claimed_ns);
    split->left_ns -= claimed_ns;
    return cause;
}

static double fallback_share(const json_t *side, const char *name, const json_t **slowest)
{
    const json_t *operators = json_at(side, "findings.delegate_fallback.operators");
    double share = 0;
    for (size_t i = json_array_size(operators); i-- > 0;) {
        if (json_text_is(json_array_get(operators, i), "name", name)) {
            *slowest = json_array_get(operators, i);
            share += json_number(*slowest, "time_share");
        }
    }
    return share;
}

static bool is_new_fallback(const struct split *split, const char *name)
{
    const json_t *old_counts = json_object_get(split->old_facts, "fallback_operators");
    return old_counts && json_number(json_at(split->new, "facts.fallback_operators"), name) >
                             json_number(old_counts, name);
}

/* The matched operators' medians where there are any, since one preemption spoils a mean. */
static double fallback_cost_ns(const struct split *split, const char *name,
                               double new_share_of_type)
{
    const json_t *change, *ignored;
    double cost_ns = 0;
    size_t i;
    json_array_foreach (split->changes, i, change)
        cost_ns += json_text_is(change, "name", name) && json_text_is(change, "kind", "operator")
                       ? json_number(change, "new_ns") - json_number(change, "old_ns")
                       : 0;
    if (cost_ns != 0)
        return cost_ns;
    double new_ns = fallback_share(split->new, name, &ignored) * split->new_ns;
    return split->old ? new_ns - fallback_share(split->old, name, &ignored) * split->old_ns
                      : new_ns * new_share_of_type;
}

static void claim_fallbacks(struct split *split)
{
    const char *name;
    json_t *count;
    json_object_foreach (json_at(split->new, "facts.fallback_operators"), name, count) {
        if (!is_new_fallback(split, name))
            continue;
        const json_t *slowest = NULL;
        double more = json_number_value(count) -
                      json_number(json_object_get(split->old_facts, "fallback_operators"), name);
        fallback_share(split->new, name, &slowest);
        json_t *cause = claim(split, "delegate_fallback",
                              fallback_cost_ns(split, name, more / json_number_value(count)));
        json_set_format(cause, "message", "%.0f %s left the delegate", more, name);
        json_set_text(cause, "name", name);
        json_copy_member(cause, slowest, "node");
    }
}

/* A change of these moves every operator, so they come before any single one. */
static void claim_settings(struct split *split)
{
    const json_t *new = json_at(split->new, "findings.thread_oversubscription"),
                 *old = json_at(split->old, "findings.thread_oversubscription");
    const char *delegate = json_text(json_at(split->new, "findings.delegate_fallback"), "delegate"),
               *old_delegate =
                   json_text(json_at(split->old, "findings.delegate_fallback"), "delegate");
    if (*delegate && *old_delegate && strcmp(delegate, old_delegate) != 0)
        json_set_format(claim(split, "delegate_changed", split->left_ns), "message",
                        "the delegate is %s, and was %s", delegate, old_delegate);
    if (!new || !old)
        return;
    double wait = json_number(new, "own_wait_share"), old_wait = json_number(old, "own_wait_share");
    if (wait > old_wait + BEYOND_NOISE)
        json_set_format(claim(split, "cpu_wait", wait * split->new_ns - old_wait * split->old_ns),
                        "message", "its threads wait for a CPU %s of the time, up from %s",
                        format_share(wait).text, format_share(old_wait).text);
    double threads = json_number(new, "busy_threads"),
           old_threads = json_number(old, "busy_threads");
    if (threads < old_threads && threads < json_number(new, "usable_cpus"))
        json_set_format(
            claim(split, "fewer_threads", split->old_ns * (old_threads / fmax(threads, 1) - 1)),
            "message", "%.0f thread%s did the work of %.0f", threads, plural_of(threads),
            old_threads);
}

static void claim_unmatched(struct split *split, const char *state, const char *kind)
{
    const json_t *change, *largest = NULL;
    double sum_ns = 0;
    size_t i, count = 0, alike = 0;
    json_array_foreach (split->changes, i, change) {
        if (!json_text_is(change, "state", state) ||
            is_new_fallback(split, json_text(change, "name")))
            continue;
        count++;
        sum_ns += json_number(change, "change_ns");
        largest = fabs(json_number(change, "change_ns")) >= fabs(json_number(largest, "change_ns"))
                      ? change
                      : largest;
    }
    json_array_foreach (split->changes, i, change)
        alike += json_text_is(change, "state", state) &&
                 json_text_is(change, "name", json_text(largest, "name"));
    json_t *cause = claim(split, kind, sum_ns);
    if (alike == count)
        json_set_format(cause, "message", "%zu %s %s %s", count, json_text(largest, "name"),
                        count == 1 ? "was" : "were", state);
    else
        json_set_format(cause, "message", "%zu operators were %s, of which %s is the slowest",
                        count, state, json_text(largest, "name"));
    json_copy_member(cause, largest, "name");
    json_copy_member(cause, largest, "node");
}

/* How much the operators slowed all alike, which is then no fault of any one. */
static double common_slowing(const struct split *split)
{
    series ratios = {0};
    const json_t *change;
    size_t i;
    json_array_foreach (split->changes, i, change) {
        if (json_text_is(change, "state", "same") &&
            json_number(change, "old_ns") * (double)json_array_size(split->changes) >
                split->old_ns / 10)
            *vector_push(&ratios) = json_number(change, "new_ns") / json_number(change, "old_ns");
    }
    /* Below the middle, so that of two operators the unchanged one decides. */
    double common = ratios.count > 2    ? stats_quantile(ratios.items, ratios.count, 0.4)
                    : ratios.count == 2 ? fmin(ratios.items[0], ratios.items[1])
                                        : 1;
    free(ratios.items);
    return fmax(common, 1);
}

static json_t *slower_operators(const struct split *split)
{
    double common = common_slowing(split);
    json_t *slower = json_array(), *change;
    size_t i;
    json_array_foreach (split->changes, i, change) {
        double expected_ns = common * json_number(change, "old_ns"),
               excess_ns = json_number(change, "new_ns") - expected_ns;
        if (!json_text_is(change, "state", "same") || excess_ns <= BEYOND_NOISE * expected_ns ||
            is_new_fallback(split, json_text(change, "name")))
            continue;
        json_t *entry = json_copy(change);
        json_set_real(entry, "excess_ns", excess_ns);
        json_array_append_new(slower, entry);
    }
    json_sort_descending(slower, "excess_ns");
    return slower;
}

static void claim_slower_operators(struct split *split)
{
    json_t *slower = slower_operators(split), *entry;
    double rest_ns = 0;
    size_t i, rest = 0;
    json_array_foreach (slower, i, entry) {
        json_t *cause = i < NAMED_OPERATORS
                            ? claim(split, "operator_slower", json_number(entry, "excess_ns"))
                            : NULL;
        rest += !cause;
        rest_ns += cause ? 0 : json_number(entry, "excess_ns");
        char *node = json_has(entry, "node") ? xprintf(" (node %.0f)", json_number(entry, "node"))
                                             : xstrdup("");
        json_set_format(cause, "message", "%s%s takes %s, up from %s%s", json_text(entry, "name"),
                        node, format_duration(json_number(entry, "new_ns")).text,
                        format_duration(json_number(entry, "old_ns")).text,
                        json_flag(entry, "reshaped") ? ", and has other shapes" : "");
        json_copy_member(cause, entry, "name");
        json_copy_member(cause, entry, "node");
        free(node);
    }
    if (rest > 1)
        json_set_format(claim(split, "operator_slower", rest_ns), "message",
                        "%zu %soperators each take longer", rest, rest < i ? "more " : "");
    json_decref(slower);
}

static void claim_cores(struct split *split)
{
    const json_t *new = json_at(split->new, "findings.thread_oversubscription"),
                 *old = json_at(split->old, "findings.thread_oversubscription");
    double khz = json_number(new, "clock_khz"), old_khz = json_number(old, "clock_khz");
    double slow = json_number(new, "slow_core_share"),
           old_slow = json_number(old, "slow_core_share");
    if (old && slow > old_slow + BEYOND_NOISE)
        json_set_format(claim(split, "slow_cores", (slow - old_slow) * split->new_ns), "message",
                        "it ran on slow cores %s of the time, up from %s", format_share(slow).text,
                        format_share(old_slow).text);
    else if (khz > 0 && khz < old_khz * (1 - NOTABLE_SLOWING))
        json_set_format(claim(split, "slow_cores", (1 - khz / old_khz) * split->new_ns), "message",
                        "its cores ran at %.2f GHz, down from %.2f", khz / 1e6, old_khz / 1e6);
}

/* Where a launch is one inference, all of its memory is fresh each time. */
static void claim_memory(struct split *split)
{
    const char *path = number_at(split->new, "inferences") == number_at(split->new, "launches")
                           ? "metrics.peak_memory_bytes.median"
                           : "findings.allocation_spike.usual_rise_bytes";
    double more_bytes = number_at(split->new, path) - number_at(split->old, path);
    if (more_bytes > (double)MIB && json_at(split->old, path))
        json_set_format(claim(split, "allocation", more_bytes * NS_FOR_A_FRESH_BYTE), "message",
                        "each inference takes %s more fresh memory, at an estimated %g ns a byte",
                        format_size(more_bytes).text, NS_FOR_A_FRESH_BYTE);
}

static void claim_rest(struct split *split)
{
    const char *message = json_array_size(split->causes) > 0 ? "the traces do not explain the rest"
                          : split->changes ? "no operator stands out: all take longer alike"
                          : json_has(split->old, "tracing") ? "the traces do not explain it"
                          : split->old
                              ? "there are no two traces to explain it"
                              : "a baseline keeps no trace to explain it; compare with against:";
    json_set_text(claim(split, "unexplained", split->left_ns), "message", message);
}

static void say_causes(struct judgement *judgement, const struct split *split)
{
    const json_t *cause;
    size_t i;
    json_array_foreach (split->causes, i, cause) {
        double part_ns = json_number(cause, "change_ns");
        if (fabs(part_ns / total_ns(split) - 1) <= 1 - ALL_SHARE)
            judgement_because(judgement, "%s; this is all of the %s", json_text(cause, "message"),
                              format_duration(total_ns(split)).text);
        else if (part_ns >= NOTABLE_SHARE * total_ns(split))
            judgement_because(judgement, "%s; this is %s %s %s", json_text(cause, "message"),
                              format_duration(part_ns).text,
                              part_ns > total_ns(split) ? "for a net" : "of the",
                              format_duration(total_ns(split)).text);
        else if (part_ns <= -NOTABLE_SHARE * total_ns(split))
            judgement_because(judgement, "%s; this saves %s", json_text(cause, "message"),
                              format_duration(-part_ns).text);
    }
}

static json_t *operator_changes(const struct split *split)
{
    const json_t *new = json_object_get(split->new, "breakdown"),
                 *old = json_object_get(split->old, "breakdown");
    json_t *changes = old && new ? breakdown_changes(new, split->new_ns, old, split->old_ns) : NULL,
           *change;
    size_t i;
    json_array_foreach (changes, i, change)
        json_set_whole(change, "change_ns",
                       json_number(change, "new_ns") - json_number(change, "old_ns"));
    return changes;
}

/* Takes over the changes. */
static void keep_largest(json_t *evidence, json_t *changes)
{
    json_sort_descending(changes, "change_ns");
    /* Sorted, the largest in size lie at the two ends. */
    size_t count = json_array_size(changes), head = 0, tail = count;
    for (size_t kept = 0; kept < MIN(count, KEPT_CHANGES); kept++) {
        if (fabs(json_number(json_array_get(changes, head), "change_ns")) >=
            fabs(json_number(json_array_get(changes, tail - 1), "change_ns")))
            head++;
        else
            tail--;
    }
    json_t *largest = json_member_array(evidence, "operator_changes");
    for (size_t i = 0; i < count; i++) {
        if (i < head || i >= tail)
            json_array_append(largest, json_array_get(changes, i));
    }
    json_decref(changes);
}

void causes_explain(struct judgement *judgement)
{
    struct split split = {.new = judgement->new_side,
                          .old = judgement->old_side,
                          .old_facts = judgement->old_facts,
                          .new_ns = json_number(judgement->evidence, "new_ns"),
                          .old_ns = json_number(judgement->evidence, "old_ns"),
                          .causes = json_member_array(judgement->evidence, "causes")};
    split.left_ns = total_ns(&split);
    split.changes = split.old_ns > 0 ? operator_changes(&split) : NULL;
    /* One trace of each side gives no interval, but still shows where their difference lies. */
    bool is_between_traces =
        json_array_size(split.changes) > 0 && !judgement->pairs &&
        !json_has(judgement->evidence, "change_low") &&
        json_number(judgement->evidence, "change") > json_number(judgement->evidence, "limit");
    if ((json_number(judgement->evidence, "change_low") > 0 || is_between_traces) &&
        split.left_ns > 0) {
        claim_fallbacks(&split);
        claim_settings(&split);
        if (split.left_ns > LEAST_SHARE * total_ns(&split)) {
            claim_unmatched(&split, "removed", "operators_removed");
            claim_unmatched(&split, "added", "operators_added");
        }
        claim_slower_operators(&split);
        claim_cores(&split);
        claim_memory(&split);
        claim_rest(&split);
        json_sort_descending(split.causes, "change_ns");
    }
    if (judgement->status == STATUS_FAIL || judgement->status == STATUS_WARN || is_between_traces)
        say_causes(judgement, &split);
    if (split.changes)
        keep_largest(judgement->evidence, split.changes);
}
