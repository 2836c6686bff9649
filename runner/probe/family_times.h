/* How long the threads of a command, and of all that it starts, ran and waited for a CPU. */
#ifndef PERFGATE_RUNNER_PROBE_FAMILY_TIMES_H
#define PERFGATE_RUNNER_PROBE_FAMILY_TIMES_H

#include "runner/probe/delay.h"

#include <sched.h>

/* {0} is an empty one. */
struct family_times {
    pid_list tids;
    VECTOR(struct thread_times) times; /* of each, when it was last seen */
    cpu_set_t cpus;                    /* that those seen may use */
    long sleeps; /* of all processes that have been collected, in which each one's end counts as one
                  */
    int64_t running_ns; /* of all processes that have been collected */
};

void family_times_clear(struct family_times *family);

/* Read those of one process, which may have ended but not yet been collected. */
void family_times_read(struct family_times *family, pid_t pid);

/* The same for every descendant of this process. */
void family_times_read_all(struct family_times *family);

/* How long this process itself waited for a CPU while the command ran. */
struct own_waiting {
    int64_t in_all_ns;
    int64_t after_end_ns; /* the part that is known to have come after the command ended */
};

struct delay family_times_delay(const struct family_times *family, int64_t elapsed_ns,
                                struct own_waiting own, double quota);

#endif
