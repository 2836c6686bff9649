#include "reports/wording.h"

#include "reports/language.h"
#include "reports/trade_line.h"

#include <stdlib.h>

enum { LABEL_WIDTH = WORDING_TEXT_COLUMN - 3 };

const char *const tone_names[TONE_COUNT] = {"fail", "error", "inconclusive", "warn", "pass"};

static const struct {
    const char *capitals, *counted;
    enum tone tone;
} verdicts[VERDICT_COUNT] = {
    [VERDICT_FAIL] = {"FAIL", "failed", TONE_FAIL},
    [VERDICT_ERROR] = {"ERROR", "could not be measured", TONE_ERROR},
    [VERDICT_INCONCLUSIVE] = {"INCONCLUSIVE", "inconclusive", TONE_INCONCLUSIVE},
    [VERDICT_PASS] = {"PASS", "passed", TONE_PASS},
};

const char *wording_verdict(enum verdict verdict)
{
    return verdicts[verdict].capitals;
}

const char *wording_check(const struct check *check)
{
    return !check ? "" : or_empty(check->short_title ? check->short_title : check->name);
}

void wording_add_counts(struct buffer *out, const struct result *result)
{
    const char *separator = "";
    for (size_t i = 0; i < VERDICT_COUNT; i++) {
        if (result->counts.of[i] > 0) {
            buffer_printf(out, "%s%zu %s", separator, result->counts.of[i], verdicts[i].counted);
            separator = ", ";
        }
    }
}

bool wording_is_notable(const struct check *check)
{
    return check->status != STATUS_PASS &&
           (check->status != STATUS_NOT_CHECKED || check_is_owed(check));
}

const char *wording_first_reason(const struct check *check)
{
    return check && check->because.count > 0 ? check->because.items[0] : "";
}

const struct check *wording_headline(const struct case_result *judged)
{
    const struct check *lead = metric_check(judged, leading_metric(judged));
    if (lead && lead->status == STATUS_FAIL)
        return lead;
    const struct check *found = case_check_with_status(judged, STATUS_FAIL);
    for (size_t i = 0; !found && i < judged->checks.count; i++) {
        const struct check *check = &judged->checks.items[i];
        if (check_is_owed(check) && wording_is_notable(check) && check->status != STATUS_WARN)
            found = check;
    }
    found = found ? found : case_check_with_status(judged, STATUS_WARN);
    found = found ? found : lead;
    return found || judged->checks.count == 0 ? found : &judged->checks.items[0];
}

static bool has_warning(const struct case_result *judged)
{
    return case_check_with_status(judged, STATUS_WARN) != NULL;
}

enum tone wording_tone(const struct case_result *judged)
{
    return judged->verdict == VERDICT_PASS && has_warning(judged) ? TONE_WARN
                                                                  : verdicts[judged->verdict].tone;
}

const char *wording_case_message(const struct case_result *judged)
{
    if (judged->verdict == VERDICT_ERROR)
        return or_empty(judged->entry.error);
    const struct check *headline = wording_headline(judged);
    return headline ? or_empty(headline->message) : "";
}

case_order wording_worst_first(const struct result *result)
{
    case_order sorted = {0};
    for (size_t rank = 0; rank < (size_t)2 * VERDICT_COUNT; rank++) {
        for (size_t i = 0; i < result->cases.count; i++) {
            const struct case_result *judged = &result->cases.items[i];
            if (judged->verdict == rank / 2 && has_warning(judged) == (rank % 2 == 0))
                *vector_push(&sorted) = judged;
        }
    }
    return sorted;
}

/* Nothing if the text is NULL or empty. */
static void add_row(struct buffer *out, char mark, const char *label, const char *text)
{
    struct span rest = span_of(or_empty(text));
    if (rest.length > 0 && strlen(label) > LABEL_WIDTH) {
        buffer_printf(out, "%c %s\n", mark, label);
        mark = ' ';
        label = "";
    }
    for (struct span line; span_take_line(&rest, &line); mark = ' ', label = "")
        buffer_printf(out, "%c %-*s %.*s\n", mark, LABEL_WIDTH, label, SPAN_ARGS(line));
}

static void start_row(struct buffer *out, const char *label)
{
    buffer_printf(out, "  %-*s ", LABEL_WIDTH, label);
}

static bool same_reasons(const struct check *check, const struct check *other)
{
    bool same = check->because.count == other->because.count;
    for (size_t i = 0; same && i < check->because.count; i++)
        same = same_text(check->because.items[i], other->because.items[i]);
    return same;
}

/* A missing baseline, say, is every check's reason. It is given after the last of them. */
static bool is_explained_later(const struct case_result *judged, const struct check *check)
{
    const struct check *end = judged->checks.items + judged->checks.count;
    for (const struct check *later = check + 1; later < end; later++) {
        if (check->status == STATUS_NOT_COMPARABLE && later->status == check->status &&
            same_reasons(check, later))
            return true;
    }
    return false;
}

