/* Small pieces of HTML. A tag or a format may carry attributes, and is never a user's text. */
#ifndef PERFGATE_REPORTS_HTML_MARKUP_H
#define PERFGATE_REPORTS_HTML_MARKUP_H

#include "records/metric.h"
#include "records/record.h"
#include "reports/escaping.h"

/* style.css, which every page starts from, and trends.css. The build embeds them. */
extern const char html_style[], html_trend_style[];

/* Start a page that has no script, up to its <main>. */
void html_open_plain_page(struct buffer *out, const char *title, const char *body_class);

/* Append <tag>text</tag>, with the text escaped. */
void html_element(struct buffer *out, const char *tag, const char *text);

/* Append a check's sentence, escaped, with real arrows, and no break between number and unit. */
void html_sentence(struct buffer *out, struct span text);

/* A verdict or a status, as a sign and a word as well as a colour. */
void html_badge(struct buffer *out, const char *status);

/* A command for the reader to copy. */
void html_command(struct buffer *out, const char *command);

/* A cell that sorts by its number, or an empty one if that is not set. */
void html_number_cell(struct buffer *out, struct optional number,
                      struct formatted (*format)(double));
void html_metric_cell(struct buffer *out, struct optional number, const struct metric *metric);

/* "+1.2 ms" or "-1.2 ms". */
struct formatted format_signed_duration(double ns);

/* Where the value lies between the two, as a finite percentage. */
double html_percent(double value, double from, double to);

#endif
