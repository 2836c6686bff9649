/* Speed against answers, for the cases of a sweep whose outputs were compared with the same. */
#include "analyzers/detectors/detector.h"
#include "analyzers/overview/buckets.h"
#include "analyzers/overview/parts.h"
#include "analyzers/stats/stats.h"

#include <stdlib.h>

/* However wide the intervals, a latency of this many times another's is the worse. */
static const double CLEARLY_SLOWER = 1.1;
/* The same for what the answers lose. */
static const double CLEARLY_FURTHER = 2;
/* Answers that differ by less differ only in how they were rounded. */
static const double ROUNDING = 1e-6;

/* A random model's cosine says nothing of its quality. */
static const struct outputs_finding *similarity_of(const struct case_result *judged)
{
    const struct check *check = case_check(judged, outputs_detector.name);
    const struct outputs_finding *found = check ? check->evidence.outputs : NULL;
    return found && found->cosine.is_set && !found->own_cosine.is_set ? found : NULL;
}

/* With no other side, an accelerator is compared with its own model on the CPU. */
static bool is_the_cpu(const struct case_result *judged)
{
    const char *delegate = or_empty(judged->side.workload.delegate);
    return !judged->against &&
           (!*delegate || same_text(delegate, "none") || same_text(delegate, "xnnpack"));
}

/* What the cases of one trade share, or NULL for a case that is in none. The caller frees it. */
static char *reference_of(const struct case_result *judged)
{
    const struct outputs_finding *found = similarity_of(judged);
    const struct workload_description *own = &judged->side.workload;
    const char *benchmark = or_empty(judged->entry.benchmark), *place = case_place_name(judged);
    if (side_value(&judged->side, &latency_metric).value <= 0)
        return NULL;
    if (found && !found->against_cpu && judged->against && judged->against->workload.fingerprint)
        return xprintf("%s\n%s\n%s", benchmark, place, judged->against->workload.fingerprint);
    if (!(found && found->against_cpu && !judged->against) && !is_the_cpu(judged))
        return NULL;
    return xprintf("%s\n%s\n%s %s %s %s %zu %zu %.0f", benchmark, place,
                   or_empty(own->model.sha256), or_empty(own->library_sha256),
                   or_empty(own->runtime_version), or_empty(own->inputs_fingerprint), own->threads,
                   own->language.prompt_tokens, own->language.depth.value);
}

static bool all_have(const struct bucket *sweep, struct span setting)
{
    bool all = true;
    for (size_t i = 0; i < sweep->cases.count && all; i++) {
        struct span rest = settings_of(sweep->cases.items[i]->entry.id), other;
        for (all = false; !all && span_take_field(&rest, ',', &other);)
            all = span_equals(other, setting);
    }
    return all;
}

/* The case's settings that all share, or else the others. */
static void name_settings(char **name, const struct bucket *sweep, const struct case_result *judged,
                          bool shared)
{
    struct buffer text = {0};
    for (struct span rest = settings_of(judged->entry.id), setting;
         span_take_field(&rest, ',', &setting);) {
        if (all_have(sweep, setting) != shared)
            continue;
        buffer_separate(&text, ", ");
        if (span_is(setting, "delegate=none"))
            setting = span_of("no delegate");
        else if (!span_take(&setting, "model="))
            span_take(&setting, "delegate=");
        buffer_add(&text, setting.data, setting.length);
    }
    set_text(name, text.data);
    buffer_release(&text);
}

/* A machine's speed drifts from case to case, so each is placed by its change against the
 * reference. */
static void place_by_change(struct trade_option *option, const struct case_result *judged,
                            bool of_tokens, double reference_ns)
{
    const struct check *check =
        case_check(judged, (of_tokens ? decode_metric : latency_metric).name);
    const struct comparison *compared = check_comparison(check);
    if (!judged->against || !compared->change.is_set || reference_ns <= 0)
        return;
    double power = of_tokens ? -1 : 1;
    struct optional least = of_tokens ? compared->change_high : compared->change_low,
                    most = of_tokens ? compared->change_low : compared->change_high;
    option->latency_ns = reference_ns * pow(1 + compared->change.value, power);
    option->low_ns = optional_of(reference_ns * pow(1 + optional_or(least, NAN), power));
    option->high_ns = optional_of(reference_ns * pow(1 + optional_or(most, NAN), power));
}

static struct trade_option option_of(const struct bucket *sweep, const struct case_result *judged)
{
    const struct outputs_finding *found = similarity_of(judged);
    const struct check *check = case_check(judged, outputs_detector.name);
    struct trade_option option = {
        .latency_ns = side_value(&judged->side, &latency_metric).value,
        .cosine = found ? found->cosine.value : 1,
        .kl_divergence = found ? found->kl_divergence : (struct optional){0},
        .size_bytes = judged->side.workload.model.size_bytes,
        .is_reference =
            !found || (judged->against && same_text(judged->side.workload.fingerprint,
                                                    judged->against->workload.fingerprint)),
        .fails = check && check->status == STATUS_FAIL};
    set_text(&option.id, judged->entry.id);
    name_settings(&option.name, sweep, judged, false);
    return option;
}

static double reference_latency_ns(const struct bucket *sweep)
{
    series all = {0};
    for (size_t i = 0; i < sweep->cases.count; i++)
        *vector_push(&all) = side_value(sweep->cases.items[i]->against, &latency_metric).value;
    double median = stats_median(all.items, all.count);
    free(all.items);
    return median;
}

