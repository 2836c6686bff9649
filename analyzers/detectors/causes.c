/*
 * A traced launch is one noisy sample, but the shares of its parts are steady. So each side's
 * shares are applied to its untraced latency. Each cause in turn claims its part of the change,
 * never more than is left, and the rest is called unexplained.
 */
#include "analyzers/detectors/causes.h"

#include "analyzers/detectors/fallback_facts.h"
#include "analyzers/detectors/ranking.h"
#include "analyzers/stats/stats.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

/* Of the change: a smaller part is no cause, and is not worth a line. */
static const double LEAST_SHARE = 0.04, NOTABLE_SHARE = 0.1, ALL_SHARE = 0.97;
/* Of an operator's own time, or of a side's clock and waiting: less is the noise of one launch. */
static const double BEYOND_NOISE = 0.15, NOTABLE_SLOWING = 0.05;
/* Faulting in and clearing fresh pages, as measured on a virtual x86-64 machine. */
static const double NS_FOR_A_FRESH_BYTE = 0.3;
enum { NAMED_OPERATORS = 5, KEPT_CHANGES = 60 };

struct split {
    const struct observed_side *new, *old;       /* the second may be NULL */
    const json_t *new_fallbacks, *old_fallbacks; /* {type: count}, or NULL */
    double new_ns, old_ns, left_ns;
    operator_change_list changes; /* empty unless both sides have a breakdown */
    cause_list *causes;
};

static double total_ns(const struct split *split)
{
    return split->new_ns - split->old_ns;
}

/* NULL if the part is too small to count. The cause holds until the next claim. */
PRINTF_LIKE(4)
static struct cause *claim(struct split *split, enum cause_kind kind, double wanted_ns,
                           const char *format, ...)
{
    double claimed_ns = fmin(wanted_ns, split->left_ns);
    if (fabs(claimed_ns) < LEAST_SHARE * total_ns(split) && kind != CAUSE_DELEGATE_FALLBACK)
        return NULL;
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    struct cause *cause = vector_push(split->causes);
    cause->kind = kind;
    cause->change_ns = round(claimed_ns);
    set_text(&cause->message, buffer_text(&message));
    buffer_release(&message);
    split->left_ns -= claimed_ns;
    return cause;
}

/* The cause may be NULL. */
static void blame_operator(struct cause *cause, const char *name, struct optional node)
{
    if (!cause)
        return;
    set_text(&cause->name, name);
    cause->node = node;
}

static const struct fallback_finding *placement_in(const struct observed_side *side)
{
    static const struct fallback_finding none;
    const struct fallback_finding *finding =
        observed_finding(side, fallback_detector.name)->fallback;
    return finding ? finding : &none;
}

static const struct thread_finding *threads_in(const struct observed_side *side)
{
    return observed_finding(side, threads_detector.name)->threads;
}

static double fallback_share(const struct observed_side *side, const char *type)
{
    const fallback_operator_list *operators = &placement_in(side)->operators;
    double share = 0;
    for (size_t i = operators->count; i-- > 0;)
        share +=
            same_text(operators->items[i].name, type) ? operators->items[i].time_share.value : 0;
    return share;
}

/* How many more of that type run off the delegate; 0 if the old side does not say. */
static double added_fallbacks(const struct split *split, const char *type)
{
    if (!split->old_fallbacks)
        return 0;
    return fmax(json_number(split->new_fallbacks, type) - json_number(split->old_fallbacks, type),
                0);
}

/* The matched operators' medians where there are any, since one preemption spoils a mean. */
static double fallback_cost_ns(const struct split *split, const char *type,
                               double new_share_of_type)
{
    double cost_ns = 0;
    for (size_t i = 0; i < split->changes.count; i++) {
        const struct operator_change *change = &split->changes.items[i];
        if (change->kind == KIND_OPERATOR && same_text(change->name, type))
            cost_ns += change->change_ns;
    }
    if (cost_ns != 0)
        return cost_ns;
    double new_ns = fallback_share(split->new, type) * split->new_ns;
    return split->old ? new_ns - fallback_share(split->old, type) * split->old_ns
                      : new_ns * new_share_of_type;
}

