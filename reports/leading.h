/* Which metrics a report shows first: those for which metric_leads() holds. */
#ifndef PERFGATE_REPORTS_LEADING_H
#define PERFGATE_REPORTS_LEADING_H

#include "records/case.h"

typedef VECTOR(const struct case_result *) case_order;

/*
 * A case's leading metrics, the declared ones first. A language model's latency is among them only
 * where it is gated. The caller frees the items.
 */
metric_list leading_metrics(const struct case_result *judged);

/* The one that failed by most, or else the first. NULL if the case has none. */
const struct metric *leading_metric(const struct case_result *judged);

/* The check of a metric, or NULL. The metric may be NULL. */
const struct check *metric_check(const struct case_result *judged, const struct metric *metric);

/* Whether it is the check of a leading metric. It may be NULL. */
bool check_leads(const struct check *check);

/* By how much one inference, token or prompt takes longer. Unset unless it compared two. */
struct optional leading_change_ns(const struct case_result *judged,
                                  const struct comparison *compared);

#endif
