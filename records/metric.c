#include "records/metric.h"

#include "records/record.h"

#include <ctype.h>

#define METRIC(identifier, ...) const struct metric identifier##_metric = {__VA_ARGS__};
#include "records/metric_rows.h"
#undef METRIC

const struct metric *const builtin_metrics[] = {
#define METRIC(identifier, ...) &identifier##_metric,
#include "records/metric_rows.h"
#undef METRIC
    NULL};

const char *const direction_names[] = {"lower", "higher", NULL};

const struct metric *metric_named(const char *name, const char *percentile)
{
    const struct metric *const *row = builtin_metrics;
    while (*row && !(same_text((*row)->name, name) &&
                     (!percentile || same_text((*row)->percentile, percentile))))
        row++;
    return *row;
}

bool metric_is_displaced(const struct metric *builtin, const metric_list *declared)
{
    for (size_t i = 0; declared && i < declared->count; i++) {
        if (same_text(declared->items[i]->name, builtin->name) ||
            same_text(declared->items[i]->key, builtin->key))
            return true;
    }
    return false;
}

const char *metric_unit(const struct metric *metric)
{
    return metric->unit_kind == UNIT_DURATION ? "ns"
           : metric->unit_kind == UNIT_SIZE   ? "bytes"
                                              : metric->unit;
}

struct formatted metric_key_for(const struct metric *metric, const char *stem)
{
    struct buffer key = {0};
    buffer_add_text(&key, stem);
    bool starts_word = true;
    for (struct span rest = span_of(metric_unit(metric)); rest.length > 0;) {
        const char *word = span_take(&rest, "/") ? "per" : span_take(&rest, "%") ? "percent" : NULL;
        if (word) {
            buffer_printf(&key, "_%s", word);
            starts_word = true;
            continue;
        }
        int letter = 'u';
        if (!span_take(&rest, "\u00b5") && !span_take(&rest, "\u03bc")) {
            letter = (unsigned char)*rest.data;
            rest = (struct span){rest.data + 1, rest.length - 1};
        }
        if (isalnum(letter))
            buffer_printf(&key, "%s%c", starts_word ? "_" : "", tolower(letter));
        starts_word = !isalnum(letter);
    }
    struct formatted formatted = format_text("%s", key.data);
    buffer_release(&key);
    return formatted;
}

struct formatted metric_format(const struct metric *metric, double value)
{
    if (metric->unit_kind != UNIT_OTHER)
        return (metric->unit_kind == UNIT_DURATION ? format_duration
                : metric->unit_kind == UNIT_SIZE   ? format_size
                                                   : format_whole)(value);
    /* Three significant digits, and an exponent only where that is far shorter. */
    double size = fabs(value);
    bool is_plain = size >= 1e-4 && size < 1e12;
    return format_text(is_plain ? "%.*f%s%s" : "%.*g%s%s",
                       is_plain ? (int)fmax(2 - floor(log10(size * 1.0005)), 0) : 3, value,
                       *metric->unit && *metric->unit != '%' ? " " : "", metric->unit);
}

double metric_round(const struct metric *metric, double value)
{
    /* A user's time may well be a few nanoseconds. */
    return metric->unit_kind == UNIT_OTHER || (metric->is_declared && value < 1000) ? value
                                                                                    : round(value);
}

bool metric_leads(const struct metric *metric)
{
    return metric->sampled == EACH_INFERENCE && metric->gating == GATED_BY_DEFAULT;
}

double metric_regression(const struct metric *metric, double change)
{
    return metric->better == LOWER_IS_BETTER ? change : -change;
}

bool metric_is_worse(const struct metric *metric, double value, double other)
{
    return metric_regression(metric, value - other) > 0;
}

static const char *word_for(const struct metric *metric, bool is_worse)
{
    static const char *const words[][2] = {
        {"faster", "slower"}, {"smaller", "larger"}, {"better", "worse"}};
    size_t row = metric->better == HIGHER_IS_BETTER   ? 2
                 : metric->unit_kind == UNIT_DURATION ? 0
                 : metric->unit_kind == UNIT_SIZE     ? 1
                                                      : 2;
    return words[row][is_worse];
}

const char *metric_word_for_better(const struct metric *metric)
{
    return word_for(metric, false);
}

const char *metric_word_for_worse(const struct metric *metric)
{
    return word_for(metric, true);
}
