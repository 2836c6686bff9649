#include "analyzers/cases/notes.h"

#include "analyzers/stats/paired.h"
#include "analyzers/stats/shape.h"
#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TIMES_IN_A_LAUNCH = 400 };

struct tallies {
    series medians;
    size_t falling, rising, split;
    struct modes modes; /* of the last launch that was split */
};

static void tally_launch(struct tallies *all, const struct metric *metric, const series *values)
{
    if (values->count == 0)
        return;
    size_t count = MIN(values->count - warmup_of(metric, values), MOST_TIMES_IN_A_LAUNCH);
    const double *steady = values->items + values->count - count;
    struct modes modes;
    double drift = shape_drift(steady, count);
    *vector_push(&all->medians) = stats_median(steady, count);
    all->falling += drift < 0;
    all->rising += drift > 0;
    if (drift == 0 && shape_has_two_modes(steady, count, &modes)) {
        all->split++;
        all->modes = modes;
    }
}

static bool needs_naming(const struct metric *metric)
{
    return metric->is_declared || metric_is_of_tokens(metric);
}

static void note_two_modes(string_list *notes, const struct metric *metric, const char *of_what,
                           struct modes modes)
{
    add_line(notes,
             "%s%sthe %s fall into two groups, near %s and near %s (%s of them), so the median "
             "alone can mislead",
             needs_naming(metric) ? metric->name : "", needs_naming(metric) ? ": " : "", of_what,
             metric_format(metric, modes.low).text, metric_format(metric, modes.high).text,
             format_share(modes.high_share).text);
}

static void note_between_launches(struct case_result *judged, const struct metric *metric,
                                  const series *medians, const char *after_drift)
{
    struct modes modes;
    double drift = shape_drift(medians->items, medians->count);
    if (drift != 0)
        add_line(&judged->notes, "%s drifted by %s from the first launches to the last%s",
                 metric->name, format_change(drift).text, after_drift);
    else if (shape_has_two_modes(medians->items, medians->count, &modes))
        note_two_modes(&judged->notes, metric, "launches", modes);
}

static void note_metric(struct case_result *judged, const launch_samples *launches,
                        const struct metric *metric)
{
    struct tallies all = {0};
    for (size_t i = 0; i < launches->count; i++)
        tally_launch(&all, metric, values_of(&launches->items[i].values, metric));
    size_t count = all.medians.count;
    if (2 * MAX(all.falling, all.rising) > count)
        add_line(&judged->notes,
                 "%s never settles: %zu of %zu launches were still getting %s at the end",
                 metric->name, MAX(all.falling, all.rising), count,
                 metric_is_worse(metric, (double)all.rising, (double)all.falling)
                     ? metric_word_for_worse(metric)
                     : metric_word_for_better(metric));
    /* Samples may well differ in their times. */
    if (judged->side.workload.samples > 1)
        all.split = 0;
    if (2 * all.split > count)
        note_two_modes(&judged->notes, metric, needs_naming(metric) ? "values" : "inferences",
                       all.modes);

    note_between_launches(
        judged, metric, &all.medians,
        judged->against ? "; the two versions ran alternately, so the comparison is not affected"
                        : "");
    free(all.medians.items);
}

/* Evenly spaced, since a trend costs the square of its length. */
static double drift_of(const double *times, size_t count)
{
    double some[MOST_TIMES_IN_A_LAUNCH];
    size_t kept = MIN(count, COUNT_OF(some));
    for (size_t i = 0; i < kept; i++)
        some[i] = times[i * count / kept];
    return shape_drift(some, kept);
}

static void note_inferences(struct case_result *judged, const series *times)
{
    const struct metric *metric = &latency_metric;
    const double notably_slow = 1.5;
    size_t count = times->count - warmup_of(metric, times), few = MAX(count / 10, 1);
    const double *end = times->items + times->count, *steady = end - count;
    double drift = drift_of(steady, count), late_drift = drift_of(end - count / 2, count / 2),
           last = stats_median(end - few, few);
    struct modes modes;
    if (drift * late_drift > 0 || (drift < 0 && !warmup_has_settled(times->items, times->count)))
        add_line(&judged->notes,
                 "latency never settles: it went from %s to %s, and was still getting %s at the "
                 "end; record for longer",
                 format_duration(drift < 0 ? times->items[0] : stats_median(steady, few)).text,
                 format_duration(last).text,
                 drift > 0 ? metric_word_for_worse(metric) : metric_word_for_better(metric));
    else if (drift != 0)
        add_line(&judged->notes, "latency drifted by %s from the first inferences to the last",
                 format_change(drift).text);
    else if (shape_has_two_modes(steady, count, &modes))
        note_two_modes(&judged->notes, metric, "inferences", modes);
    /* With a time for loading, the reports give both. */
    if (!side_summary(&judged->side, &init_metric) &&
        times->items[0] > notably_slow * stats_median(steady, count))
        add_line(&judged->notes, "the first inference took %s, and is left out as warm-up",
                 format_duration(times->items[0]).text);
}

void notes_on_recording(struct case_result *judged, const inference_list *inferences)
{
    const struct metric_summary *latency = side_summary(&judged->side, &latency_metric);
    series times = {0};
    for (size_t i = 0; latency && i < inferences->count; i++)
        *vector_push(&times) = (double)inferences->items[i].duration_ns;
    if (times.count > 1)
        note_inferences(judged, &times);
    if (latency)
        note_between_launches(judged, &latency_metric, &latency->launches, "");
    free(times.items);
}

