#include "reports/wording.h"

#include "reports/figures.h"
#include "reports/trade_line.h"
#include "reports/versions.h"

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

void wording_add_warned(struct buffer *out, const struct result *result)
{
    size_t warned = 0;
    for (size_t i = 0; i < result->cases.count; i++) {
        const struct case_result *judged = &result->cases.items[i];
        bool warns = false;
        for (size_t j = 0; judged->verdict == VERDICT_PASS && j < judged->checks.count; j++)
            warns |=
                judged->checks.items[j].status == STATUS_WARN && !judged->checks.items[j].waiver;
        warned += warns;
    }
    if (warned > 0)
        buffer_printf(out, ", %zu of them with a warning", warned);
}

/* How busy the runner was is the last clause, and no news for a reviewer. */
char *wording_message(const struct check *check, enum audience audience)
{
    const char *message = check ? or_empty(check->message) : "",
               *aside =
                   audience == FOR_ANYONE ? strstr(message, "; waiting for other work (") : NULL;
    return aside ? xstrndup(message, (size_t)(aside - message)) : xstrdup(message);
}

bool wording_is_notable(const struct check *check)
{
    return check->status != STATUS_PASS &&
           (check->status != STATUS_NOT_CHECKED || check_is_owed(check));
}

bool wording_is_public(const char *reason)
{
    return !span_starts_with(span_of(reason), OTHER_PROCESSES_REASON);
}

