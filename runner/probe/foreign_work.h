/* Whether other processes use the CPUs that this one may, going by the time that those were idle.
 */
#ifndef PERFGATE_RUNNER_PROBE_FOREIGN_WORK_H
#define PERFGATE_RUNNER_PROBE_FOREIGN_WORK_H

#include <stdbool.h>
#include <stdint.h>

/* {0} is one that has seen nothing. It adds up over all the stretches that it is given. */
struct foreign_work {
    int64_t mark_ns; /* idle and own time, at the start */
    int64_t foreign_ns, capacity_ns;
    int64_t start_ns;
    int readings, cpus;
};

void foreign_work_start(struct foreign_work *work);

/* End the stretch. True unless the CPUs were seen to have nothing else to do. */
bool foreign_work_is_seen(struct foreign_work *work);

#endif
