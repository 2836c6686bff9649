/* The one value that every report shows for a metric, and the metrics of a language model. */
#ifndef PERFGATE_REPORTS_FIGURES_H
#define PERFGATE_REPORTS_FIGURES_H

#include "reports/leading.h"

/* What a check compared, or else what each side gave alone. Only a check gives a change. */
struct figure {
    const struct metric *metric;
    struct optional new, old, change;
    const struct check *check; /* or NULL */
};

/* The metric may be NULL. */
struct figure figure_of(const struct case_result *judged, const struct metric *metric);

/* "20.1 tokens/s (-5.2%)", or "" if it has no value. */
struct formatted figure_format(struct figure figure);

/* The two rates first. Ends with NULL. */
extern const struct metric *const language_metrics[];

/* Whether it is of a language model, and has a rate. */
bool language_has_rate(const struct case_result *judged);

/* Keep only such cases, and give the metrics that any of them has. The caller frees the items. */
metric_list language_keep_cases(case_order *cases);

#endif