static void add_check(struct buffer *out, const struct case_result *judged,
                      const struct check *check)
{
    bool notable = wording_is_notable(check);
    char mark = notable ? '?' : ' ';
    if (check->status == STATUS_FAIL)
        mark = 'x';
    else if (check->status == STATUS_WARN)
        mark = '!';
    add_row(out, mark, wording_check(check), check->message);
    if ((!notable && !check_comparison(check)->improved) || is_explained_later(judged, check))
        return;
    for (size_t i = 0; i < check->because.count; i++)
        add_row(out, ' ', i == 0 ? "because" : "", check->because.items[i]);
    add_row(out, ' ', "next", check->next);
}

/* A case in trouble keeps to its trouble and its leading metrics. */
static bool deserves_row(const struct case_result *judged, const struct check *check)
{
    const struct metric *metric = check_comparison(check)->metric;
    bool is_quiet = (metric && metric->is_quiet) || same_text(check->name, "partitions");
    return wording_is_notable(check) || check_leads(check) ||
           (judged->verdict == VERDICT_PASS && !is_quiet && !finding_is_empty(&check->evidence));
}

static void add_start_up(struct buffer *out, const struct side_result *side)
{
    struct optional loading = side_value(side, &init_metric),
                    first = side_value(side, &first_inference_metric);
    if (!loading.is_set || !first.is_set)
        return;
    start_row(out, "start-up");
    buffer_printf(out, "%s to load, %s for the first inference\n",
                  format_duration(loading.value).text, format_duration(first.value).text);
}

static void add_ungated_energy(struct buffer *out, const struct case_result *judged)
{
    struct optional value = side_value(&judged->side, &energy_metric);
    if (!value.is_set || case_check(judged, energy_metric.name))
        return;
    start_row(out, energy_metric.short_title);
    buffer_printf(out, "%s for an inference, from one launch\n",
                  metric_format(&energy_metric, value.value).text);
}

/* What no check's row has said, so with no verdict. */
static void add_language_figures(struct buffer *out, const struct case_result *judged)
{
    for (const struct language_figure *figure = language_figures; figure->metric; figure++) {
        struct figure_values values = language_values(judged, figure->metric);
        if (!values.new.is_set || (values.check && deserves_row(judged, values.check)))
            continue;
        start_row(out, figure->label);
        struct formatted old = metric_format(figure->metric, values.old.value);
        if (values.old.is_set &&
            !same_text(old.text, metric_format(figure->metric, values.new.value).text))
            buffer_printf(out, "%s -> ", old.text);
        language_add_value(out, figure->metric, values);
        buffer_add_text(out, values.check ? "\n" : "; not gated\n");
    }
}

static void add_sustained(struct buffer *out, const struct side_result *side)
{
    double early_ns = side_value(side, &early_latency_metric).value,
           late_ns = side_value(side, &late_latency_metric).value;
    if (early_ns <= 0 || side->sustained.count == 0)
        return;
    const struct conditions *first = &side->sustained.items[0].conditions,
                            *last = &side->sustained.items[side->sustained.count - 1].conditions;
    start_row(out, "sustained");
    buffer_printf(out, "%s early, %s late (%s) over %s", format_duration(early_ns).text,
                  format_duration(late_ns).text, format_change(late_ns / early_ns - 1).text,
                  format_duration(last->at_ns).text);
    if (first->celsius.is_set && last->celsius.is_set)
        buffer_printf(out, "; from %.0f to %.0f C", first->celsius.value, last->celsius.value);
    buffer_add_char(out, '\n');
}

void wording_add_throttling(struct buffer *out, const struct discarded *discarded)
{
    const string_list *causes = &discarded->throttled_by;
    for (size_t i = 0; i < MAX(causes->count, 1); i++)
        buffer_printf(out, "%s%s", i > 0 ? " or " : "", causes->count ? causes->items[i] : "heat");
}

static void add_discarded(struct buffer *out, const struct discarded *discarded)
{
    if (discarded->throttled == 0 && discarded->dropped == 0 && discarded->dark == 0)
        return;
    start_row(out, "done again");
    buffer_printf(out, "%zu for ", discarded->throttled);
    wording_add_throttling(out, discarded);
    buffer_printf(out, ", %zu for a dropped link", discarded->dropped);
    if (discarded->dark > 0)
        buffer_printf(out, ", %zu for a dark screen", discarded->dark);
    buffer_add_char(out, '\n');
}

