#include "base/parallel.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

struct task {
    void (*work)(void *context, size_t index);
    void *context;
    size_t index;
    pthread_t thread;
    bool has_thread;
};

static void *run_task(void *argument)
{
    const struct task *task = argument;
    task->work(task->context, task->index);
    return NULL;
}

void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
    struct task *tasks = xcalloc(count, sizeof *tasks);
    for (size_t i = 0; i < count; i++) {
        tasks[i] = (struct task){.work = work, .context = context, .index = i};
        tasks[i].has_thread =
            count > 1 && pthread_create(&tasks[i].thread, NULL, run_task, &tasks[i]) == 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (tasks[i].has_thread)
            pthread_join(tasks[i].thread, NULL);
        else
            run_task(&tasks[i]);
    }
    free(tasks);
}
