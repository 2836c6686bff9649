#include "reports/wording.h"

#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

static const struct {
    const char *name, *shout, *counted;
} verdicts[] = {
    {"fail", "FAIL", "failed"},
    {"error", "ERROR", "could not be measured"},
    {"inconclusive", "INCONCLUSIVE", "inconclusive"},
    {"pass", "PASS", "passed"},
};

const char *wording_verdict(const json_t *judged)
{
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        if (json_text_is(judged, "verdict", verdicts[i].name))
            return verdicts[i].shout;
    }
    return "ERROR";
}

const char *wording_check(const json_t *check)
{
    return json_text(check, json_has(check, "short_title") ? "short_title" : "name");
}

void wording_add_counts(struct buffer *out, const json_t *result)
{
    const char *separator = "";
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        double count = json_number(json_object_get(result, "counts"), verdicts[i].name);
        if (count > 0) {
            buffer_printf(out, "%s%.0f %s", separator, count, verdicts[i].counted);
            separator = ", ";
        }
    }
}

/* In a result without `owed`, the gates that were set were all that a case owed. */
static bool is_owed(const json_t *check)
{
    return json_flag(check, json_has(check, "owed") ? "owed" : "set_in_config");
}

bool wording_is_notable(const json_t *check)
{
    return !json_text_is(check, "status", "pass") &&
           (!json_text_is(check, "status", "not_checked") || is_owed(check));
}

const json_t *wording_headline(const json_t *result_case)
{
    const json_t *checks = json_object_get(result_case, "checks"),
                 *found = json_find(checks, "status", "fail");
    for (size_t i = 0; !found && i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        if (is_owed(check) && wording_is_notable(check) && !json_text_is(check, "status", "warn"))
            found = check;
    }
    found = found ? found : json_find(checks, "status", "warn");
    return found ? found : json_array_get(checks, 0);
}

static bool has_warning(const json_t *result_case)
{
    return json_find(json_object_get(result_case, "checks"), "status", "warn") != NULL;
}

const char *wording_tone(const json_t *result_case)
{
    return json_text_is(result_case, "verdict", "pass") && has_warning(result_case)
               ? "warn"
               : json_text(result_case, "verdict");
}

bool wording_needs_attention(const json_t *result_case)
{
    return strcmp(wording_tone(result_case), "pass") != 0;
}

const char *wording_case_message(const json_t *result_case)
{
    return json_text_is(result_case, "verdict", "error")
               ? json_text(result_case, "error")
               : json_text(wording_headline(result_case), "message");
}

json_t *wording_worst_first(const json_t *result)
{
    const json_t *cases = json_object_get(result, "cases");
    json_t *sorted = json_array();
    for (size_t rank = 0; rank < 2 * COUNT_OF(verdicts); rank++) {
        for (size_t i = 0; i < json_array_size(cases); i++) {
            json_t *result_case = json_array_get(cases, i);
            if (json_text_is(result_case, "verdict", verdicts[rank / 2].name) &&
                has_warning(result_case) == (rank % 2 == 0))
                json_array_append(sorted, result_case);
        }
    }
    return sorted;
}

static void add_row(struct buffer *out, char mark, const char *label, const char *text)
{
    struct span rest = span_of(text);
    for (struct span line; span_take_line(&rest, &line); mark = ' ', label = "")
        buffer_printf(out, "%c %-12s %.*s\n", mark, label, SPAN_ARGS(line));
}

static bool same_member(const json_t *check, const json_t *other, const char *key)
{
    return json_equal(json_object_get(check, key), json_object_get(other, key));
}

/* A missing baseline, say, is every check's reason. It is given after the last of them. */
static bool is_explained_later(const json_t *checks, size_t index)
{
    const json_t *check = json_array_get(checks, index);
    for (size_t i = index + 1; i < json_array_size(checks); i++) {
        const json_t *later = json_array_get(checks, i);
        if (json_text_is(check, "status", "not_comparable") &&
            same_member(check, later, "status") && same_member(check, later, "because"))
            return true;
    }
    return false;
}

static void add_check(struct buffer *out, const json_t *checks, size_t index)
{
    const json_t *check = json_array_get(checks, index);
    bool notable = wording_is_notable(check);
    char mark = notable ? '?' : ' ';
    if (json_text_is(check, "status", "fail"))
        mark = 'x';
    else if (json_text_is(check, "status", "warn"))
        mark = '!';
    add_row(out, mark, wording_check(check), json_text(check, "message"));
    if (!notable || is_explained_later(checks, index))
        return;
    const json_t *because = json_object_get(check, "because");
    for (size_t i = 0; i < json_array_size(because); i++)
        add_row(out, ' ', i == 0 ? "because" : "", json_text_at(because, i));
    add_row(out, ' ', "next", json_text(check, "next"));
}

static void add_start_up(struct buffer *out, const json_t *result_case)
{
    const json_t *loading = json_at(result_case, "metrics.init_ns"),
                 *first = json_at(result_case, "metrics.first_inference_ns");
    if (!loading || !first)
        return;
    buffer_printf(out, "  %-12s %s to load, %s for the first inference\n", "start-up",
                  format_duration(json_number(loading, "median")).text,
                  format_duration(json_number(first, "median")).text);
}

