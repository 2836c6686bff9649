#include "analyzers/trim/cutter.h"

#include <stdlib.h>

static void sort_batch(struct cutter *cutter)
{
    sorter_add(cutter->sorter, cutter->batch, cutter->batch_count);
    cutter->batch_count = 0;
}

/* Only such whole slices go to the edges. The rest can be most of a trace in Chrome's format. */
static bool crosses_an_edge(struct cutter *cutter, const struct event *slice)
{
    const struct region *region = cutter_region(cutter, slice->time_ns);
    int64_t end_ns = slice->time_ns + slice->value;
    if (region->kind == REGION_INSIDE)
        return end_ns > region->to_ns;
    return region->stretch < cutter->options->stretches->count &&
           end_ns >= cutter->options->stretches->items[region->stretch].start_ns;
}

void cutter_pass_on(struct cutter *cutter)
{
    for (size_t i = 0; i < cutter->sink.count; i++) {
        const struct event *event = &cutter->record[i];
        if (event->kind == EVENT_SLICE && !crosses_an_edge(cutter, event))
            continue;
        cutter->batch[cutter->batch_count++] = *event;
        if (cutter->batch_count == SORTED_AT_ONCE)
            sort_batch(cutter);
    }
    cutter->sink.count = 0;
}

static void take_events(struct event_sink *sink)
{
    cutter_pass_on((struct cutter *)sink);
}

struct cutter *cutter_new(struct reading *reading, const struct trim_options *trim_options,
                          enum sorter_mode mode, size_t window_events)
{
    struct cutter *cutter = xcalloc(1, sizeof *cutter);
    cutter->sink = (struct event_sink){
        .events = cutter->record, .capacity = RECORD_EVENTS, .flush = take_events};
    cutter->reading = reading;
    cutter->options = trim_options;
    cutter->edges = edges_new(trim_options, reading->names);
    cutter->sorter = sorter_new(mode, window_events, edges_consume, cutter->edges);
    spool_init(&cutter->spool, trim_options->stretches->count);
    spool_init(&cutter->second_spool, trim_options->stretches->count);
    cutter_find_region(cutter, 0);
    return cutter;
}

void cutter_free(struct cutter *cutter)
{
    sorter_free(cutter->sorter);
    edges_free(cutter->edges);
    spool_release(&cutter->spool);
    spool_release(&cutter->second_spool);
    free(cutter);
}

bool cutter_finish(struct cutter *cutter, struct error *error)
{
    cutter_pass_on(cutter);
    sort_batch(cutter);
    int failure = cutter->spool.failure ? cutter->spool.failure : cutter->second_spool.failure;
    if (failure)
        return fail_system(error,
                           "cannot hold the excerpt in a temporary file: %s; point TMPDIR at a "
                           "folder with room for it",
                           strerror(failure));
    bool is_sorted = sorter_finish(cutter->sorter, error);
    edges_end_pass(cutter->edges);
    return is_sorted;
}

void cutter_find_region(struct cutter *cutter, int64_t time_ns)
{
    const stretch_list *stretches = cutter->options->stretches;
    size_t next = stretches_next(stretches, time_ns);
    struct region region = {REGION_FAR, next,
                            next ? stretches->items[next - 1].end_ns + 1 : INT64_MIN, INT64_MAX};
    if (next < stretches->count) {
        struct stretch stretch = stretches->items[next];
        int64_t lead_in_ns = MAX(stretch.start_ns - LEAD_IN_NS, region.from_ns);
        if (time_ns >= stretch.start_ns)
            region = (struct region){REGION_INSIDE, next, stretch.start_ns, stretch.end_ns};
        else if (time_ns >= lead_in_ns)
            region = (struct region){REGION_LEAD_IN, next, lead_in_ns, stretch.start_ns - 1};
        else
            region.to_ns = lead_in_ns - 1;
    }
    cutter->region = region;
}

/* A record gives at most one slice or counter, after any names that it mentions. */
static struct event *last_event(struct cutter *cutter)
{
    return cutter->sink.count ? &cutter->record[cutter->sink.count - 1] : NULL;
}

struct event *cutter_event_to_restate(struct cutter *cutter)
{
    struct event *event = last_event(cutter);
    if (!event || event->kind == EVENT_SLICE)
        return event && crosses_an_edge(cutter, event) ? event : NULL;
    return event->kind == EVENT_BEGIN || event->kind == EVENT_MEMORY ||
                   event->kind == EVENT_RUNNING_TOTAL || event->kind == EVENT_WAITING_TOTAL
               ? event
               : NULL;
}

static bool starts_an_inference(const struct cutter *cutter, const struct event *event)
{
    if (event->kind != EVENT_BEGIN && event->kind != EVENT_ASYNC_BEGIN)
        return false;
    enum slice_role role =
        meaning_of(names_text(cutter->reading->names, event->name), cutter->options->patterns).role;
    return role == ROLE_INFERENCE || role == ROLE_SUBMISSION;
}

bool cutter_drops_binder_step(struct cutter *cutter, struct event step)
{
    if (cutter_region(cutter, step.time_ns)->kind != REGION_INSIDE)
        return true;
    step.kind = EVENT_BINDER;
    step.from_kernel = true;
    emit(&cutter->sink, step);
    cutter_pass_on(cutter);
    return map_get(cutter->options->cut_transactions, (uint32_t)step.value) != MAP_MISSING;
}

bool cutter_keeps(struct cutter *cutter, struct spool *spool, int64_t time_ns)
{
    const struct region region = *cutter_region(cutter, time_ns);
    struct event *event = last_event(cutter);
    bool stays = region.kind == REGION_INSIDE;
    if (stays && event && event->kind == EVENT_SLICE)
        stays = !crosses_an_edge(cutter, event);
    /* The next inference may begin at the very instant at which the last one kept ends. */
    if (stays && event && time_ns == region.to_ns && starts_an_inference(cutter, event)) {
        event->time_ns++;
        stays = false;
    }
    if (stays)
        spool_note_stretch(spool, region.stretch);
    cutter_pass_on(cutter);
    return stays;
}
