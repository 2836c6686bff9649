/*
 * A traced launch is one noisy sample, but the shares of its parts are steady. So each side's
 * shares are applied to its untraced latency. Each cause in turn claims its part of the change,
 * never more than is left, and the rest is called unexplained.
 */
#include "analyzers/detectors/breakdown.h"
#include "analyzers/detectors/causes_language.h"
#include "analyzers/detectors/fallback_parts.h"
#include "analyzers/detectors/metric_parts.h"
#include "analyzers/detectors/ranking.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

/* Of the change. */
static const double ALL_SHARE = 0.97;
/* Of a side's clock and waiting: less is the noise of one launch. */
static const double BEYOND_NOISE = 0.15, NOTABLE_SLOWING = 0.05;

/* The cause may be NULL. */
static void blame_operator(struct cause *cause, const char *name, const char *label,
                           struct optional node)
{
    if (!cause)
        return;
    set_text(&cause->name, name);
    set_text(&cause->label, label);
    cause->node = node;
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

/* How many more of that type run off the delegate; 0 unless both sides say. */
static double added_fallbacks(const struct split *split, const char *type)
{
    if (!split->old_fallbacks || !split->new_fallbacks)
        return 0;
    return json_number(split->new_fallbacks, type) - json_number(split->old_fallbacks, type);
}

static const struct breakdown_part *part_of(const struct operator_match *match)
{
    return match->new ? match->new : match->old;
}

static bool is_on_cpu(const struct breakdown_part *part)
{
    return part && part->kind == KIND_OPERATOR;
}

/* From the matched operators where there are any, which it then explains. */
static double take_fallback_cost_ns(struct split *split, const char *type)
{
    double cost_ns = 0;
    for (size_t i = 0; i < split->matches.count; i++) {
        struct operator_match *match = &split->matches.items[i];
        if ((is_on_cpu(match->new) || is_on_cpu(match->old)) &&
            same_text(part_of(match)->name, type)) {
            cost_ns += match->new_ns - match->old_ns;
            match->is_explained = true;
        }
    }
    if (cost_ns != 0)
        return cost_ns;
    double new_ns = fallback_share(split->new, type) * split->new_ns;
    return split->old ? new_ns - fallback_share(split->old, type) * split->old_ns
                      : new_ns * added_fallbacks(split, type) /
                            fmax(json_number(split->new_fallbacks, type), 1);
}

static void claim_fallbacks(struct split *split)
{
    bool is_slower = split_total_ns(split) > 0;
    const char *type;
    json_t *count;
    json_object_foreach ((json_t *)(is_slower ? split->new_fallbacks : split->old_fallbacks), type,
                         count) {
        double nodes = split_along(split, added_fallbacks(split, type));
        if (nodes <= 0 || (!is_slower && !split->old))
            continue;
        const struct fallback_operator *slowest =
            is_slower ? fallback_operator_named(placement_in(split->new), type) : NULL;
        struct cause *cause =
            split_claim(split, CAUSE_DELEGATE_FALLBACK, take_fallback_cost_ns(split, type),
                        "%.0f %s %s operator%s back to the CPU", nodes,
                        is_slower ? "more" : "fewer", type, nodes == 1 ? " falls" : "s fall");
        blame_operator(cause, type, slowest ? slowest->label : NULL,
                       slowest ? slowest->node : (struct optional){0});
    }
}

/* A change of these moves every operator, so they come before any single one. */
static void claim_settings(struct split *split)
{
    const char *delegate = or_empty(placement_in(split->new)->delegate),
               *old_delegate = or_empty(placement_in(split->old)->delegate);
    if (*delegate && *old_delegate && !same_text(delegate, old_delegate))
        split_claim(split, CAUSE_DELEGATE_CHANGED, split->left_ns,
                    "the delegate changed from %s to %s", old_delegate, delegate);
    const struct thread_finding *new = threads_in(split->new), *old = threads_in(split->old);
    if (!new || !old)
        return;
    double wait = new->own_wait_share, old_wait = old->own_wait_share;
    if (split_along(split, wait - old_wait) > BEYOND_NOISE)
        split_claim(split, CAUSE_CPU_WAIT, wait * split->new_ns - old_wait * split->old_ns,
                    "the threads wait for a CPU %s of the time, %s from %s",
                    format_share(wait).text, up_or_down(wait, old_wait),
                    format_share(old_wait).text);
    double threads = new->busy_threads, old_threads = old->busy_threads;
    if (split_along(split, old_threads - threads) > 0 &&
        fmin(threads, old_threads) < new->usable_cpus)
        split_claim(split, CAUSE_FEWER_THREADS,
                    split->old_ns * (old_threads / fmax(threads, 1) - 1),
                    "the work runs on %.0f thread%s, %s from %.0f", threads, plural_of(threads),
                    up_or_down(threads, old_threads), old_threads);
}

static bool is_unmatched(const struct operator_match *match, bool added)
{
    return !match->is_explained && !(added ? match->old : match->new);
}

static void claim_unmatched(struct split *split, bool added)
{
    const struct operator_match *largest = NULL;
    double sum_ns = 0;
    size_t count = 0, alike = 0;
    for (size_t i = 0; i < split->matches.count; i++) {
        const struct operator_match *match = &split->matches.items[i];
        if (!is_unmatched(match, added))
            continue;
        count++;
        sum_ns += match->new_ns - match->old_ns;
        if (!largest || match->new_ns + match->old_ns >= largest->new_ns + largest->old_ns)
            largest = match;
    }
    if (!largest)
        return;
    const struct breakdown_part *part = part_of(largest);
    for (size_t i = 0; i < split->matches.count; i++)
        alike += is_unmatched(&split->matches.items[i], added) &&
                 same_text(part_of(&split->matches.items[i])->name, part->name);
    enum cause_kind kind = added ? CAUSE_OPERATORS_ADDED : CAUSE_OPERATORS_REMOVED;
    const char *verb = added ? "added" : "removed";
    /* The number of a node that is gone would point at another. */
    struct optional node = added ? optional_node(part->node) : (struct optional){0};
    struct buffer title = {0};
    operator_add_title(&title, part->name, part->label, node);
    struct cause *cause =
        count == 1 ? split_claim(split, kind, sum_ns, "%s was %s", title.data, verb)
        : alike == count
            ? split_claim(split, kind, sum_ns, "%zu %s operators were %s", count, part->name, verb)
            : split_claim(split, kind, sum_ns, "%zu operators were %s (the slowest: %s)", count,
                          verb, title.data);
    blame_operator(cause, part->name, part->label, node);
    buffer_release(&title);
}

static void claim_standout(struct split *split, const struct standout *standout)
{
    const struct breakdown_part *part = standout->first->new;
    struct buffer words = {0};
    split_describe(split, standout, &words);
    struct cause *cause =
        split_claim(split, standout->part_ns > 0 ? CAUSE_OPERATOR_SLOWER : CAUSE_OPERATOR_FASTER,
                    standout->part_ns, "%s", words.data);
    bool is_one = standout->nodes == 1;
    if (standout->scope != OF_A_LAYER)
        blame_operator(cause, part->name, is_one ? part->label : NULL,
                       optional_node(is_one ? part->node : NO_NODE));
    if (cause && standout->scope == OF_A_KIND)
        set_format(&cause->label, "%.*s", SPAN_ARGS(breakdown_kind_of(part)));
    buffer_release(&words);
}

/* Those that go against the whole change come first, since they leave more to explain. */
static void claim_operators(struct split *split)
{
    if (split_along(split, split->left_ns) <= LEAST_SHARE * fabs(split_total_ns(split)))
        return;
    standout_list found =
        standouts_among(&split->matches, NOTABLE_SHARE * fabs(split_total_ns(split)));
    for (int pass = 0; pass < 2; pass++) {
        claim_unmatched(split, (split_total_ns(split) > 0) == (pass == 1));
        for (size_t i = 0; i < found.count; i++) {
            if ((split_along(split, found.items[i].part_ns) > 0) == (pass == 1))
                claim_standout(split, &found.items[i]);
        }
    }
    free(found.items);
}

static void claim_cores(struct split *split)
{
    const struct thread_finding *new = threads_in(split->new), *old = threads_in(split->old);
    if (!new || !old)
        return;
    double khz = new->clock_khz, old_khz = old->clock_khz;
    double slow = new->slow_core_share.value, old_slow = old->slow_core_share.value;
    if (split_along(split, slow - old_slow) > BEYOND_NOISE)
        split_claim(split, CAUSE_SLOW_CORES, (slow - old_slow) * fmax(split->new_ns, split->old_ns),
                    "the work ran on the slow cores %s of the time, %s from %s",
                    format_share(slow).text, up_or_down(slow, old_slow),
                    format_share(old_slow).text);
    else if (khz > 0 && old_khz > 0 && split_along(split, 1 - khz / old_khz) > NOTABLE_SLOWING)
        split_claim(split, CAUSE_SLOW_CORES, (1 - khz / old_khz) * split->new_ns,
                    "the cores ran at %.2f GHz, %s from %.2f GHz", khz / 1e6,
                    up_or_down(khz, old_khz), old_khz / 1e6);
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

/* How many more each inference takes, if that is notable and goes the way of the change; else 0. */
static double more_fresh_bytes(const struct split *split)
{
    bool is_one_inference = split->new->result.inferences == split->new->result.launches;
    struct optional new_bytes = fresh_bytes(split->new, is_one_inference),
                    old_bytes = fresh_bytes(split->old, is_one_inference);
    double more_bytes = new_bytes.value - old_bytes.value;
    return !split->is_of_prompt && new_bytes.is_set && old_bytes.is_set &&
                   split_along(split, more_bytes) > (double)MIB
               ? more_bytes
               : 0;
}

static void claim_memory(struct split *split)
{
    double more_bytes = more_fresh_bytes(split),
           mebibyte_ns = split->new->result.workload.fresh_mebibyte_ns;
    split_claim(
        split, CAUSE_ALLOCATION, more_bytes / (double)MIB * mebibyte_ns,
        "each inference allocates %s %s memory, and first touching a MiB takes %s on this machine",
        format_size(fabs(more_bytes)).text, more_bytes > 0 ? "more" : "less",
        format_duration(mebibyte_ns).text);
}

static const char *why_unexplained(const struct split *split)
{
    if (split->causes->count > 0)
        return "the traces do not explain the rest";
    if (split->matches.count > 0)
        return "no single operator changed clearly more than the others";
    if (!split->old)
        return "the cause is unknown, since a baseline keeps no trace; to find it, add against: to "
               "the benchmark, which traces both versions";
    return split->old->result.tracing
               ? "the traces of the two versions show no cause"
               : "the cause is unknown, since that takes a trace of each version";
}

static void claim_the_rest(struct split *split)
{
    double more_bytes = more_fresh_bytes(split);
    if (more_bytes > 0 && split->new->result.workload.fresh_mebibyte_ns == 0)
        split_claim(split, CAUSE_UNEXPLAINED, split->left_ns,
                    "each inference allocates %s more memory, which may cost time",
                    format_size(more_bytes).text);
    else
        split_claim(split, CAUSE_UNEXPLAINED, split->left_ns, "%s", why_unexplained(split));
}

static void flip_signs(const struct split *split)
{
    for (size_t i = 0; i < split->causes->count; i++)
        split->causes->items[i].change_ns = split_along(split, split->causes->items[i].change_ns);
}

static void claim_all(struct split *split)
{
    if (!split->is_of_prompt)
        claim_fallbacks(split);
    claim_settings(split);
    language_claim(split);
    size_t of_settings = split->causes->count;
    claim_operators(split);
    struct standout alone = standout_alone(&split->matches);
    bool is_open = split->causes->count == of_settings && split_along(split, alone.part_ns) > 0;
    claim_cores(split);
    claim_memory(split);
    if (is_open)
        claim_standout(split, &alone);
    claim_the_rest(split);
    flip_signs(split);
    RANK_BY(split->causes, struct cause, change_ns);
    flip_signs(split);
}

static void say_cause(struct judgement *judgement, const struct cause *cause,
                      const struct split *split)
{
    double whole_ns = split_total_ns(split), share = cause->change_ns / whole_ns;
    const char *verb = cause->change_ns > 0 ? "adds" : "saves",
               *change = whole_ns > 0 ? "slowdown" : "speed-up";
    struct formatted part = format_duration(fabs(cause->change_ns)),
                     whole = format_text("the %s %s%s", format_duration(fabs(whole_ns)).text,
                                         change, split->each);
    bool is_all = fabs(share - 1) <= 1 - ALL_SHARE;
    if (fabs(share) < NOTABLE_SHARE)
        return;
    if (cause->kind == CAUSE_UNEXPLAINED && split->causes->count == 1)
        judgement_because(judgement, "%s", cause->message);
    else if (cause->kind == CAUSE_UNEXPLAINED)
        judgement_because(judgement, "%s (%s%s)", cause->message, part.text, split->each);
    else if (is_all || (share > 0 && share < 1))
        judgement_because(judgement, "%s; that explains %s of %s", cause->message,
                          is_all ? "all" : part.text, whole.text);
    else if (share > 0)
        judgement_because(judgement, "%s; that %s %s%s, partly offset by other changes",
                          cause->message, verb, part.text, split->each);
    else
        judgement_because(judgement, "on the other hand, %s; that %s %s%s", cause->message, verb,
                          part.text, split->each);
}

static bool has_known_cause(const cause_list *causes)
{
    return causes->count > 1 || (causes->count == 1 && causes->items->kind != CAUSE_UNEXPLAINED);
}

/* Where the traces name no cause, what was changed is the best lead. */
static void say_what_differs(struct judgement *judgement)
{
    const struct workload_description *new = &judgement->new_side->result.workload,
                                      *old = &judgement->old_side->result.workload;
    const struct {
        bool differs;
        const char *what;
    } parts[] = {{!same_text(new->model.sha256, old->model.sha256), "the model"},
                 {!same_text(new->library_sha256, old->library_sha256), "the runtime's library"},
                 {!same_text(new->delegate, old->delegate), "the delegate"},
                 {new->threads != old->threads, "the number of threads"},
                 {!same_text(new->command, old->command), "the command"}};
    struct buffer list = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].differs)
            buffer_printf(&list, "%s%s", list.length ? ", " : "", parts[i].what);
    }
    if (list.length > 0)
        judgement_because(judgement, "changed since the old version: %s", list.data);
    buffer_release(&list);
}

