#include "base/text.h"
#include "reports/history/trend_report.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_EVENTS = 50, FEW_RUNS = 10, MOST_CASES = 3, SHORT_HASH = 12, DAY_LENGTH = 10 };

struct formatted trend_figure(const char *metric, double value)
{
    if (value >= 0 && span_ends_with(span_of(metric), "_ns"))
        return format_duration(value);
    if (value >= 0 && span_ends_with(span_of(metric), "_bytes"))
        return format_size(value);
    struct formatted formatted;
    snprintf(formatted.text, sizeof formatted.text, value >= 1e3 && value < 1e7 ? "%.0f" : "%.4g",
             value);
    return formatted;
}

const char *trend_kind(const json_t *change)
{
    return json_text_is(change, "kind", "step") ? "step" : "creep";
}

const char *trend_cause(const json_t *change)
{
    return json_text_is(change, "cause", "code")          ? "code"
           : json_text_is(change, "cause", "environment") ? "environment"
                                                          : "device";
}

static size_t count_kind(const json_t *events, const char *kind)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(events); i++)
        count += json_text_is(json_array_get(events, i), "kind", kind);
    return count;
}

void trend_add_counts(struct buffer *out, const json_t *trends)
{
    const json_t *events = json_object_get(trends, "events");
    size_t steps = count_kind(events, "step"), creeps = count_kind(events, "creep"),
           noisy = json_array_size(json_object_get(trends, "noisy_devices"));
    buffer_printf(out, "%zu step%s, %zu creep%s and %zu noisy device%s in %zu series", steps,
                  plural(steps), creeps, plural(creeps), noisy, plural(noisy),
                  json_array_size(json_object_get(trends, "series")));
}

void trend_add_size(struct buffer *out, const json_t *event)
{
    const char *metric = json_text(event, "metric");
    buffer_printf(out, "%s %s -> %s", metric,
                  trend_figure(metric, json_number(event, "before")).text,
                  trend_figure(metric, json_number(event, "after")).text);
    if (json_has(event, "change"))
        buffer_printf(out, " (%s)", format_change(json_number(event, "change")).text);
}

static void add_commit(struct buffer *out, const char *commit)
{
    bool is_hash = commit[strspn(commit, "0123456789abcdef")] == '\0';
    buffer_add(out, commit, is_hash ? MIN(strlen(commit), SHORT_HASH) : strlen(commit));
}

void trend_add_range(struct buffer *out, const json_t *event)
{
    const json_t *from = json_object_get(event, "from"), *to = json_object_get(event, "to");
    buffer_printf(out, "%.*s to %.*s", DAY_LENGTH, json_text(from, "time"), DAY_LENGTH,
                  json_text(to, "time"));
    if (!json_has(from, "commit") || !json_has(to, "commit"))
        return;
    buffer_add_text(out, ", commits ");
    add_commit(out, json_text(from, "commit"));
    buffer_add_text(out, "..");
    add_commit(out, json_text(to, "commit"));
}

static void add_setting(struct buffer *out, const json_t *value)
{
    char *spelt = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(12));
    buffer_add_text(out, json_is_null(value) || !spelt ? "unset" : spelt);
    free(spelt);
}

void trend_add_cause(struct buffer *out, const json_t *event)
{
    json_t *differences = json_object_get(event, "environment"), *difference;
    if (json_text_is(event, "cause", "environment"))
        buffer_add_text(out, "the environment");
    else if (json_text_is(event, "cause", "code"))
        buffer_add_text(out, differences ? "the code, since other devices moved too" : "the code");
    else if (json_has(json_object_get(event, "from"), "commit") &&
             json_equal(json_at(event, "from.commit"), json_at(event, "to.commit")))
        buffer_add_text(out, "the device, since the commit is the same");
    else
        buffer_add_text(out,
                        "the device, since most of its cases moved, and other devices did not");
    const char *key;
    json_object_foreach (differences, key, difference) {
        buffer_printf(out, "; %s was ", key);
        add_setting(out, json_object_get(difference, "old"));
        buffer_add_text(out, ", and is ");
        add_setting(out, json_object_get(difference, "new"));
    }
}

void trend_add_noise(struct buffer *out, const json_t *noisy_device)
{
    buffer_printf(out,
                  "latency scatters by %.1f%% from run to run, up from %.1f%%, in %.0f of %.0f "
                  "cases since %.*s",
                  100 * json_number(noisy_device, "noise"),
                  100 * json_number(noisy_device, "earlier_noise"),
                  json_number(noisy_device, "noisy_cases"), json_number(noisy_device, "cases"),
                  DAY_LENGTH, json_text(noisy_device, "since"));
}

static void add_row(struct buffer *out, const char *label,
                    void (*add)(struct buffer *out, const json_t *item), const json_t *item)
{
    buffer_printf(out, "  %-8s ", label);
    add(out, item);
    buffer_add_char(out, '\n');
}

static void add_event(struct buffer *out, const json_t *event, const json_t *series)
{
    const json_t *members = json_object_get(event, "series");
    size_t count = json_array_size(members);
    buffer_printf(out, "%s  %s\n", json_text_is(event, "kind", "step") ? "STEP" : "CREEP",
                  json_text(event, count > 1 ? "subject" : "case"));
    add_row(out, "change", trend_add_size, event);
    add_row(out, "when", trend_add_range, event);
    add_row(out, "cause", trend_add_cause, event);
    for (size_t i = 0; count > 1 && i < MIN(count, MOST_CASES); i++) {
        size_t position = (size_t)json_integer_value(json_array_get(members, i));
        buffer_printf(out, "  %-8s %s\n", i == 0 ? "cases" : "",
                      json_text(json_array_get(series, position), "case"));
    }
    if (count > MOST_CASES)
        buffer_printf(out, "  %-8s and %zu more\n", "", count - MOST_CASES);
    buffer_add_char(out, '\n');
}

static double most_runs(const json_t *series)
{
    double most = 0;
    for (size_t i = 0; i < json_array_size(series); i++)
        most = MAX(most, json_number(json_array_get(series, i), "runs"));
    return most;
}

void trend_render_text(struct buffer *out, const json_t *trends)
{
    const json_t *events = json_object_get(trends, "events"),
                 *noisy = json_object_get(trends, "noisy_devices");
    if (json_array_size(events) > MOST_EVENTS)
        buffer_printf(out, "These are the newest %d of %zu; --json has all.\n\n", MOST_EVENTS,
                      json_array_size(events));
    for (size_t i = MIN(json_array_size(events), MOST_EVENTS); i-- > 0;)
        add_event(out, json_array_get(events, i), json_object_get(trends, "series"));
    for (size_t i = 0; i < json_array_size(noisy); i++) {
        buffer_printf(out, "NOISY  %s\n", json_text(json_array_get(noisy, i), "device"));
        add_row(out, "noise", trend_add_noise, json_array_get(noisy, i));
        buffer_printf(out, "  %-8s check its cooling, its battery and what else runs on it\n\n",
                      "next");
    }
    trend_add_counts(out, trends);
    if (json_array_size(events) == 0 && most_runs(json_object_get(trends, "series")) < FEW_RUNS)
        buffer_printf(out, "; with fewer than %d runs, that says little", FEW_RUNS);
    buffer_add_char(out, '\n');
}
