#include "runner/recorders/family.h"

#include <stdio.h>
#include <stdlib.h>

struct family_thread *family_find(const struct family *family, pid_t tid)
{
    uint32_t position = map_get(&family->positions, (uint64_t)tid);
    return position == MAP_MISSING ? NULL : &family->threads.items[position];
}

struct family_thread *family_add(struct family *family, pid_t pid, pid_t tid)
{
    struct family_thread *thread = family_find(family, tid);
    if (thread)
        return thread;
    map_put(&family->positions, (uint64_t)tid, (uint32_t)family->threads.count);
    thread = vector_push(&family->threads);
    /* One that ended unseen still descends from the root. */
    struct process_facts facts = {.parent = family->root, .name = "(ended)"};
    procfs_read_facts(tid, &facts);
    *thread = (struct family_thread){.pid = pid, .tid = tid, .parent = facts.parent};
    snprintf(thread->name, sizeof thread->name, "%s", facts.name);
    return thread;
}

static void find_processes(struct family *family, pid_list *pids)
{
    procfs_list_processes(pids);
    for (size_t i = 0; i < pids->count; i++) {
        pid_t pid = pids->items[i];
        struct process_facts facts;
        if (family_find(family, pid) || map_get(&family->unrelated, (uint64_t)pid) != MAP_MISSING ||
            !procfs_read_facts(pid, &facts))
            continue;
        /* Ids wrap around, so a child can be listed before its parent. It is judged next time. */
        if (family_find(family, facts.parent))
            family_add(family, pid, pid);
        else if (facts.parent < pid ||
                 map_get(&family->unrelated, (uint64_t)facts.parent) != MAP_MISSING)
            map_put(&family->unrelated, (uint64_t)pid, 0);
    }
}

void family_refresh(struct family *family, bool with_processes)
{
    pid_list ids = {0};
    if (with_processes)
        find_processes(family, &ids);
    for (size_t i = 0, known = family->threads.count; i < known; i++) {
        const struct family_thread thread = family->threads.items[i];
        if (thread.pid != thread.tid || thread.gone)
            continue;
        procfs_list_threads(thread.pid, &ids);
        for (size_t j = 0; j < ids.count; j++)
            family_add(family, thread.pid, ids.items[j]);
    }
    free(ids.items);
}

void family_release(struct family *family)
{
    free(family->threads.items);
    map_release(&family->positions);
    map_release(&family->unrelated);
    *family = (struct family){0};
}
