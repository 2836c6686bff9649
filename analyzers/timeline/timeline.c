#include "analyzers/timeline/timeline.h"

#include "analyzers/timeline/accounting.h"
#include "analyzers/timeline/clips.h"
#include "analyzers/timeline/footprint.h"
#include "analyzers/timeline/inferences.h"
#include "analyzers/timeline/scheduling.h"
#include "analyzers/timeline/slices.h"
#include "analyzers/timeline/threads.h"

#include <stdlib.h>

struct timeline *timeline_new(const struct names *names, const struct trace_options *options)
{
    struct timeline *timeline = xcalloc(1, sizeof *timeline);
    timeline->names = names;
    timeline->options = options;
    timeline->recording_start_ns = INT64_MIN;
    timeline->next_inference_end_ns = timeline->life_start_ns = INT64_MAX;
    timeline->current_operator.op_index = NO_INDEX;
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->threads.count; i++) {
        free(timeline->threads.items[i].slices.items);
        free(timeline->threads.items[i].memory);
    }
    free(timeline->threads.items);
    map_release(&timeline->thread_positions);
    map_release(&timeline->first_dependants);
    free(timeline->followed.items);
    free(timeline->name_states.items);
    free(timeline->open_inferences.items);
    free(timeline->inferences.items);
    free(timeline->operators.items);
    free(timeline->pending_operators.items);
    tally_release(&timeline->tally);
    for (size_t i = 0; i < timeline->checkpoint_count; i++)
        tally_release(&timeline->checkpoints[i]);
    footprint_release(&timeline->footprint);
    clips_release(&timeline->clips);
    power_rails_release(&timeline->rails);
    free(timeline);
}

struct timeline *timeline_with_hindsight(const struct timeline *first)
{
    struct timeline *timeline = timeline_new(first->names, first->options);
    timeline->recording_start_ns = first->recording_start_ns;
    for (size_t i = 0; i < first->threads.count; i++) {
        const struct thread *known = &first->threads.items[i];
        uint32_t position = threads_add(timeline, known->id);
        timeline->threads.items[position] =
            (struct thread){.id = known->id,
                            .pid = known->pid,
                            .parent = known->parent,
                            .name = known->name,
                            .process_name = known->process_name,
                            .runs_inferences = known->runs_inferences};
        threads_link(timeline, position);
    }
    return timeline;
}

static void note_loss(struct timeline *timeline, const struct event *event)
{
    accumulate(&timeline->placed_losses, event->value);
    scheduling_lose_track(timeline, event);
    /*
     * In a host's trace the probe reports the inferences, so the kernel's lost events do not damage
     * them.
     */
    for (size_t i = 0; i < timeline->open_inferences.count && !timeline->has_totals; i++)
        timeline->open_inferences.items[i].damaged = true;
}

static void consume_untimed(struct timeline *timeline, const struct event *event)
{
    if (event->kind == EVENT_CPU_SPEED) {
        timeline->cpus[event->cpu].speeds[event->detail] = event->value;
    } else if (event->kind == EVENT_LOSS_SOMEWHERE) {
        accumulate(&timeline->losses[event->detail], event->value);
    } else if (event->kind == EVENT_RAIL || event->kind == EVENT_ENERGY) {
        power_rails_follow(&timeline->rails, event);
    } else if (event->kind != EVENT_RECORDING_START) {
        threads_learn(timeline, event);
    } else if (timeline->recording_start_ns == INT64_MIN) {
        timeline->recording_start_ns = event->value;
        timeline->learnt_too_late |= timeline->has_events && timeline->first_ns < event->value;
    }
}

static inline void consume_timed(struct timeline *timeline, const struct event *event)
{
    switch (event->kind) {
    case EVENT_SWITCH:
        scheduling_switch(timeline, event);
        break;
    case EVENT_THREAD_START:
        threads_learn(timeline, event);
        scheduling_wake(timeline, event);
        break;
    case EVENT_WAKE:
        scheduling_wake(timeline, event);
        break;
    case EVENT_BEGIN:
    case EVENT_SLICE:
        slices_begin(timeline, event);
        break;
    case EVENT_END:
        slices_end(timeline, event);
        break;
    case EVENT_ASYNC_BEGIN:
    case EVENT_ASYNC_END:
        slices_async(timeline, event);
        break;
    case EVENT_MEMORY:
    case EVENT_THREAD_MEMORY:
        footprint_memory(timeline, event);
        break;
    case EVENT_RUNNING_TOTAL:
    case EVENT_WAITING_TOTAL:
        scheduling_total(timeline, event);
        break;
    case EVENT_CPU_TIME:
        scheduling_cpu_time(timeline, event);
        break;
    case EVENT_FREQUENCY:
        timeline->cpus[event->cpu].frequency_khz = event->value;
        timeline->cpus[event->cpu].top_frequency_seen =
            MAX(timeline->cpus[event->cpu].top_frequency_seen, event->value);
        break;
    default:
        note_loss(timeline, event);
    }
}

/* The first compact switch of a CPU says who runs there, even from before the recording. */
static void pass_over(struct timeline *timeline, const struct event *event)
{
    if (event->kind != EVENT_SWITCH || event->subject != SUBJECT_IMPLIED)
        return;
    struct cpu *cpu = &timeline->cpus[event->cpu];
    cpu->running = event->other ? threads_position(timeline, event->other) : NO_INDEX;
    cpu->known = true;
    cpu->counted = false;
}

static void begin_life(struct timeline *timeline, int64_t now_ns)
{
    timeline->life_start_ns = INT64_MAX;
    timeline->last_ns = now_ns;
    inferences_begin(
        timeline,
        (struct open_inference){.track = threads_position(timeline, timeline->chosen_pid),
                                .start_ns = now_ns,
                                .end_ns = MAX(timeline->life_end_ns, now_ns)},
        timeline->chosen_pid);
}

void timeline_consume(void *context, const struct event *events, size_t count)
{
    struct timeline *timeline = context;
    for (const struct event *event = events; event < events + count; event++) {
        if (event->kind >= EVENT_FIRST_UNTIMED) {
            consume_untimed(timeline, event);
            continue;
        }
        if (event->time_ns < timeline->recording_start_ns && event->from_kernel) {
            pass_over(timeline, event);
            continue;
        }
        if (!timeline->has_events)
            timeline->first_ns = event->time_ns;
        timeline->has_events = true;
        if (event->time_ns >= timeline->life_start_ns)
            begin_life(timeline, event->time_ns);
        if (event->time_ns >= timeline->next_inference_end_ns)
            inferences_end_due(timeline, event->time_ns);
        timeline->last_ns = event->time_ns;
        consume_timed(timeline, event);
    }
}

void timeline_finish(struct timeline *timeline)
{
    inferences_end_due(timeline, INT64_MAX - 1);

    timeline->last_ns =
        MAX(timeline->last_ns,
            timeline->inferences.count ? timeline->footprint.last_end_ns : INT64_MIN);
    while (timeline->open_inferences.count > 0)
        inferences_abandon(timeline, 0, timeline->last_ns);
    accounting_settle_all(timeline, timeline->last_ns);
    footprint_reach(timeline, timeline->footprint.last_end_ns);
    slices_finish(timeline);
    clips_settle(timeline);
}
