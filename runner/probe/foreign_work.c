#include "runner/probe/foreign_work.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "base/span.h"
#include "runner/probe/delay.h"

#include <math.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

/* perfgate itself, and the kernel's housekeeping, take less of the CPUs than this. */
static const double QUIET_SHARE = 0.05;

static int64_t tick_ns(void)
{
    return NS_PER_S / MAX(sysconf(_SC_CLK_TCK), 1);
}

static int64_t children_ns(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return rusage_cpu_ns(&usage);
}

/* The time of its CPUs that was idle or the workload's own. Counts those CPUs. */
static int64_t accounted_ns(int *cpus)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    struct buffer text = {0};
    procfs_read(&text, "/proc/stat");
    int64_t idle_ticks = 0;
    *cpus = 0;
    for (struct span rest = {text.data, text.length}; span_take_through(&rest, "\ncpu");) {
        enum { CPU, USER, NICE, SYSTEM, IDLE, IO_WAIT, COLUMNS };
        int64_t columns[COLUMNS];
        size_t count = 0;
        while (count < COLUMNS && span_take_integer(&rest, &columns[count]))
            count++;
        if (count < COLUMNS || columns[CPU] >= CPU_SETSIZE || !CPU_ISSET(columns[CPU], &allowed))
            continue;
        idle_ticks += columns[IDLE] + columns[IO_WAIT];
        ++*cpus;
    }
    buffer_release(&text);
    return idle_ticks * tick_ns() + clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) + children_ns();
}

void foreign_work_start(struct foreign_work *work)
{
    work->mark_ns = accounted_ns(&work->cpus);
    work->start_ns = clock_now_ns();
}

bool foreign_work_is_seen(struct foreign_work *work)
{
    int64_t capacity_ns = work->cpus * (clock_now_ns() - work->start_ns);
    work->foreign_ns += capacity_ns - (accounted_ns(&work->cpus) - work->mark_ns);
    work->capacity_ns += capacity_ns;
    /* Idle time is given in whole ticks. */
    double rounding_ns = (double)tick_ns() * sqrt(++work->readings * work->cpus);
    return work->cpus == 0 ||
           (double)work->foreign_ns > QUIET_SHARE * (double)work->capacity_ns + rounding_ns;
}
