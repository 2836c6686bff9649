/* Which process to follow. A first pass takes the first that fits; only afterwards is it certain.
 */
#include "analyzers/timeline/timeline.h"

#include <stdlib.h>

static int64_t activity(const struct thread *thread)
{
    return thread->running_ns ? thread->running_ns : thread->memory != NULL;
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
            choice = (struct choice){choice.count + 1, processes.items[i].id,
                                     unmarked ? 0 : (size_t)processes.items[i].size};
    }
    free(processes.items);
    return choice;
}

bool choice_was_followed(const struct timeline *timeline, struct choice choice)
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
    threads_classify_all(fresh);
}
