/* The words and the order that all reports share. */
#ifndef PERFGATE_REPORTS_WORDING_H
#define PERFGATE_REPORTS_WORDING_H

#include "base/json.h"

/* "FAIL", "ERROR", "INCONCLUSIVE" or "PASS", for a result or a case. */
const char *wording_verdict(const json_t *judged);

/* A check's short name, such as "fallback". */
const char *wording_check(const json_t *check);

/* Append "2 failed, 1 could not be measured, 5 passed". */
void wording_add_counts(struct buffer *out, const json_t *result);

/* Whether a check needs the reader's attention. */
bool wording_is_notable(const json_t *check);

/* A case's verdict, or "warn" for a pass with a warning. */
const char *wording_tone(const json_t *result_case);

/* Whether a case did not pass, or passed with a warning. */
bool wording_needs_attention(const json_t *result_case);

/* What went wrong in a case, or else its headline's message. Borrowed from the case. */
const char *wording_case_message(const json_t *result_case);

/* The one check that best says how a case went, or NULL if it has none. */
const json_t *wording_headline(const json_t *result_case);

/* The result's cases, worst first. The caller owns the array. */
json_t *wording_worst_first(const json_t *result);

/* Append a case as plain lines, in the terminal's layout, without its title. */
void wording_add_case(struct buffer *out, const json_t *result_case);

/* The same for what holds across cases: what failures have in common, and what sweeps advise. */
void wording_add_groups(struct buffer *out, const json_t *result);
void wording_add_advice(struct buffer *out, const json_t *result);

/* The same for the baseline's cases that the config lacks. */
void wording_add_unused(struct buffer *out, const json_t *result);

/* Append text so that it stays text in XML or HTML, inside an attribute too. */
void wording_add_escaped(struct buffer *out, const char *text);

#endif
