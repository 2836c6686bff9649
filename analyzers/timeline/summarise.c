#include "analyzers/timeline/summarise.h"

#include "analyzers/timeline/choice.h"
#include "analyzers/timeline/summarise_parts.h"
#include "analyzers/timeline/timeline.h"
#include "analyzers/traces/pipeline.h"
#include "analyzers/traces/reader.h"

enum { MOST_PASSES = 4 };

static bool read_once(struct trace_source source, struct reading *reading, enum sorter_mode *mode,
                      struct timeline *timeline, struct error *error)
{
    size_t window = timeline->options->window_events;
    if (window == 0)
        window = trace_source_window(source, *mode);
    struct pipeline *pipeline = pipeline_new(*mode, window, timeline_consume, timeline);
    bool read = trace_source_read(source, reading, pipeline_sink(pipeline), NULL, error) &&
                pipeline_finish(pipeline, error);
    if (!pipeline_close(pipeline)) {
        *mode = SORTER_SPILL;
        reading->wants_second_pass = true;
    }
    timeline_finish(timeline);
    return read;
}

static void summarise_damage(const struct timeline *timeline, const struct reading *reading,
                             struct trace_damage *damage)
{
    *damage = (struct trace_damage){
        .unfinished_slices = timeline->unfinished_slices,
        .stray_ends = timeline->stray_ends,
        .foreign_lines = reading->foreign_lines,
        .dropped_inferences = timeline->dropped_inferences,
        .broken_inferences = timeline->broken_inferences,
        .cut_off = reading->cut_off,
        .cut_off_offset = reading->cut_off_offset,
        .passed_limits =
            reading->passed_limits | reading->names->passed_limits | timeline->passed_limits,
        .scheduling_has_backup = timeline->has_totals,
    };
    memcpy(damage->lost, timeline->losses, sizeof damage->lost);
    /* A trace can report one loss twice: where it happened, and in its closing totals. */
    damage->lost[LOSS_KERNEL_BUFFER] =
        MAX(damage->lost[LOSS_KERNEL_BUFFER], timeline->placed_losses);
}

/* Gives the last pass's timeline, which the caller frees, even on failure. */
static struct timeline *read_until_sure(struct trace_source source, struct reading *reading,
                                        const struct trace_options *options,
                                        struct trace_summary *summary, struct error *error)
{
    enum sorter_mode mode = SORTER_WINDOW;
    struct timeline *timeline = timeline_new(reading->names, options);
    while (read_once(source, reading, &mode, timeline, error)) {
        struct choice choice = choice_in_hindsight(timeline);
        summary->fitting_processes = choice.count;
        bool is_sure = !reading->wants_second_pass && !timeline->learnt_too_late &&
                       choice_held_from_start(timeline, choice);
        if (++summary->passes == MOST_PASSES || is_sure)
            break;
        struct timeline *wiser = timeline_with_hindsight(timeline);
        if (!reading->wants_second_pass)
            choice_impose(wiser, choice);
        timeline_free(timeline);
        timeline = wiser;
    }
    return timeline;
}

bool trace_summarise(struct trace_source source, const struct trace_options *options,
                     struct trace_summary *summary, struct error *error)
{
    *summary = (struct trace_summary){0};
    struct names names;
    names_init(&names);
    struct reading reading = {.names = &names};
    struct timeline *timeline = read_until_sure(source, &reading, options, summary, error);
    summarise_contents(timeline, &summary->contents);
    summarise_damage(timeline, &reading, &summary->damage);
    if (timeline->has_chosen && summary->fitting_processes == 1)
        summarise_inference_times(timeline, summary);
    power_rails_summarise(&timeline->rails, &names, summary);
    timeline_free(timeline);
    if (reading.memory)
        source.format->forget(reading.memory);
    names_release(&names);
    return !error->kind;
}