const char *wording_first_reason(const struct check *check)
{
    for (size_t i = 0; check && i < check->because.count; i++) {
        if (wording_is_public(check->because.items[i]))
            return check->because.items[i];
    }
    return "";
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

void wording_add_other_failures(struct buffer *out, const struct case_result *judged)
{
    const struct check *headline =
        judged->verdict == VERDICT_ERROR ? NULL : wording_headline(judged);
    for (size_t i = 0, named = 0; i < judged->checks.count; i++) {
        const struct check *check = &judged->checks.items[i];
        if (check->status == STATUS_FAIL && check != headline)
            buffer_printf(out, "%s%s", named++ ? ", " : "; also failed: ", wording_check(check));
    }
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

const char *wording_outcome(const struct case_result *judged)
{
    return wording_tone(judged) == TONE_WARN ? "WARN" : wording_verdict(judged->verdict);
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

void wording_add_row(struct buffer *out, char mark, const char *label, const char *text)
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
                      const struct check *check, enum audience audience)
{
    bool notable = wording_is_notable(check);
    char mark = notable ? '?' : ' ';
    if (check->status == STATUS_FAIL)
        mark = 'x';
    else if (check->status == STATUS_WARN)
        mark = '!';
    char *message = wording_message(check, audience);
    wording_add_row(out, mark, wording_check(check), message);
    free(message);
    /* A reviewer of a failure can do nothing about a busy runner. */
    bool is_aside = audience == FOR_ANYONE && judged->verdict == VERDICT_FAIL &&
                    check->status == STATUS_WARN && check->evidence.threads && !check->waiver;
    if ((!notable && !check_comparison(check)->improved) || is_aside ||
        is_explained_later(judged, check))
        return;
    for (size_t i = 0, shown = 0; i < check->because.count; i++) {
        if (audience == FOR_THE_OWNER || wording_is_public(check->because.items[i]))
            wording_add_row(out, ' ', shown++ ? "" : "because", check->because.items[i]);
    }
    wording_add_row(out, ' ', "next", check->next);
}

/* A case in trouble keeps to its trouble and its leading metrics. */
static bool deserves_row(const struct case_result *judged, const struct check *check)
{
    const struct metric *metric = check_comparison(check)->metric;
    bool is_quiet = (metric && metric->is_quiet) || same_text(check->name, "partitions");
    return wording_is_notable(check) || check_leads(check) ||
           (judged->verdict == VERDICT_PASS && !is_quiet && !finding_is_empty(&check->evidence));
}

static void add_checks(struct buffer *out, const struct case_result *judged, enum audience audience,
                       bool urgent)
{
    for (size_t i = 0; i < judged->checks.count; i++) {
        const struct check *check = &judged->checks.items[i];
        bool is_urgent = audience == FOR_ANYONE && check->status == STATUS_FAIL;
        if (is_urgent == urgent && deserves_row(judged, check))
            add_check(out, judged, check, audience);
    }
}

static void add_start_up(struct buffer *out, const struct case_result *judged)
{
    struct optional loading = figure_of(judged, &init_metric).new,
                    first = figure_of(judged, &first_inference_metric).new;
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
    buffer_printf(out, "%s for one inference (measured once, so not judged)\n",
                  metric_format(&energy_metric, value.value).text);
}

/* What no check's row has said, so with no verdict. */
static void add_language_figures(struct buffer *out, const struct case_result *judged)
{
    for (const struct metric *const *metric = language_metrics; *metric; metric++) {
        struct figure figure = figure_of(judged, *metric);
        if (!figure.new.is_set || (figure.check && deserves_row(judged, figure.check)))
            continue;
        start_row(out, (*metric)->short_title);
        struct formatted old = metric_format(*metric, figure.old.value);
        if (figure.old.is_set &&
            !same_text(old.text, metric_format(*metric, figure.new.value).text))
            buffer_printf(out, "%s -> ", old.text);
        buffer_printf(out, "%s%s\n", figure_format(figure).text,
                      figure.check ? "" : "; not judged, since no limit is set");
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
    buffer_printf(out, "%s at the start and %s at the end (%s) of a run of %s",
                  format_duration(early_ns).text, format_duration(late_ns).text,
                  format_change(late_ns / early_ns - 1).text, format_duration(last->at_ns).text);
    if (first->celsius.is_set && last->celsius.is_set)
        buffer_printf(out, "; the temperature went from %.0f to %.0f C", first->celsius.value,
                      last->celsius.value);
    buffer_add_char(out, '\n');
}

static void add_throttling(struct buffer *out, const struct discarded *discarded)
{
    const string_list *causes = &discarded->throttled_by;
    for (size_t i = 0; i < MAX(causes->count, 1); i++)
        buffer_printf(out, "%s%s", i > 0 ? " or " : "", causes->count ? causes->items[i] : "heat");
}

void wording_add_discarded(struct buffer *out, const struct discarded *discarded)
{
    struct buffer causes = {0};
    if (discarded->throttled > 0) {
        buffer_printf(&causes, ", %zu for ", discarded->throttled);
        add_throttling(&causes, discarded);
    }
    if (discarded->dropped > 0)
        buffer_printf(&causes, ", %zu for a lost connection", discarded->dropped);
    if (discarded->dark > 0)
        buffer_printf(&causes, ", %zu for a dark screen", discarded->dark);
    if (causes.length > 0)
        buffer_printf(out, "rounds of measuring that were thrown away and done again:%s",
                      causes.data + 1);
    buffer_release(&causes);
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
    if (names.length > 0 && reasons.length == 0 && judged->source)
        buffer_add_text(&names, " (the file has no data for that)");
    wording_add_row(out, ' ', "not checked", names.data);
    wording_add_row(out, ' ', "because", reasons.data);
    buffer_release(&names);
    buffer_release(&reasons);
}

static void add_version(struct buffer *out, const char *label, char *text)
{
    wording_add_row(out, ' ', label, text);
    free(text);
}

void wording_add_case(struct buffer *out, const struct result *result,
                      const struct case_result *judged, enum audience audience)
{
    size_t start = out->length;
    wording_add_row(out, 'x', "error", judged->entry.error);
    char *trade = trade_line(judged);
    wording_add_row(out, ' ', "in short", trade);
    free(trade);
    /* A comment is skimmed, and may be cut short, so there the failures come first. */
    add_checks(out, judged, audience, true);
    add_checks(out, judged, audience, false);
    if (side_is_language_model(&judged->side))
        add_language_figures(out, judged);
    else if (judged->verdict == VERDICT_PASS)
        add_start_up(out, judged);
    add_ungated_energy(out, judged);
    add_slowest(out, judged);
    if (!strstr(buffer_text(out) + start, or_empty(judged->not_compared)))
        wording_add_row(out, ' ', "not compared", judged->not_compared);
    wording_add_row(out, '?', "note", judged->note);
    for (size_t i = 0; i < judged->notes.count; i++)
        wording_add_row(out, ' ', "note", judged->notes.items[i]);
    add_sustained(out, &judged->side);
    struct buffer discarded = {0};
    wording_add_discarded(&discarded, &judged->discarded);
    wording_add_row(out, ' ', "discarded", discarded.data);
    buffer_release(&discarded);
    add_unchecked(out, judged);
    if (judged->side.trace_damage)
        wording_add_row(out, ' ', "trace", judged->side.trace_damage->message);
    if (judged->verdict == VERDICT_FAIL && audience == FOR_THE_OWNER) {
        add_version(out, "old version", version_text(result, judged, SIDE_OLD));
        add_version(out, "new version", version_text(result, judged, SIDE_NEW));
    }
    if (judged->verdict != VERDICT_PASS)
        wording_add_row(out, ' ', "repeat", judged->entry.repeat);
}

void wording_add_groups(struct buffer *out, const struct result *result)
{
    for (size_t i = 0; i < result->groups.count; i++)
        wording_add_row(out, 'x', "in common", result->groups.items[i].message);
}

void wording_add_unused(struct buffer *out, const struct result *result)
{
    enum { LISTED_IDS = 10 };
    const string_list *ids = &result->unused_baseline_cases;
    struct buffer list = {0};
    for (size_t i = 0; i < MIN(ids->count, LISTED_IDS); i++)
        buffer_printf(
            &list, "%s%s",
            i ? ", " : "these cases are in the baseline, but not in this config: ", ids->items[i]);
    if (ids->count > LISTED_IDS)
        buffer_printf(&list, " and %zu more", ids->count - LISTED_IDS);
    wording_add_row(out, ' ', "unused", list.data);
    buffer_release(&list);
}

void wording_add_advice(struct buffer *out, const struct result *result)
{
    for (size_t i = 0; i < result->advice.count; i++) {
        const struct advice *advice = &result->advice.items[i];
        char *line = xprintf("%s / %s: %s", or_empty(advice->benchmark), or_empty(advice->target),
                             or_empty(advice->message));
        wording_add_row(out, ' ', "advice", line);
        free(line);
    }
    for (size_t i = 0; i < result->trades.count; i++) {
        const struct trade *trade = &result->trades.items[i];
        char *line = xprintf("%s / %s%s%s: %s", or_empty(trade->benchmark), or_empty(trade->target),
                             trade->settings ? " / " : "", or_empty(trade->settings),
                             or_empty(trade->message));
        wording_add_row(out, ' ', "trade-off", line);
        free(line);
    }
}