static void add_sustained(struct buffer *out, const json_t *result_case)
{
    const json_t *points = json_object_get(result_case, "sustained"),
                 *first = json_array_get(points, 0),
                 *last = json_array_get(points, json_array_size(points) - 1);
    double early_ns = json_number(json_at(result_case, "metrics.early_latency_ns"), "median"),
           late_ns = json_number(json_at(result_case, "metrics.late_latency_ns"), "median");
    if (early_ns <= 0)
        return;
    buffer_printf(out, "  %-12s %s early, %s late (%s) over %s", "sustained",
                  format_duration(early_ns).text, format_duration(late_ns).text,
                  format_change(late_ns / early_ns - 1).text,
                  format_duration(json_number(last, "at_ns")).text);
    if (json_has(first, "celsius"))
        buffer_printf(out, "; from %.0f to %.0f C", json_number(first, "celsius"),
                      json_number(last, "celsius"));
    buffer_add_char(out, '\n');
}

static void add_discarded(struct buffer *out, const json_t *result_case)
{
    const json_t *discarded = json_object_get(result_case, "discarded");
    if (discarded)
        buffer_printf(out, "  %-12s %.0f for heat, %.0f for a dropped link\n", "done again",
                      json_number(discarded, "throttled"), json_number(discarded, "dropped"));
}

/* For a profile that has nothing to say of fallback, this is its whole news. */
static void add_slowest(struct buffer *out, const json_t *result_case)
{
    enum { LISTED_OPERATORS = 5 };
    const json_t *operators = json_object_get(result_case, "slowest_operators"),
                 *fallback =
                     json_find(json_object_get(result_case, "checks"), "name", "delegate_fallback");
    if (!json_text_is(fallback, "status", "not_checked"))
        return;
    for (size_t i = 0; i < MIN(json_array_size(operators), LISTED_OPERATORS); i++) {
        const json_t *entry = json_array_get(operators, i);
        buffer_printf(out, "  %-12s %s  %s\n", i == 0 ? "slowest" : "",
                      format_duration(json_number(entry, "time_ns")).text,
                      json_text(entry, "name"));
    }
}

void wording_add_case(struct buffer *out, const json_t *result_case)
{
    const json_t *checks = json_object_get(result_case, "checks");
    bool passed = json_text_is(result_case, "verdict", "pass");
    struct buffer unchecked = {0}, reasons = {0};
    size_t start = out->length;
    add_row(out, 'x', "error", json_text(result_case, "error"));
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        bool has_evidence = json_object_size(json_object_get(check, "evidence")) > 0;
        if (wording_is_notable(check) ||
            (has_evidence && (json_text_is(check, "name", "latency") ||
                              (passed && !json_text_is(check, "name", "model_size") &&
                               !json_text_is(check, "name", "partitions"))))) {
            add_check(out, checks, i);
        } else if (!has_evidence) {
            buffer_separate(&unchecked, ", ");
            buffer_add_text(&unchecked, wording_check(check));
            const char *reason = json_text_at(json_object_get(check, "because"), 0);
            if (!strstr(buffer_text(&reasons), reason) &&
                !strstr(json_text(result_case, "error"), reason))
                buffer_printf(&reasons, "%s\n", reason);
        }
    }
    if (passed)
        add_start_up(out, result_case);
    add_slowest(out, result_case);
    if (!strstr(buffer_text(out) + start, json_text(result_case, "not_compared")))
        add_row(out, ' ', "not compared", json_text(result_case, "not_compared"));
    add_row(out, '?', "note", json_text(result_case, "note"));
    for (size_t i = 0; i < json_array_size(json_object_get(result_case, "notes")); i++)
        add_row(out, ' ', "note", json_text_at(json_object_get(result_case, "notes"), i));
    add_sustained(out, result_case);
    add_discarded(out, result_case);
    add_row(out, ' ', "not checked", buffer_text(&unchecked));
    add_row(out, ' ', "because", buffer_text(&reasons));
    add_row(out, ' ', "trace", json_text(json_object_get(result_case, "trace_damage"), "message"));
    if (!passed)
        add_row(out, ' ', "repeat", json_text(result_case, "repeat"));
    buffer_release(&unchecked);
    buffer_release(&reasons);
}

void wording_add_groups(struct buffer *out, const json_t *result)
{
    const json_t *group;
    size_t i;
    json_array_foreach (json_object_get(result, "groups"), i, group)
        add_row(out, 'x', "in common", json_text(group, "message"));
}

void wording_add_unused(struct buffer *out, const json_t *result)
{
    enum { LISTED_IDS = 10 };
    const json_t *ids = json_object_get(result, "unused_baseline_cases");
    size_t count = json_array_size(ids);
    struct buffer list = {0};
    for (size_t i = 0; i < MIN(count, LISTED_IDS); i++)
        buffer_printf(&list, "%s%s",
                      i ? ", " : "in the baseline, but not in this config: ", json_text_at(ids, i));
    if (count > LISTED_IDS)
        buffer_printf(&list, " and %zu more", count - LISTED_IDS);
    add_row(out, ' ', "unused", buffer_text(&list));
    buffer_release(&list);
}

void wording_add_advice(struct buffer *out, const json_t *result)
{
    const json_t *advice;
    size_t i;
    json_array_foreach (json_object_get(result, "advice"), i, advice) {
        char *line = xprintf("%s / %s: %s", json_text(advice, "benchmark"),
                             json_text(advice, "target"), json_text(advice, "message"));
        add_row(out, ' ', "advice", line);
        free(line);
    }
}

void wording_add_escaped(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            buffer_printf(out, "&#%d;", *text);
        else
            buffer_add_char(out, *text);
    }
}
