/* Renders trends that have already been found. */
#ifndef PERFGATE_REPORTS_HISTORY_TREND_REPORT_H
#define PERFGATE_REPORTS_HISTORY_TREND_REPORT_H

#include "base/dated_series.h"
#include "base/json.h"
#include "base/units.h"

/* trend_text.c: for a terminal, with the newest news last. */
void trend_render_text(struct buffer *out, const json_t *trends);

/* In the unit that the metric's name ends with. */
struct formatted trend_figure(const char *metric, double value);

/* Our own words for a change's keys, whatever a saved result holds, so they are safe in markup. */
const char *trend_kind(const json_t *change);
const char *trend_cause(const json_t *change);

/* Each appends a phrase of plain text. */
void trend_add_counts(struct buffer *out, const json_t *trends);
void trend_add_size(struct buffer *out, const json_t *event);
void trend_add_range(struct buffer *out, const json_t *event);
void trend_add_cause(struct buffer *out, const json_t *event);
void trend_add_noise(struct buffer *out, const json_t *noisy_device);

/* reports/html/trend_page.c: one self-contained page with no scripts. */
void trend_render_page(struct buffer *out, const json_t *trends, const struct series_set *set);

/* reports/html/trend_section.c: the same for a result that has `trends`, inside its own page. */
void trend_add_section(struct buffer *out, const json_t *result);

/* reports/html/trend_body.c: what both hold. */
void trend_add_body(struct buffer *out, const json_t *trends, const struct series_set *set,
                    size_t most_other_plots);

/* reports/html/trend_plot.c: the values, with what `found` says of them. */
void trend_add_plot(struct buffer *out, const struct dated_series *series, const json_t *found);

#endif
