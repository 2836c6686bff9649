/* The processes and threads of a workload: the probe, and all that descend from it. */
#ifndef PERFGATE_RUNNER_RECORDERS_FAMILY_H
#define PERFGATE_RUNNER_RECORDERS_FAMILY_H

#include "base/map.h"
#include "base/procfs.h"

struct family_thread {
    pid_t pid, tid;
    pid_t parent; /* of the process, on its main thread */
    char name[64];
    bool gone;
    struct thread_times times;    /* as last written */
    struct process_memory memory; /* as last written, on a main thread */
};

struct family {
    pid_t root;
    VECTOR(struct family_thread) threads;
    struct map positions; /* by thread id */
    struct map unrelated; /* processes known not to belong, as a set */
};

/* Find or add a thread. The pointer holds until the next one is added. */
struct family_thread *family_add(struct family *family, pid_t pid, pid_t tid);

/* NULL if it does not belong. */
struct family_thread *family_find(const struct family *family, pid_t tid);

/* Look through /proc for new threads, and for new processes too if asked. */
void family_refresh(struct family *family, bool with_processes);

void family_release(struct family *family);

#endif
