#include "analyzers/bisect/question.h"

#include "analyzers/stats/stats.h"

#include <math.h>

/* Within 1.2% of stats_t_quantile(0.975), which is too slow to ask after every pair. */
static double t_for(double degrees_of_freedom)
{
    return 1.96 + 2.4 / (degrees_of_freedom - 0.975);
}

struct estimate step_estimate(const series *log_ratios)
{
    double count = (double)log_ratios->count,
           centre = stats_centre(log_ratios->items, log_ratios->count);
    double reach = count < 3
                       ? INFINITY
                       : t_for(count - 1) * stats_deviation(log_ratios->items, log_ratios->count) /
                             sqrt(count);
    return (struct estimate){centre, centre - reach, centre + reach};
}

bool step_is_answered(const struct question *question, const series *log_ratios)
{
    if (log_ratios->count < question->least_pairs)
        return false;
    struct estimate change = step_estimate(log_ratios);
    return log_ratios->count >= step_most_pairs(question) ||
           (!estimate_holds(change, question->marks[0]) &&
            !estimate_holds(change, question->marks[1]));
}
