#include "analyzers/gate/device_change.h"

#include "analyzers/stats/stored.h"

#include <stdlib.h>

static void note_metric(struct case_result *judged, const struct metric_summary *today,
                        const struct baseline_entry *stored)
{
    const struct metric *metric = today->metric;
    series runs = baseline_values(stored, metric);
    double then = runs.count > 0 ? stats_median(runs.items, runs.count) : 0;
    if (then > 0 && today->median > 0 &&
        fabs(today->median / then - 1) > stored_limit(metric, &(struct gate){0}, &runs))
        add_line(&judged->notes,
                 "the device has changed%s: the baseline's own commit has a %s of %s today, and %s "
                 "is stored (%s); if that will last, accept this run with --replace",
                 judged->against->workload.library_sha256
                     ? ""
                     : ", or something on it that git does not hold, such as a package",
                 metric->name, metric_format(metric, today->median).text,
                 metric_format(metric, then).text, format_change(today->median / then - 1).text);
    free(runs.items);
}

void device_change_note(struct case_result *judged, const struct reference *reference)
{
    const struct git_sides *git = &judged->entry.git;
    if (reference->stored && git->baseline_not_run)
        add_line(&judged->notes, "timings are judged by the baseline's stored figures, since %s",
                 git->baseline_not_run);
    if (!reference->stored || !judged->against)
        return;
    add_line(&judged->notes, "timings are judged by taking turns with the baseline's commit, %.12s",
             or_empty(git->old));
    if (reference->differs)
        add_line(&judged->notes, "the device has changed since the baseline was accepted: %s",
                 reference->differs);
    for (size_t i = 0; i < judged->against->metrics.count; i++) {
        if (metric_leads(judged->against->metrics.items[i].metric))
            note_metric(judged, &judged->against->metrics.items[i], reference->stored);
    }
}
