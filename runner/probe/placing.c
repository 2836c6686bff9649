#include "runner/probe/placing.h"

#include <sched.h>

/* Of the time that the thread which infers has run. */
enum { WORKING_PARTS = 10 };

static bool is_working(const struct meter *meter, size_t index)
{
    return WORKING_PARTS * meter->threads[index].at_start.running_ns >=
           meter->threads[0].at_start.running_ns;
}

void placing_settle(const struct meter *meter, int64_t first)
{
    cpu_set_t allowed, own;
    if (first >= CPU_SETSIZE || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    int working = 0;
    for (size_t i = 0; i < meter->count; i++) {
        if (!is_working(meter, i))
            continue;
        if (++working > CPU_COUNT(&allowed) ||
            sched_getaffinity(meter->threads[i].tid, sizeof own, &own) != 0 ||
            !CPU_EQUAL(&own, &allowed))
            return;
    }
    for (size_t i = 0, cpu = (size_t)first; i < meter->count; i++) {
        if (!is_working(meter, i))
            continue;
        while (!CPU_ISSET(cpu % CPU_SETSIZE, &allowed))
            cpu++;
        CPU_ZERO(&own);
        CPU_SET(cpu++ % CPU_SETSIZE, &own);
        sched_setaffinity(meter->threads[i].tid, sizeof own, &own);
    }
}
