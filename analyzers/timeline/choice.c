#include "analyzers/timeline/choice.h"

#include "analyzers/timeline/ranking.h"
#include "analyzers/timeline/threads.h"

#include <stdlib.h>

static int64_t activity(const struct thread *thread)
{
    return thread->running_ns ? thread->running_ns : thread->memory != NULL;
}

/* From when it first ran to when it last did. With no scheduling, it is the whole trace. */
static void find_life(const struct timeline *timeline, struct choice *choice)
{
    choice->life_start_ns = INT64_MAX;
    choice->life_end_ns = INT64_MIN;
    for (size_t i = 0; i < timeline->threads.count; i++) {
        const struct thread *thread = &timeline->threads.items[i];
        if (process_of(thread) != choice->pid || thread->first_ran_ns == 0)
            continue;
        choice->life_start_ns = MIN(choice->life_start_ns, thread->first_ran_ns);
        choice->life_end_ns =
            MAX(choice->life_end_ns,
                thread->state == THREAD_RUNNING ? timeline->last_ns : thread->since_ns);
    }
    if (choice->life_start_ns > choice->life_end_ns) {
        choice->life_start_ns = timeline->first_ns;
        choice->life_end_ns = timeline->last_ns;
    }
}

struct choice choice_in_hindsight(const struct timeline *timeline)
{
    const struct trace_options *options = timeline->options;
    ranking processes = ranking_by_inferences(timeline);
    /* A pattern that finds nothing is a mistake, and no reason to judge something else. */
    bool unmarked = processes.count == 0 && options->process && !options->patterns.inferences;
    if (unmarked)
        processes = ranking_of_processes(timeline, activity, true);
    struct choice choice = {0};
    for (size_t i = 0; i < processes.count; i++) {
        if (threads_process_is_wanted(timeline, processes.items[i].id))
            choice = (struct choice){.count = choice.count + 1,
                                     .pid = processes.items[i].id,
                                     .inferences = unmarked ? 0 : (size_t)processes.items[i].size};
    }
    find_life(timeline, &choice);
    free(processes.items);
    return choice;
}

bool choice_held_from_start(const struct timeline *timeline, struct choice choice)
{
    return choice.count != 1 ||
           (timeline->has_chosen && timeline->chosen_pid == choice.pid &&
            (choice.inferences > 0 || timeline->spans_whole_trace) &&
            timeline->inference_count + timeline->dropped_inferences >= choice.inferences);
}

void choice_impose(struct timeline *fresh, struct choice choice)
{
    if (choice.count != 1)
        return;
    fresh->has_chosen = true;
    fresh->chosen_pid = choice.pid;
    fresh->spans_whole_trace = choice.inferences == 0;
    fresh->life_start_ns = fresh->spans_whole_trace ? choice.life_start_ns : INT64_MAX;
    fresh->life_end_ns = choice.life_end_ns;
    threads_classify_all(fresh);
}
