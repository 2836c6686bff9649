/* Runs a trace through its reader, the sorter and the timeline, and again if once was not enough.
 */
#include "analyzers/timeline/timeline.h"

#include "analyzers/traces/reader.h"
#include "analyzers/traces/sorter.h"
#include "base/file.h"

#include <stdlib.h>

/* 40 MB of events: some ten seconds of a busy phone, where one flush is five at most. */
enum { USUAL_WINDOW_EVENTS = 1250000, BATCH_EVENTS = 4096, MOST_PASSES = 3 };

struct pass {
    struct event_sink sink;
    struct sorter *sorter;
};

static void hand_to_sorter(struct event_sink *sink)
{
    sorter_add(((struct pass *)sink)->sorter, sink->events, sink->count);
    sink->count = 0;
}

static bool read_once(struct span content, const struct trace_format *format,
                      struct reading *reading, enum sorter_mode *mode, struct timeline *timeline,
                      struct error *error)
{
    size_t window =
        timeline->options->window_events ? timeline->options->window_events : USUAL_WINDOW_EVENTS;
    struct pass pass = {
        .sink = {.events = xcalloc(BATCH_EVENTS, sizeof(struct event)),
                 .capacity = BATCH_EVENTS,
                 .flush = hand_to_sorter},
        .sorter = sorter_new(*mode, window, timeline_consume, timeline),
    };
    struct input input;
    input_init(&input, source_of_memory(content));
    *reading = (struct reading){
        .input = &input, .sink = &pass.sink, .names = reading->names, .memory = reading->memory};
    bool read = format->read(reading, error);
    hand_to_sorter(&pass.sink);
    read = read && sorter_finish(pass.sorter, error);
    timeline_finish(timeline);
    if (sorter_gave_up(pass.sorter)) {
        *mode = SORTER_SPILL;
        reading->wants_second_pass = true;
    }
    reading->input = NULL;
    reading->sink = NULL;
    input_release(&input);
    sorter_free(pass.sorter);
    free(pass.sink.events);
    return read;
}

static void summarise_damage(const struct timeline *timeline, const struct reading *reading,
                             struct trace_damage *damage)
{
    *damage = (struct trace_damage){
        .unfinished_slices = timeline->unfinished_slices,
        .dropped_inferences = timeline->dropped_inferences,
        .broken_inferences = timeline->broken_inferences,
        .cut_off = reading->cut_off,
        .cut_off_offset = reading->cut_off_offset,
        .names_overflowed = reading->names->overflowed,
        .scheduling_has_backup = timeline->has_totals,
    };
    memcpy(damage->lost, timeline->losses, sizeof damage->lost);
    /* A trace can report one loss twice: where it happened, and in its closing totals. */
    damage->lost[LOSS_KERNEL_BUFFER] =
        MAX(damage->lost[LOSS_KERNEL_BUFFER], timeline->placed_losses);
}

bool trace_summarise(const char *path, const struct trace_options *options,
                     struct trace_summary *summary, struct error *error)
{
    *summary = (struct trace_summary){0};
    struct span content;
    if (!file_map(path, &content, error))
        return false;
    const struct trace_format *format = trace_format_of(content);
    if (!format) {
        file_unmap(&content);
        return fail_input(error, "'%s' is not a trace", path);
    }
    struct names names;
    names_init(&names);
    struct reading reading = {.names = &names};
    enum sorter_mode mode = SORTER_WINDOW;
    struct timeline *timeline = timeline_new(&names, options);
    bool read;
    while ((read = read_once(content, format, &reading, &mode, timeline, error)) &&
           ++summary->passes < MOST_PASSES &&
           (reading.wants_second_pass || timeline->learnt_too_late)) {
        struct timeline *wiser = timeline_with_hindsight(timeline);
        timeline_free(timeline);
        timeline = wiser;
    }
    summary->format = format->name;
    summarise_contents(timeline, &summary->contents);
    summarise_damage(timeline, &reading, &summary->damage);
    if (timeline->has_chosen)
        summarise_inferences(timeline, summary);
    timeline_free(timeline);
    if (reading.memory)
        format->forget(reading.memory);
    names_release(&names);
    file_unmap(&content);
    return read;
}

void trace_summary_release(struct trace_summary *summary)
{
    json_decref(summary->contents.facts);
    json_decref(summary->contents.candidates);
    free(summary->process_name);
    free(summary->inferences.items);
    for (size_t i = 0; i < summary->operators.all.count; i++)
        free(summary->operators.all.items[i].name);
    free(summary->operators.all.items);
    for (size_t i = 0; i < summary->threads.competitors.count; i++)
        free(summary->threads.competitors.items[i].name);
    free(summary->threads.competitors.items);
    free(summary->threads.demand_ns.items);
    free(summary->memory.by_inference.items);
    free(summary->memory.by_time.items);
    *summary = (struct trace_summary){0};
}
