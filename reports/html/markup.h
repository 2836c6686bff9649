/* Small pieces of HTML. `tag` may carry attributes, and is never a user's text. */
#ifndef PERFGATE_REPORTS_HTML_MARKUP_H
#define PERFGATE_REPORTS_HTML_MARKUP_H

#include "base/json.h"

/* The style sheet, embedded by the build. */
extern const char html_style[];

/* Append <tag>text</tag>, with the text escaped. */
void html_element(struct buffer *out, const char *tag, const char *text);

/* A verdict or a status, in words as well as colour. */
void html_badge(struct buffer *out, const char *status);

/* case.c: one case in full, under the anchor #case-NUMBER. */
void html_add_case(struct buffer *out, const json_t *result_case, size_t number);

/* plots.c: every plot that the case has data for. */
void html_add_plots(struct buffer *out, const json_t *result_case);

#endif