static void claim_fallbacks(struct split *split)
{
    const char *type;
    json_t *count;
    json_object_foreach ((json_t *)split->new_fallbacks, type, count) {
        double more = added_fallbacks(split, type);
        if (more == 0)
            continue;
        const struct fallback_operator *slowest =
            fallback_operator_named(placement_in(split->new), type);
        struct cause *cause = claim(split, CAUSE_DELEGATE_FALLBACK,
                                    fallback_cost_ns(split, type, more / json_number_value(count)),
                                    "%.0f %s left the delegate", more, type);
        blame_operator(cause, type, slowest ? slowest->node : (struct optional){0});
    }
}

/* A change of these moves every operator, so they come before any single one. */
static void claim_settings(struct split *split)
{
    const char *delegate = or_empty(placement_in(split->new)->delegate),
               *old_delegate = or_empty(placement_in(split->old)->delegate);
    if (*delegate && *old_delegate && !same_text(delegate, old_delegate))
        claim(split, CAUSE_DELEGATE_CHANGED, split->left_ns, "the delegate is %s, and was %s",
              delegate, old_delegate);
    const struct thread_finding *new = threads_in(split->new), *old = threads_in(split->old);
    if (!new || !old)
        return;
    double wait = new->own_wait_share, old_wait = old->own_wait_share;
    if (wait > old_wait + BEYOND_NOISE)
        claim(split, CAUSE_CPU_WAIT, wait * split->new_ns - old_wait * split->old_ns,
              "its threads wait for a CPU %s of the time, up from %s", format_share(wait).text,
              format_share(old_wait).text);
    double threads = new->busy_threads, old_threads = old->busy_threads;
    if (threads < old_threads && threads < new->usable_cpus)
        claim(split, CAUSE_FEWER_THREADS, split->old_ns * (old_threads / fmax(threads, 1) - 1),
              "%.0f thread%s did the work of %.0f", threads, plural_of(threads), old_threads);
}

/* The state is OPERATOR_ADDED or OPERATOR_REMOVED. */
static void claim_unmatched(struct split *split, enum operator_state state)
{
    const struct operator_change *largest = NULL;
    double sum_ns = 0;
    size_t count = 0, alike = 0;
    for (size_t i = 0; i < split->changes.count; i++) {
        const struct operator_change *change = &split->changes.items[i];
        if (change->state != state || added_fallbacks(split, change->name) > 0)
            continue;
        count++;
        sum_ns += change->change_ns;
        if (!largest || fabs(change->change_ns) >= fabs(largest->change_ns))
            largest = change;
    }
    if (!largest)
        return;
    for (size_t i = 0; i < split->changes.count; i++)
        alike += split->changes.items[i].state == state &&
                 same_text(split->changes.items[i].name, largest->name);
    enum cause_kind kind =
        state == OPERATOR_ADDED ? CAUSE_OPERATORS_ADDED : CAUSE_OPERATORS_REMOVED;
    const char *verb = state == OPERATOR_ADDED ? "added" : "removed";
    struct cause *cause =
        alike == count
            ? claim(split, kind, sum_ns, "%zu %s %s %s", count, largest->name,
                    count == 1 ? "was" : "were", verb)
            : claim(split, kind, sum_ns, "%zu operators were %s, of which %s is the slowest", count,
                    verb, largest->name);
    blame_operator(cause, largest->name, largest->node);
}

/* How much the operators slowed all alike, which is then no fault of any one. */
static double common_slowing(const struct split *split)
{
    series ratios = {0};
    for (size_t i = 0; i < split->changes.count; i++) {
        const struct operator_change *change = &split->changes.items[i];
        if (change->state == OPERATOR_SAME &&
            change->old_ns * (double)split->changes.count > split->old_ns / 10)
            *vector_push(&ratios) = change->new_ns / change->old_ns;
    }
    /* Below the middle, so that of two operators the unchanged one decides. */
    double common = ratios.count > 2    ? stats_quantile(ratios.items, ratios.count, 0.4)
                    : ratios.count == 2 ? fmin(ratios.items[0], ratios.items[1])
                                        : 1;
    free(ratios.items);
    return fmax(common, 1);
}