/* A slight gain that nothing explains needs no line. */
static bool is_worth_saying(const struct judgement *judgement, const struct split *split)
{
    const struct comparison *comparison = judgement->evidence.comparison;
    if (split_total_ns(split) < 0)
        return has_known_cause(split->causes) ||
               fabs(comparison->change.value) > comparison->limit.value;
    return judgement->status == STATUS_FAIL || judgement->status == STATUS_WARN;
}

/* Of one inference: a token, a prompt, or that of any other model. */
static double time_ns_of(const struct judgement *judgement, struct optional value)
{
    const struct metric *metric = judgement->detector->metric;
    size_t tokens =
        metric->is_of_prompt ? judgement->new_side->result.workload.language.prompt_tokens : 1;
    return metric->better == LOWER_IS_BETTER ? round(value.value)
           : value.value > 0                 ? round((double)tokens * NS_PER_S / value.value)
                                             : 0;
}

static const char *inference_in_words(const struct judgement *judgement)
{
    return judgement->detector->metric->is_of_prompt              ? " per prompt"
           : side_is_language_model(&judgement->new_side->result) ? " per token"
                                                                  : "";
}

void causes_explain(struct judgement *judgement)
{
    struct comparison *comparison = finding_comparison(&judgement->evidence);
    const struct observed_side *new = judgement->new_side, *old = judgement->old_side;
    struct split split = {.new = new,
                          .old = old,
                          .new_fallbacks = fallback_facts_of(new->result.facts).by_type,
                          .old_fallbacks = fallback_facts_of(judgement->old_facts).by_type,
                          .old_facts = judgement->old_facts,
                          .each = inference_in_words(judgement),
                          .new_ns = time_ns_of(judgement, comparison->new),
                          .old_ns = time_ns_of(judgement, comparison->old),
                          .is_of_prompt = comparison->metric->is_of_prompt,
                          .causes = &comparison->causes};
    const struct fallback_facts old_facts = fallback_facts_of(judgement->old_facts);
    if (fallback_facts_lack_delegate(placement_in(new), &old_facts))
        split.new_fallbacks = split.old_fallbacks = NULL;
    split.left_ns = split_total_ns(&split);
    if (split.old_ns > 0 && old && split_breakdown(&split, old)->parts.count > 0 &&
        split_breakdown(&split, new)->parts.count > 0)
        split.matches = breakdown_match(split_breakdown(&split, new), split.new_ns,
                                        split_breakdown(&split, old), split.old_ns);
    /* One trace of each side gives no interval, but still shows where their difference lies. */
    bool is_between_traces = split.matches.count > 0 && !judgement->pairs &&
                             !comparison->change_low.is_set &&
                             fabs(comparison->change.value) > comparison->limit.value;
    bool is_sure = split.left_ns > 0 ? judgement->decided.low > 0 : comparison->improved;
    bool is_explained = (is_sure || is_between_traces) && split.left_ns != 0;
    if (is_explained)
        claim_all(&split);
    bool says =
        is_worth_saying(judgement, &split) || (is_between_traces && split_total_ns(&split) > 0);
    for (size_t i = 0; says && i < split.causes->count; i++)
        say_cause(judgement, &split.causes->items[i], &split);
    if (is_explained && says && old && !has_known_cause(split.causes))
        say_what_differs(judgement);
    if (is_explained && (says || split_total_ns(&split) < 0))
        language_note_the_rest(&split, judgement);
    /* A case has one list of them, and a token's comes last. */
    if (split.matches.count > 0)
        records_release(&operator_change_record, judgement->operator_changes);
    operator_changes_keep(&split.matches, judgement->operator_changes);
    free(split.matches.items);
}
