#include "analyzers/stats/stored.h"

double stored_limit(const struct metric *metric, const struct gate *gate, const series *runs)
{
    if (gate->max_regression.is_set || runs->count == 0)
        return gate_limit(gate, metric);
    double resolved = limit_of_value(metric, change_resolved_by(runs));
    /* Where the machine's load does not matter, one run is enough to know the level. */
    if (metric->least_drift > 0)
        resolved = fmax(isfinite(resolved) ? resolved : 0,
                        metric->least_drift / stats_median(runs->items, runs->count));
    return fmax(metric->default_limit, fmin(ceil(resolved * 1000) / 1000, WIDEST_STORED_LIMIT));
}
