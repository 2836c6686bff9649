/* The figures by which every report shows a language model. */
#ifndef PERFGATE_REPORTS_LANGUAGE_H
#define PERFGATE_REPORTS_LANGUAGE_H

#include "reports/leading.h"

struct language_figure {
    const struct metric *metric;
    const char *title, *label; /* for a table's heading, and for the terminal's column */
};

typedef VECTOR(const struct language_figure *) figure_list;

/* The two rates first. Ends with one that has no metric. */
extern const struct language_figure language_figures[];

/* What a check compared, or else what each side gave alone. Only a check gives a change. */
struct figure_values {
    struct optional new, old, change;
    const struct check *check; /* or NULL */
};

struct figure_values language_values(const struct case_result *judged, const struct metric *metric);

/* Those of the cases that are of a language model and have a rate. The caller frees the items. */
case_order language_cases(const case_order *cases);

/* Those that any of the cases has. The caller frees the items. */
figure_list language_figures_of(const case_order *cases);

/* Append "20.1 tokens/s (-5.2%)", or nothing. */
void language_add_value(struct buffer *out, const struct metric *metric,
                        struct figure_values values);

/* Append "prefill 120 tokens/s (+0.1%), decode ...". False, with nothing, for any other case. */
bool language_add_rates(struct buffer *out, const struct case_result *judged);

#endif