/* For a profile that has nothing to say of fallback, this is its whole news. */
static void add_slowest(struct buffer *out, const struct case_result *judged)
{
    enum { LISTED_OPERATORS = 5 };
    const slow_operator_list *operators = &judged->side.slowest_operators;
    const struct check *fallback = case_check(judged, "delegate_fallback");
    if (!fallback || fallback->status != STATUS_NOT_CHECKED)
        return;
    for (size_t i = 0; i < MIN(operators->count, LISTED_OPERATORS); i++) {
        start_row(out, i == 0 ? "slowest" : "");
        const struct slow_operator *entry = &operators->items[i];
        buffer_printf(out, "%s  ", format_duration(entry->time_ns.value).text);
        operator_add_title(out, entry->name, entry->label,
                           entry->kind == KIND_OPERATOR ? entry->node : (struct optional){0});
        buffer_add_char(out, '\n');
    }
}

static void add_unchecked(struct buffer *out, const struct case_result *judged)
{
    struct buffer names = {0}, reasons = {0};
    for (size_t i = 0; i < judged->checks.count; i++) {
        const struct check *check = &judged->checks.items[i];
        if (wording_is_notable(check) || !finding_is_empty(&check->evidence))
            continue;
        buffer_separate(&names, ", ");
        buffer_add_text(&names, wording_check(check));
        const char *reason = wording_first_reason(check);
        if (!strstr(buffer_text(&reasons), reason) &&
            !strstr(or_empty(judged->entry.error), reason))
            buffer_printf(&reasons, "%s\n", reason);
    }
    add_row(out, ' ', "not checked", names.data);
    add_row(out, ' ', "because", reasons.data);
    buffer_release(&names);
    buffer_release(&reasons);
}

void wording_add_case(struct buffer *out, const struct case_result *judged)
{
    size_t start = out->length;
    add_row(out, 'x', "error", judged->entry.error);
    char *trade = trade_line(judged);
    add_row(out, ' ', "in short", trade);
    free(trade);
    for (size_t i = 0; i < judged->checks.count; i++) {
        if (deserves_row(judged, &judged->checks.items[i]))
            add_check(out, judged, &judged->checks.items[i]);
    }
    if (side_is_language_model(&judged->side))
        add_language_figures(out, judged);
    else if (judged->verdict == VERDICT_PASS)
        add_start_up(out, &judged->side);
    add_ungated_energy(out, judged);
    add_slowest(out, judged);
    if (!strstr(buffer_text(out) + start, or_empty(judged->not_compared)))
        add_row(out, ' ', "not compared", judged->not_compared);
    add_row(out, '?', "note", judged->note);
    for (size_t i = 0; i < judged->notes.count; i++)
        add_row(out, ' ', "note", judged->notes.items[i]);
    add_sustained(out, &judged->side);
    add_discarded(out, &judged->discarded);
    add_unchecked(out, judged);
    if (judged->side.trace_damage)
        add_row(out, ' ', "trace", judged->side.trace_damage->message);
    if (judged->verdict != VERDICT_PASS)
        add_row(out, ' ', "repeat", judged->entry.repeat);
}

void wording_add_groups(struct buffer *out, const struct result *result)
{
    for (size_t i = 0; i < result->groups.count; i++)
        add_row(out, 'x', "in common", result->groups.items[i].message);
}

void wording_add_unused(struct buffer *out, const struct result *result)
{
    enum { LISTED_IDS = 10 };
    const string_list *ids = &result->unused_baseline_cases;
    struct buffer list = {0};
    for (size_t i = 0; i < MIN(ids->count, LISTED_IDS); i++)
        buffer_printf(&list, "%s%s",
                      i ? ", " : "in the baseline, but not in this config: ", ids->items[i]);
    if (ids->count > LISTED_IDS)
        buffer_printf(&list, " and %zu more", ids->count - LISTED_IDS);
    add_row(out, ' ', "unused", list.data);
    buffer_release(&list);
}

void wording_add_advice(struct buffer *out, const struct result *result)
{
    for (size_t i = 0; i < result->advice.count; i++) {
        const struct advice *advice = &result->advice.items[i];
        char *line = xprintf("%s / %s: %s", or_empty(advice->benchmark), or_empty(advice->target),
                             or_empty(advice->message));
        add_row(out, ' ', "advice", line);
        free(line);
    }
    for (size_t i = 0; i < result->trades.count; i++) {
        const struct trade *trade = &result->trades.items[i];
        char *line = xprintf("%s / %s%s%s: %s", or_empty(trade->benchmark), or_empty(trade->target),
                             trade->settings ? " / " : "", or_empty(trade->settings),
                             or_empty(trade->message));
        add_row(out, ' ', "trade", line);
        free(line);
    }
}

void wording_add_escaped(struct buffer *out, const char *text)
{
    for (text = or_empty(text); *text; text++) {
        if (strchr("<>&\"'", *text))
            buffer_printf(out, "&#%d;", *text);
        else
            buffer_add_char(out, *text);
    }
}
