/* Renders trends that have already been found. */
#ifndef PERFGATE_REPORTS_HISTORY_TREND_REPORT_H
#define PERFGATE_REPORTS_HISTORY_TREND_REPORT_H

#include "records/result.h"

/* trend_text.c: for a terminal, with the newest news last. */
void trend_render_text(struct buffer *out, const struct trends *trends);

/* A declared metric's own name, or else its key. */
const char *trend_metric_name(const struct metric *metric);

/* As metric_format(), but a unit that the user declared is left out. */
struct formatted trend_bare_value(const struct metric *metric, double value);

/* "1 sudden step, 0 slow creeps and 0 noisy devices in 2 series". */
struct formatted trend_counts(const struct trends *trends);

/* Each appends a phrase of plain text. */
void trend_add_size(struct buffer *out, const struct trend_event *event);
void trend_add_range(struct buffer *out, const struct trend_event *event);
void trend_add_cause(struct buffer *out, const struct trend_event *event);
void trend_add_noise(struct buffer *out, const struct noisy_device *noisy);

/* reports/html/trend_page.c: one self-contained page with no scripts. The series need points. */
void trend_render_page(struct buffer *out, const struct trends *trends);

/* reports/html/trend_section.c: the same inside a result's own page, if its cases have trends. */
void trend_add_section(struct buffer *out, const struct result *result);

/* reports/html/trend_body.c: what both hold. */
void trend_add_body(struct buffer *out, const struct trends *trends, size_t most_other_plots);

/* reports/html/trend_plot.c: for a series with at least one point. */
void trend_add_plot(struct buffer *out, const struct series_trend *trend);

#endif