static void add_reference(struct trade *trade, const struct case_result *judged, double latency_ns)
{
    const struct workload_description *old = &judged->against->workload;
    bool is_other_model = !same_text(old->model.sha256, judged->side.workload.model.sha256);
    struct trade_option *option = vector_push(&trade->options);
    *option = (struct trade_option){.latency_ns = latency_ns,
                                    .cosine = 1,
                                    .size_bytes = old->model.size_bytes,
                                    .is_reference = true};
    set_text(&option->name, is_other_model && old->model.name  ? old->model.name
                            : same_text(old->delegate, "none") ? "no delegate"
                                                               : OLD_VERSION);
}

static double loss_of(const struct trade *trade, const struct trade_option *option)
{
    return trade->of_tokens ? option->kl_divergence.value : 1 - option->cosine;
}

static bool is_clearly_faster(const struct trade_option *fast, const struct trade_option *slow)
{
    struct optional high = fast->id ? fast->high_ns : optional_of(fast->latency_ns),
                    low = slow->id ? slow->low_ns : optional_of(slow->latency_ns);
    return fast->latency_ns * CLEARLY_SLOWER < slow->latency_ns ||
           (high.is_set && low.is_set && high.value < low.value);
}

/* Clearly better in one way, and no worse in the other. */
static bool beats(const struct trade *trade, const struct trade_option *one,
                  const struct trade_option *other)
{
    double loss = loss_of(trade, one), other_loss = loss_of(trade, other);
    if (one->fails || is_clearly_faster(other, one))
        return false;
    return is_clearly_faster(one, other) ? loss <= other_loss + ROUNDING
                                         : loss * CLEARLY_FURTHER + ROUNDING < other_loss;
}

static int fastest_first(const void *left, const void *right)
{
    const struct trade_option *one = left, *other = right;
    return one->latency_ns != other->latency_ns ? ORDER_OF(one->latency_ns, other->latency_ns)
                                                : strcmp(or_empty(one->id), or_empty(other->id));
}

static void conclude(struct trade *trade)
{
    enum { MOST_NAMED = 6 };
    vector_sort(&trade->options, fastest_first);
    struct buffer names = {0};
    size_t unbeaten = 0;
    for (size_t i = 0; i < trade->options.count; i++) {
        struct trade_option *option = &trade->options.items[i];
        option->is_unbeaten = !option->fails;
        for (size_t j = 0; j < trade->options.count && option->is_unbeaten; j++)
            option->is_unbeaten = !beats(trade, &trade->options.items[j], option);
        if (!option->is_unbeaten || ++unbeaten > MOST_NAMED)
            continue;
        buffer_separate(&names, "; ");
        buffer_printf(&names, "%s (%s, ", or_empty(option->name),
                      format_duration(option->latency_ns).text);
        if (option->is_reference)
            buffer_add_text(&names, "the reference)");
        else if (trade->of_tokens)
            buffer_printf(&names, "KL divergence %.2g)", option->kl_divergence.value);
        else
            buffer_printf(&names, "cosine %s)", format_cosine(option->cosine).text);
    }
    if (unbeaten > MOST_NAMED)
        buffer_printf(&names, "; and %zu more", unbeaten - MOST_NAMED);
    set_format(&trade->message, "the best trade-offs between speed and accuracy: %s",
               unbeaten ? names.data : "none");
    buffer_release(&names);
}

static void add_trade(struct result *result, const struct bucket *sweep)
{
    const struct case_result *first = sweep->cases.items[0];
    struct trade *trade = vector_push(&result->trades);
    set_text(&trade->benchmark, first->entry.benchmark);
    set_text(&trade->target, case_place_name(first));
    name_settings(&trade->settings, sweep, first, true);
    trade->of_tokens = side_is_language_model(&first->side);
    double reference_ns = reference_latency_ns(sweep);
    bool has_reference = reference_ns <= 0;
    for (size_t i = 0; i < sweep->cases.count; i++) {
        struct trade_option *option = vector_push(&trade->options);
        *option = option_of(sweep, sweep->cases.items[i]);
        place_by_change(option, sweep->cases.items[i], trade->of_tokens, reference_ns);
        has_reference |= option->is_reference;
    }
    if (!has_reference)
        add_reference(trade, first, reference_ns);
    conclude(trade);
}

/* Threads and versions alone leave the answers as they are, and advice.c compares those. */
static bool offers_a_choice(const struct bucket *sweep)
{
    const struct workload_description *first = &sweep->cases.items[0]->side.workload;
    bool varies = false, is_compared = false;
    for (size_t i = 0; i < sweep->cases.count; i++) {
        const struct workload_description *own = &sweep->cases.items[i]->side.workload;
        varies |= !same_text(own->model.sha256, first->model.sha256) ||
                  !same_text(own->model.name, first->model.name) ||
                  !same_text(own->delegate, first->delegate);
        is_compared |= similarity_of(sweep->cases.items[i]) != NULL;
    }
    return varies && is_compared;
}

void trades_add(struct result *result)
{
    struct buckets sweeps = {0};
    for (size_t i = 0; i < result->cases.count; i++) {
        char *reference = reference_of(&result->cases.items[i]);
        if (reference)
            buckets_add(&sweeps, reference, &result->cases.items[i]);
        free(reference);
    }
    for (size_t i = 0; i < sweeps.all.count; i++) {
        if (offers_a_choice(&sweeps.all.items[i]))
            add_trade(result, &sweeps.all.items[i]);
    }
    buckets_release(&sweeps);
}
