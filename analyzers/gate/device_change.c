/* What a baseline's stored figures say, once its own commit has been run again beside them. */
#include "analyzers/gate/acceptance.h"
#include "analyzers/gate/reference.h"
#include "analyzers/stats/stored.h"

#include <stdlib.h>

static void add_shift(struct buffer *signs, const struct metric_summary *today,
                      const struct baseline_entry *stored)
{
    const struct metric *metric = today->metric;
    series runs = baseline_values(stored, metric);
    double then = runs.count > 0 ? stats_median(runs.items, runs.count) : 0;
    if (then > 0 && today->median > 0 &&
        fabs(today->median / then - 1) > stored_limit(metric, &(struct gate){0}, &runs)) {
        buffer_separate(signs, "; ");
        buffer_printf(
            signs, "the baseline's commit now has a %s of %s, but had %s when it was stored (%s)",
            metric->name, metric_format(metric, today->median).text,
            metric_format(metric, then).text, format_change(today->median / then - 1).text);
    }
    free(runs.items);
}

static void note_change(struct case_result *judged, const struct reference *reference)
{
    struct buffer signs = {0};
    for (size_t i = 0; i < judged->against->metrics.count; i++) {
        if (metric_leads(judged->against->metrics.items[i].metric))
            add_shift(&signs, &judged->against->metrics.items[i], reference->stored);
    }
    if (reference->differs) {
        buffer_separate(&signs, "; ");
        buffer_add_text(&signs, reference->differs);
    }
    const char *or_else = reference->differs ? ""
                          : judged->disturbance.value > DISTURBING_WAIT_SHARE
                              ? ", or was only busy with other work"
                          : !judged->against->workload.library_sha256
                              ? ", or something outside git has, such as an installed package"
                              : "";
    if (signs.length > 0)
        set_format(&judged->note,
                   "the device has changed%s: %s; if that is permanent, store a passing run with "
                   "'perfgate accept --replace'",
                   or_else, signs.data);
    buffer_release(&signs);
}

/* As the command that repeats the case spells it, quoted for a shell. */
static struct span config_of(const struct case_result *judged)
{
    struct span command = span_of(or_empty(judged->entry.repeat));
    const char *flags = span_take(&command, "perfgate run ") ? strstr(command.data, " --") : NULL;
    return flags ? (struct span){command.data, (size_t)(flags - command.data)} : span_of("CONFIG");
}

void device_change_note(struct case_result *judged, const struct reference *reference)
{
    const struct git_sides *git = &judged->entry.git;
    if (reference->stored && git->baseline_not_run)
        set_format(&judged->note,
                   "timings are compared with the baseline's stored figures, since %s",
                   git->baseline_not_run);
    if (!reference->stored || !judged->against)
        return;
    add_line(&judged->notes,
             "timings are compared with the baseline's commit, %.12s, which was measured again in "
             "this run",
             or_empty(git->old));
    for (size_t i = 0; i < judged->checks.count; i++) {
        if (judged->checks.items[i].status != STATUS_FAIL ||
            !check_comparison(&judged->checks.items[i])->regressed)
            continue;
        add_line(&judged->notes,
                 "to find the commit that caused this, run: perfgate bisect %.*s --good %.12s "
                 "--bad HEAD",
                 SPAN_ARGS(config_of(judged)), or_empty(git->old));
        break;
    }
    note_change(judged, reference);
}