void notes_on_energy(struct case_result *judged, const struct energy_summary *energy)
{
    if (energy->lack)
        add_line(&judged->notes, "energy is not reported: %s", energy->lack);
    if (energy->rails == 0)
        return;
    struct buffer note = {0};
    buffer_printf(&note, "%zu power rail%s counted %s in %s; ", energy->rails,
                  plural(energy->rails), metric_format(&energy_metric, energy->total_mj).text,
                  format_duration(energy->duration_ns).text);
    if (energy->inferences > 0)
        buffer_printf(&note,
                      "the energy of an inference is an average over %zu inferences of all that "
                      "the device used, including the pauses between them (%s of that time)",
                      energy->inferences, format_share(1 - energy->busy_share).text);
    else if (energy->has_losses)
        buffer_add_text(&note, "events were lost, so that cannot be divided among the inferences");
    else
        buffer_printf(&note,
                      "the rails were read every %s, so the energy of one inference needs at least "
                      "%s of back-to-back inferences after warm-up",
                      format_duration(energy->interval_ns).text,
                      format_duration(INTERVALS_IN_A_BURST * energy->interval_ns).text);
    add_line(&judged->notes, "%s", buffer_text(&note));
    buffer_release(&note);
}

void notes_on_launches(struct case_result *judged, const launch_samples *launches)
{
    metric_list leading = {0};
    side_add_leading_metrics(&judged->side, &leading);
    for (size_t i = 0; i < leading.count; i++)
        note_metric(judged, launches, leading.items[i]);
    free(leading.items);
}

static void add_shapes(struct buffer *out, const json_t *shapes)
{
    const char *name, *separator = "";
    json_t *shape;
    json_object_foreach ((json_t *)shapes, name, shape) {
        char *sizes = json_dumps(shape, JSON_COMPACT | JSON_ENCODE_ANY);
        buffer_printf(out, "%s%s %s", separator, name, sizes ? sizes : "");
        separator = ", ";
        free(sizes);
    }
}

/* In order, since another export may give its outputs other names. */
static bool have_same_sizes(const json_t *new, const json_t *old)
{
    void *theirs = json_object_iter((json_t *)old);
    const char *name;
    json_t *sizes;
    json_object_foreach ((json_t *)new, name, sizes) {
        const json_t *namesake = json_object_get(old, name);
        if (!json_equal(sizes, namesake ? namesake : json_object_iter_value(theirs)))
            return false;
        theirs = json_object_iter_next((json_t *)old, theirs);
    }
    return theirs == NULL;
}

/* Shapes that the model does not fix decide the time, so they are part of the answer. */
static void note_input_shapes(struct case_result *judged)
{
    const struct workload_description *workload = &judged->side.workload;
    const json_t *old = judged->against ? judged->against->workload.shapes : NULL;
    bool differ = workload->shapes && old && !json_equal(workload->shapes, old);
    if (workload->fitted_samples > 0)
        add_line(&judged->notes,
                 "%zu of %zu sample%s had to be cut or padded to the sizes under dims:",
                 workload->fitted_samples, workload->samples, plural_of((double)workload->samples));
    if (!differ && workload->dynamic_inputs.count == 0)
        return;
    struct buffer note = {0};
    add_shapes(&note, workload->shapes);
    if (differ) {
        buffer_add_text(&note, "; the old version ran with ");
        add_shapes(&note, old);
    }
    if (workload->samples > 1)
        add_line(&judged->notes,
                 "the model ran on %zu samples; the median one has the input shapes %s",
                 workload->samples, buffer_text(&note));
    else
        add_line(&judged->notes, "the model ran with the input shapes %s", buffer_text(&note));
    buffer_release(&note);
}

static void note_debuggable_apps(struct case_result *judged)
{
    bool new = judged->side.workload.is_debuggable,
         old = judged->against && judged->against->workload.is_debuggable;
    if (!new && !old)
        return;
    const char *which = !judged->against || new == old ? "the app"
                        : new                          ? "only the new version of the app"
                                                       : "only the old version of the app";
    add_line(&judged->notes,
             "%s is debuggable, which slows its Java and Kotlin; measure release builds, marked "
             "profileable",
             which);
}

/* A voice that gives more audio takes longer, and may be no slower for each second of it. */
static void note_output_shapes(struct case_result *judged)
{
    const json_t *new = judged->side.workload.output_shapes,
                 *old = judged->against ? judged->against->workload.output_shapes : NULL;
    if (!new || !old || have_same_sizes(new, old))
        return;
    struct buffer note = {0};
    add_shapes(&note, new);
    buffer_add_text(&note, ", and the old version's are ");
    add_shapes(&note, old);
    add_line(
        &judged->notes,
        "the two versions produce different amounts of output: the new version's shapes are %s%s",
        buffer_text(&note),
        side_summary(&judged->side, &latency_per_output_metric)
            ? ""
            : "; to compare the time for each unit of output, set per_output in the benchmark");
    buffer_release(&note);
}

static void note_sentences(struct case_result *judged, const char *new, const char *old)
{
    if (new)
        add_line(&judged->notes, "%s", new);
    if (old && !same_text(new, old))
        add_line(&judged->notes, "in the old version, %s", old);
}

void notes_on_sides(struct case_result *judged)
{
    const struct side_result *new = &judged->side, *old = judged->against ? judged->against : new;
    note_sentences(judged, new->workload.untested_runtime, old->workload.untested_runtime);
    note_sentences(judged, new->workload.runtime_lacks, old->workload.runtime_lacks);
    note_input_shapes(judged);
    note_output_shapes(judged);
    note_debuggable_apps(judged);
    const struct workload_description *workload = &judged->side.workload;
    if (judged->entry.unchanged || !workload->fingerprint || !judged->against ||
        !same_text(judged->against->workload.fingerprint, workload->fingerprint))
        return;
    add_line(
        &judged->notes, "%s",
        workload->library_sha256
            ? "both versions are byte for byte the same, so any difference comes from the machine"
            : "both versions' settings and the files that they name are byte for byte the same");
}