struct slower_operator {
    const struct operator_change *change;
    double excess_ns; /* beyond the common slowing */
};

typedef VECTOR(struct slower_operator) slower_operator_list;

static slower_operator_list slower_operators(const struct split *split)
{
    double common = common_slowing(split);
    slower_operator_list slower = {0};
    for (size_t i = 0; i < split->changes.count; i++) {
        const struct operator_change *change = &split->changes.items[i];
        double expected_ns = common * change->old_ns, excess_ns = change->new_ns - expected_ns;
        if (change->state == OPERATOR_SAME && excess_ns > BEYOND_NOISE * expected_ns &&
            added_fallbacks(split, change->name) == 0)
            *vector_push(&slower) = (struct slower_operator){change, excess_ns};
    }
    RANK_BY(&slower, struct slower_operator, excess_ns);
    return slower;
}

static bool claim_slower_operator(struct split *split, struct slower_operator slower)
{
    const struct operator_change *change = slower.change;
    char *node = change->node.is_set ? xprintf(" (node %.0f)", change->node.value) : NULL;
    struct cause *cause = claim(
        split, CAUSE_OPERATOR_SLOWER, slower.excess_ns, "%s%s takes %s, up from %s%s", change->name,
        or_empty(node), format_duration(change->new_ns).text, format_duration(change->old_ns).text,
        change->reshaped ? ", and has other shapes" : "");
    blame_operator(cause, change->name, change->node);
    free(node);
    return cause != NULL;
}

static void claim_slower_operators(struct split *split)
{
    slower_operator_list slower = slower_operators(split);
    double rest_ns = 0;
    size_t rest = 0;
    for (size_t i = 0; i < slower.count; i++) {
        if (i < NAMED_OPERATORS && claim_slower_operator(split, slower.items[i]))
            continue;
        rest++;
        rest_ns += slower.items[i].excess_ns;
    }
    if (rest > 1)
        claim(split, CAUSE_OPERATOR_SLOWER, rest_ns, "%zu %soperators each take longer", rest,
              rest < slower.count ? "more " : "");
    free(slower.items);
}

static void claim_cores(struct split *split)
{
    const struct thread_finding *new = threads_in(split->new), *old = threads_in(split->old);
    if (!new || !old)
        return;
    double khz = new->clock_khz, old_khz = old->clock_khz;
    double slow = new->slow_core_share.value, old_slow = old->slow_core_share.value;
    if (slow > old_slow + BEYOND_NOISE)
        claim(split, CAUSE_SLOW_CORES, (slow - old_slow) * split->new_ns,
              "it ran on slow cores %s of the time, up from %s", format_share(slow).text,
              format_share(old_slow).text);
    else if (khz > 0 && khz < old_khz * (1 - NOTABLE_SLOWING))
        claim(split, CAUSE_SLOW_CORES, (1 - khz / old_khz) * split->new_ns,
              "its cores ran at %.2f GHz, down from %.2f", khz / 1e6, old_khz / 1e6);
}

/* Where a launch is one inference, all of its memory is fresh each time. */
static struct optional fresh_bytes(const struct observed_side *side, bool is_one_inference)
{
    if (is_one_inference)
        return side_value(side ? &side->result : NULL, &peak_memory_metric);
    const struct allocation_finding *finding =
        observed_finding(side, allocation_detector.name)->allocation;
    return finding ? finding->usual_rise_bytes : (struct optional){0};
}

static void claim_memory(struct split *split)
{
    bool is_one_inference = split->new->result.inferences == split->new->result.launches;
    struct optional old_bytes = fresh_bytes(split->old, is_one_inference);
    double more_bytes = fresh_bytes(split->new, is_one_inference).value - old_bytes.value;
    if (old_bytes.is_set && more_bytes > (double)MIB)
        claim(split, CAUSE_ALLOCATION, more_bytes * NS_FOR_A_FRESH_BYTE,
              "each inference takes %s more fresh memory, at an estimated %g ns a byte",
              format_size(more_bytes).text, NS_FOR_A_FRESH_BYTE);
}

