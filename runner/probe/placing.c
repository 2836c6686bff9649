#include "runner/probe/placing.h"

#include <sched.h>

void placing_settle(const struct meter *meter, int64_t first)
{
    cpu_set_t allowed, own;
    if (first >= CPU_SETSIZE || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    int working = 0;
    for (size_t i = 0; i < meter->count; i++) {
        if (!meter_is_working(meter, i))
            continue;
        if (++working > CPU_COUNT(&allowed) ||
            sched_getaffinity(meter->threads[i].tid, sizeof own, &own) != 0 ||
            !CPU_EQUAL(&own, &allowed))
            return;
    }
    for (size_t i = 0, cpu = (size_t)first; i < meter->count; i++) {
        if (!meter_is_working(meter, i))
            continue;
        while (!CPU_ISSET(cpu % CPU_SETSIZE, &allowed))
            cpu++;
        CPU_ZERO(&own);
        CPU_SET(cpu++ % CPU_SETSIZE, &own);
        sched_setaffinity(meter->threads[i].tid, sizeof own, &own);
    }
}
