/* What a trace holds, whatever ran in it. */
#include "analyzers/timeline/summarise_parts.h"

#include "analyzers/timeline/ranking.h"
#include "analyzers/timeline/threads.h"
#include "base/units.h"

#include <stdlib.h>

enum { LISTED_NAMES = 5, LISTED_THREADS = 5, LISTED_PROCESSES = 3 };

static void set_integer(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

static void add_slices(const struct timeline *timeline, json_t *facts)
{
    ranking names = {0};
    int64_t count = 0, total_ns = 0;
    for (uint32_t i = 0; i < timeline->name_states.count; i++) {
        const struct name_state *state = &timeline->name_states.items[i];
        count += state->count;
        accumulate(&total_ns, state->total_ns);
        if (state->count > 0)
            *vector_push(&names) = (struct ranked){state->total_ns, i};
    }
    json_t *slices = json_member_object(facts, "thread_slices"),
           *longest = json_member_array(facts, "longest_slice_names");
    set_integer(slices, "count", count);
    json_object_set_new(slices, "total_ns", count ? json_integer(total_ns) : json_null());

    ranking_keep_largest(&names, LISTED_NAMES);
    for (size_t i = 0; i < names.count; i++) {
        json_t *row = json_append_object(longest);
        json_set_text(row, "name", names_text(timeline->names, names.items[i].id));
        set_integer(row, "count", timeline->name_states.items[names.items[i].id].count);
        set_integer(row, "total_ns", names.items[i].size);
    }
    free(names.items);
}

static void add_busiest_threads(const struct timeline *timeline, json_t *facts)
{
    ranking busiest = {0};
    for (size_t i = 0; i < timeline->threads.count; i++) {
        const struct thread *thread = &timeline->threads.items[i];
        if (thread->running_ns > 0)
            *vector_push(&busiest) = (struct ranked){thread->running_ns, thread->id};
    }
    ranking_keep_largest(&busiest, LISTED_THREADS);
    for (size_t i = 0; i < busiest.count; i++) {
        const struct thread *thread = threads_find(timeline, busiest.items[i].id);
        json_t *row = json_append_object(json_member_array(facts, "busiest_threads"));
        set_integer(row, "tid", thread->id);
        set_integer(row, "running_ns", thread->running_ns);
        set_integer(row, "runnable_ns", thread->runnable_ns);
        if (thread->extra_runnable_ns > 0)
            set_integer(json_member_object(facts, "extra_runnable_ns"),
                        format_whole(thread->id).text, thread->extra_runnable_ns);
        json_set_text(json_member_object(facts, "thread_names"), format_whole(thread->id).text,
                      names_text(timeline->names, thread->name));
    }
    free(busiest.items);
}

static int64_t peak_anonymous(const struct thread *thread)
{
    return thread->memory ? thread->memory->peak_anonymous_bytes : 0;
}

static int64_t peak_heap(const struct thread *thread)
{
    return thread->memory ? thread->memory->peak_heap_bytes : 0;
}

static void add_memory_peaks(const struct timeline *timeline, json_t *facts, const char *key,
                             thread_measure *measure)
{
    ranking peaks = ranking_of_processes(timeline, measure, false);
    ranking_keep_largest(&peaks, LISTED_PROCESSES);
    for (size_t i = 0; i < peaks.count; i++) {
        json_t *row = json_append_object(json_member_array(facts, key));
        set_integer(row, "pid", peaks.items[i].id);
        set_integer(row, "bytes", peaks.items[i].size);
        json_set_text(json_member_object(facts, "process_names"),
                      format_whole(peaks.items[i].id).text,
                      threads_process_name(timeline, peaks.items[i].id));
    }
    free(peaks.items);
}

static json_t *list_candidates(const struct timeline *timeline)
{
    json_t *candidates = json_array();
    ranking processes = ranking_by_inferences(timeline);
    for (size_t i = 0; i < processes.count; i++) {
        json_t *row = json_append_object(candidates);
        set_integer(row, "pid", processes.items[i].id);
        json_set_text(row, "name", threads_process_name(timeline, processes.items[i].id));
        set_integer(row, "inferences", processes.items[i].size);
    }
    free(processes.items);
    return candidates;
}

static int64_t running_time(const struct thread *thread)
{
    return thread->running_ns;
}

static char *name_busiest_processes(const struct timeline *timeline)
{
    struct buffer list = {0};
    ranking processes = ranking_of_processes(timeline, running_time, true);
    for (size_t i = 0; i < MIN(processes.count, LISTED_PROCESSES); i++) {
        const char *name = threads_process_name(timeline, processes.items[i].id);
        buffer_separate(&list, ", ");
        buffer_printf(&list, "%s (%u)", *name ? name : "one with no name", processes.items[i].id);
    }
    free(processes.items);
    return list.data;
}

void summarise_contents(const struct timeline *timeline, struct trace_contents *contents)
{
    json_t *facts = contents->facts = json_object();
    set_integer(
        facts, "duration_ns",
        MAX(wrapping_difference(timeline->last_ns, timeline->first_ns), timeline->slices_reach_ns));
    set_integer(facts, "sched_switches", (int64_t)timeline->sched_switches);
    if (timeline->sched_switches > 0) {
        set_integer(facts, "first_switch_ns", timeline->first_switch_ns);
        set_integer(facts, "last_switch_ns", timeline->last_switch_ns);
    }
    add_slices(timeline, facts);
    add_busiest_threads(timeline, facts);
    add_memory_peaks(timeline, facts, "peak_anon_rss", peak_anonymous);
    add_memory_peaks(timeline, facts, "peak_heap", peak_heap);
    contents->candidates = list_candidates(timeline);
    contents->busiest_processes = name_busiest_processes(timeline);
    contents->first_ns = timeline->first_ns;
    contents->last_ns = timeline->last_ns;
}
