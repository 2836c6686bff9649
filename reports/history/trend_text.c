#include "base/text.h"
#include "reports/history/trend_report.h"

#include <stdlib.h>

enum { MOST_EVENTS = 50, FEW_RUNS = 10, MOST_CASES = 3, SHORT_HASH = 12, DAY_LENGTH = 10 };

const char *trend_metric_name(const struct metric *metric)
{
    return metric->is_declared ? metric->name : metric->key;
}

/* Four digits, since a step may be as small as 1%. */
struct formatted trend_bare_value(const struct metric *metric, double value)
{
    if (metric->unit_kind != UNIT_OTHER && value >= 0)
        return metric_format(metric, value);
    return format_text(value >= 1e3 && value < 1e7 ? "%.0f" : "%.4g", value);
}

struct formatted trend_counts(const struct trends *trends)
{
    size_t steps = 0, noisy = trends->noisy_devices.count;
    for (size_t i = 0; i < trends->events.count; i++)
        steps += trends->events.items[i].typical.kind == CHANGE_STEP;
    size_t creeps = trends->events.count - steps;
    return format_text("%zu sudden step%s, %zu slow creep%s and %zu noisy device%s in %zu series",
                       steps, plural(steps), creeps, plural(creeps), noisy, plural(noisy),
                       trends->series.count);
}

void trend_add_size(struct buffer *out, const struct trend_event *event)
{
    const struct metric *metric = event->metric;
    const struct trend_change *change = &event->typical;
    struct formatted (*format)(const struct metric *, double) =
        metric->is_declared ? metric_format : trend_bare_value;
    buffer_printf(out, "%s %s -> %s", trend_metric_name(metric),
                  format(metric, change->before).text, format(metric, change->after).text);
    if (change->change.is_set)
        buffer_printf(out, " (%s)", format_change(change->change.value).text);
    if (change->regressed != UNSTATED)
        buffer_printf(out, ", %s",
                      change->regressed == STATED_TRUE ? metric_word_for_worse(metric)
                                                       : metric_word_for_better(metric));
}

static void add_commit(struct buffer *out, const char *commit)
{
    bool is_hash = commit[strspn(commit, "0123456789abcdef")] == '\0';
    buffer_add(out, commit, is_hash ? MIN(strlen(commit), SHORT_HASH) : strlen(commit));
}

void trend_add_range(struct buffer *out, const struct trend_event *event)
{
    const struct trend_run *from = &event->typical.from, *to = &event->typical.to;
    buffer_printf(out, "%.*s to %.*s", DAY_LENGTH, or_empty(from->time), DAY_LENGTH,
                  or_empty(to->time));
    if (!from->commit || !to->commit)
        return;
    buffer_add_text(out, ", commits ");
    add_commit(out, from->commit);
    buffer_add_text(out, "..");
    add_commit(out, to->commit);
}

static void add_setting(struct buffer *out, const json_t *value)
{
    char *spelt = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(12));
    buffer_add_text(out, json_is_null(value) || !spelt ? "unset" : spelt);
    free(spelt);
}

void trend_add_cause(struct buffer *out, const struct trend_event *event)
{
    const struct trend_change *change = &event->typical;
    json_t *differences = change->environment, *difference;
    if (change->cause == CAUSED_BY_ENVIRONMENT)
        buffer_add_text(out, "the environment");
    else if (change->cause == CAUSED_BY_CODE)
        buffer_add_text(out, differences ? "the code, since other devices moved too" : "the code");
    else if (change->disturbance > 0)
        buffer_printf(out,
                      "the device, since other work kept the slower runs waiting %s of the time",
                      format_share(change->disturbance).text);
    else if (change->same_workload)
        buffer_add_text(out, "the device, since the model, runtime and settings are the same");
    else if (change->from.commit && same_text(change->from.commit, change->to.commit))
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

void trend_add_noise(struct buffer *out, const struct noisy_device *noisy)
{
    buffer_printf(out,
                  "%s varies by %.1f%% from run to run, up from %.1f%%, in %zu of %zu cases "
                  "since %.*s",
                  noisy->metric->name, 100 * noisy->noise, 100 * noisy->earlier_noise,
                  noisy->noisy_cases, noisy->cases, DAY_LENGTH, noisy->since);
}

static void add_event(struct buffer *out, const struct trend_event *event,
                      const struct trends *trends)
{
    size_t count = event->positions.count;
    buffer_printf(out, "%s  %s", event->typical.kind == CHANGE_STEP ? "STEP" : "CREEP",
                  count > 1 ? event->subject : event->id);
    buffer_add_text(out, "\n  change   ");
    trend_add_size(out, event);
    buffer_add_text(out, "\n  when     ");
    trend_add_range(out, event);
    buffer_add_text(out, "\n  cause    ");
    trend_add_cause(out, event);
    for (size_t i = 0; i < event->typical.bisect.count; i++)
        buffer_printf(out, "\n  %-8s %s", i == 0 ? "find it" : "or",
                      event->typical.bisect.items[i]);
    for (size_t i = 0; count > 1 && i < MIN(count, MOST_CASES); i++)
        buffer_printf(out, "\n  %-8s %s", i == 0 ? "cases" : "",
                      trends->series.items[(size_t)event->positions.items[i]].id);
    if (count > MOST_CASES)
        buffer_printf(out, "\n  %-8s and %zu more", "", count - MOST_CASES);
    buffer_add_text(out, "\n\n");
}

static size_t most_runs(const struct trends *trends)
{
    size_t most = 0;
    for (size_t i = 0; i < trends->series.count; i++)
        most = MAX(most, trends->series.items[i].runs);
    return most;
}

void trend_render_text(struct buffer *out, const struct trends *trends)
{
    if (trends->events.count > MOST_EVENTS)
        buffer_printf(out, "These are the newest %d of %zu; --json has all.\n\n", MOST_EVENTS,
                      trends->events.count);
    for (size_t i = MIN(trends->events.count, MOST_EVENTS); i-- > 0;)
        add_event(out, &trends->events.items[i], trends);
    for (size_t i = 0; i < trends->noisy_devices.count; i++) {
        buffer_printf(out, "NOISY  %s\n  noise    ", trends->noisy_devices.items[i].device);
        trend_add_noise(out, &trends->noisy_devices.items[i]);
        buffer_add_text(
            out,
            "\n  next     check the device's cooling, its battery and what else runs on it\n\n");
    }
    buffer_add_text(out, trend_counts(trends).text);
    if (trends->events.count == 0 && most_runs(trends) < FEW_RUNS)
        buffer_printf(out, "; the history has fewer than %d runs, too few to show most changes",
                      FEW_RUNS);
    buffer_add_char(out, '\n');
}
