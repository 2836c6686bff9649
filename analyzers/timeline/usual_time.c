#include "analyzers/timeline/usual_time.h"

#include "analyzers/stats/stats.h"

#include <math.h>

/* Wide enough for a core that is shared now and then, which slows all operators alike. */
static const double NEAR = 1.5;
/* Profilers count whole microseconds, and only a mean over both neighbours sees between them. */
static const double ONE_TICK_NS = 1000;

void usual_time_set(struct operator_time *part, double *times_ns, size_t count)
{
    if (count == 0)
        return;
    stats_sort(times_ns, count);
    size_t kept = (count - 1) / 4 + 1;
    double quartile_ns = times_ns[kept - 1];
    while (kept < count && times_ns[kept] <= fmax(quartile_ns * NEAR, quartile_ns + ONE_TICK_NS))
        kept++;
    part->typical_ns = fmax(stats_mean(times_ns, kept), 0);
    part->is_usually_zero = part->typical_ns == 0;
    if (!part->is_usually_zero)
        part->typical_error =
            stats_deviation(times_ns, kept) / sqrt((double)kept) / part->typical_ns;
}

series inference_durations(const inference_list *inferences, size_t first)
{
    series times = {0};
    for (size_t i = first; i < inferences->count; i++)
        *vector_push(&times) = (double)inferences->items[i].duration_ns;
    return times;
}
