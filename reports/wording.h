/* The words and the order that all reports share. */
#ifndef PERFGATE_REPORTS_WORDING_H
#define PERFGATE_REPORTS_WORDING_H

#include "records/result.h"
#include "reports/leading.h"

/* A case's verdict, with a pass that has a warning set apart. Worst first. */
enum tone { TONE_FAIL, TONE_ERROR, TONE_INCONCLUSIVE, TONE_WARN, TONE_PASS, TONE_COUNT };

extern const char *const tone_names[TONE_COUNT];

/* "FAIL", "ERROR", "INCONCLUSIVE" or "PASS". */
const char *wording_verdict(enum verdict verdict);

/* As the verdict, but "WARN" for a pass with a warning. */
const char *wording_outcome(const struct case_result *judged);

/* A check's short name, such as "fallback"; "" for NULL. */
const char *wording_check(const struct check *check);

/* Append "2 failed, 1 could not be measured, 5 passed". */
void wording_add_counts(struct buffer *out, const struct result *result);

/* Append ", 1 of them with a warning" to that, if any passed so. Waivers are counted apart. */
void wording_add_warned(struct buffer *out, const struct result *result);

/* Whether a check needs the reader's attention. */
bool wording_is_notable(const struct check *check);

/* False for the reason that names the machine's other processes. */
bool wording_is_public(const char *reason);

/* The first of its public reasons, or "". The check may be NULL. */
const char *wording_first_reason(const struct check *check);

enum tone wording_tone(const struct case_result *judged);

/* What went wrong in a case, or else its headline's message. Borrowed from the case. */
const char *wording_case_message(const struct case_result *judged);

/* The one check that best says how a case went, or NULL if it has none. */
const struct check *wording_headline(const struct case_result *judged);

/* Append "; also failed: peak memory, outputs" for the failures besides that one, if any. */
void wording_add_other_failures(struct buffer *out, const struct case_result *judged);

/* The result's cases, worst first. The caller frees the items. */
case_order wording_worst_first(const struct result *result);

/* Who reads it: the one who ran perfgate, or anyone who can see the merge request. */
enum audience { FOR_THE_OWNER, FOR_ANYONE };

/* The check may be NULL. The caller frees it. */
char *wording_message(const struct check *check, enum audience audience);

/*
 * Append a case as plain lines, without its title. A line is a mark, a label, and from this column
 * on its text. A label too long for that has a line of its own.
 */
enum { WORDING_TEXT_COLUMN = 15 };
void wording_add_case(struct buffer *out, const struct result *result,
                      const struct case_result *judged, enum audience audience);

/* One such line for each line of the text, which may be NULL. */
void wording_add_row(struct buffer *out, char mark, const char *label, const char *text);

/* The same for what holds across cases: what failures have in common, and what sweeps advise. */
void wording_add_groups(struct buffer *out, const struct result *result);
void wording_add_advice(struct buffer *out, const struct result *result);

/* The same for the baseline's cases that the config lacks. */
void wording_add_unused(struct buffer *out, const struct result *result);

/* Append how many rounds were done again, and why. Nothing if none was. */
void wording_add_discarded(struct buffer *out, const struct discarded *discarded);

#endif