static const char *why_unexplained(const struct split *split)
{
    if (split->causes->count > 0)
        return "the traces do not explain the rest";
    if (split->changes.count > 0)
        return "no operator stands out: all take longer alike";
    if (!split->old)
        return "a baseline keeps no trace to explain it; compare with against:";
    return split->old->result.tracing ? "the traces do not explain it"
                                      : "there are no two traces to explain it";
}

static void claim_all(struct split *split)
{
    claim_fallbacks(split);
    claim_settings(split);
    if (split->left_ns > LEAST_SHARE * total_ns(split)) {
        claim_unmatched(split, OPERATOR_REMOVED);
        claim_unmatched(split, OPERATOR_ADDED);
    }
    claim_slower_operators(split);
    claim_cores(split);
    claim_memory(split);
    claim(split, CAUSE_UNEXPLAINED, split->left_ns, "%s", why_unexplained(split));
    RANK_BY(split->causes, struct cause, change_ns);
}

static void say_causes(struct judgement *judgement, const struct split *split)
{
    for (size_t i = 0; i < split->causes->count; i++) {
        const struct cause *cause = &split->causes->items[i];
        double part_ns = cause->change_ns;
        if (fabs(part_ns / total_ns(split) - 1) <= 1 - ALL_SHARE)
            judgement_because(judgement, "%s; this is all of the %s", cause->message,
                              format_duration(total_ns(split)).text);
        else if (part_ns >= NOTABLE_SHARE * total_ns(split))
            judgement_because(judgement, "%s; this is %s %s %s", cause->message,
                              format_duration(part_ns).text,
                              part_ns > total_ns(split) ? "for a net" : "of the",
                              format_duration(total_ns(split)).text);
        else if (part_ns <= -NOTABLE_SHARE * total_ns(split))
            judgement_because(judgement, "%s; this saves %s", cause->message,
                              format_duration(-part_ns).text);
    }
}

/* Moves the largest in either direction to `kept`, and releases the others. */
static void keep_largest(operator_change_list *changes, operator_change_list *kept)
{
    RANK_BY(changes, struct operator_change, change_ns);
    /* Sorted, the largest in size lie at the two ends. */
    size_t head = 0, tail = changes->count;
    for (size_t i = 0; i < MIN(changes->count, KEPT_CHANGES); i++) {
        if (fabs(changes->items[head].change_ns) >= fabs(changes->items[tail - 1].change_ns))
            head++;
        else
            tail--;
    }
    for (size_t i = 0; i < changes->count; i++) {
        if (i < head || i >= tail)
            *vector_push(kept) = changes->items[i];
        else
            record_release(&operator_change_record, &changes->items[i]);
    }
    free(changes->items);
}

void causes_explain(struct judgement *judgement)
{
    struct comparison *comparison = finding_comparison(&judgement->evidence);
    const struct observed_side *new = judgement->new_side, *old = judgement->old_side;
    struct split split = {.new = new,
                          .old = old,
                          .new_fallbacks = fallback_facts_of(new->result.facts).by_type,
                          .old_fallbacks = fallback_facts_of(judgement->old_facts).by_type,
                          .new_ns = round(comparison->new.value),
                          .old_ns = round(comparison->old.value),
                          .causes = &comparison->causes};
    split.left_ns = total_ns(&split);
    if (split.old_ns > 0 && old && old->breakdown.parts.count > 0 && new->breakdown.parts.count > 0)
        split.changes =
            breakdown_changes(&new->breakdown, split.new_ns, &old->breakdown, split.old_ns);
    /* One trace of each side gives no interval, but still shows where their difference lies. */
    bool is_between_traces = split.changes.count > 0 && !judgement->pairs &&
                             !comparison->change_low.is_set &&
                             comparison->change.value > comparison->limit.value;
    if ((comparison->change_low.value > 0 || is_between_traces) && split.left_ns > 0)
        claim_all(&split);
    if (judgement->status == STATUS_FAIL || judgement->status == STATUS_WARN || is_between_traces)
        say_causes(judgement, &split);
    keep_largest(&split.changes, judgement->operator_changes);
}
